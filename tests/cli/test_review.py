"""`focuscrawl review` and `label --file`, through the real command line."""

import json
import shutil
from contextlib import closing

import pytest

from focuscrawl.config.answers import read_answers
from focuscrawl.errors import CrawlError
from support.folders import paths_of
from support.product import Product
from support.subjects import home, magazine, paths, prose
from support.web import Site, page

FILMS = paths("film", 8)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Films that mention a comet are close calls."""
    routes = magazine(sky=12, bread=20, rail=20)
    routes |= {path: page(f"{prose('film', path)} comet", title=path) for path in FILMS}
    routes["/"] = home(["/sky/0", "/bread/0", "/rail/0", *FILMS])
    first = Product(tmp_path_factory.mktemp("review"))
    with closing(Site(routes)) as site:
        said = first.crawl("--keywords", "comet", "--seeds", site.url(), "--processes", 0).stderr
    return first.out, said


@pytest.fixture
def product(product, crawled):
    """Each test labels its own copy of the one crawl."""
    shutil.copytree(crawled[0], product.out)
    return product


def test_answers_to_the_listed_pages_settle_their_like_and_can_be_taken_back(product, crawled):
    folder, summary = crawled
    assert f"focuscrawl review {folder}" in summary
    before = set(paths_of(product.export()))
    listed = product.read("review", product.out, "--json", "--limit", 1)
    (question,) = map(json.loads, listed.splitlines())
    assert paths_of([question])[0] in FILMS

    file = product.home / "answers.csv"
    file.write_text(f"{question['url']},{'no' if question['kept'] else 'yes'}\n")
    said = product.run("label", product.out, "--file", file).stderr
    assert set(paths_of(product.export())) == before ^ FILMS
    assert f"Pages kept by 'topic': {len(before ^ FILMS)}, from {len(before)}." in said
    assert question["url"] not in product.read("review", product.out, "--json")

    assert (
        "Took the label back" in product.run("label", product.out, question["url"], "clear").stderr
    )
    assert set(paths_of(product.export())) == before


def test_the_prompt_asks_until_it_understands_and_keeps_the_answers_on_quitting(product):
    (product.home / "typed").write_text("what\nY\n\nq\n")
    with (product.home / "typed").open() as typed:
        said = product.run("review", product.out, stdin=typed).stderr
    assert said.count("Is it on 'topic'?") == 4
    assert "[3/20]" in said
    assert "Pages kept by 'topic': 20" in said
    assert set(paths_of(product.export())) == paths("sky", 12) | FILMS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("http://a.test/x,y,yes\nhttp://a.test/2,no\n", "utf-8"),
        ('url,answer\r\n"http://a.test/x,y", Yes \r\n\r\nhttp://a.test/2,NO', "utf-8-sig"),
        (
            "网址\t标题\t答案\nhttp://a.test/x,y\t茶\t是\nhttp://a.test/2\t是\t否\nhttp://a.test/3\t\t\n",
            "utf-16",
        ),
        ('"http://a.test/x,y",yes,a note\nhttp://a.test/2,no,other\n', "utf-8"),
        (
            '{"url": "http://a.test/x,y", "answer": true}\n{"url": "http://a.test/3"}\n'
            '{"answer": "no", "url": "http://a.test/2"}',
            "utf-8",
        ),
        ("http://a.test/x,y，是\nhttp://a.test/2 否\n", "gbk"),
    ],
)
def test_a_file_of_answers_is_read_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_answers(tmp_path / "a.csv") == {"http://a.test/x,y": True, "http://a.test/2": False}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("http://a.test/2,maybe", "a.csv:2: expected URL,yes"),
        ("http://a.test/1,no", "a.csv:2: an earlier line gives another answer"),
        ("ftp://a.test/2,no", "a.csv:2: "),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "a.csv").write_text(f"http://a.test/1,yes\n{line}\n")
    with pytest.raises(CrawlError, match=message):
        read_answers(tmp_path / "a.csv")


def test_a_header_alone_gives_no_answer(tmp_path):
    (tmp_path / "a.csv").write_text("url,answer\n")
    assert read_answers(tmp_path / "a.csv") == {}
