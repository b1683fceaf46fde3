import csv
import io
import json
import subprocess
import sys
import tarfile
from contextlib import closing
from zipfile import BadZipFile, ZipFile

import pytest
import yaml

import focuscrawl
from focuscrawl.errors import CrawlError
from focuscrawl.query.export.markdown import write_zip
from support.dryweb import HOME, DryWeb, story, words
from support.shared import ROOT
from support.web import Reply, page

TITLE = 'a: "b"\n--- # c \x7f'


@pytest.fixture
def web(product):
    with closing(DryWeb(product.home)) as dry:
        yield dry


def files_of(product, *flags):
    """Export to a folder, and return the front matter and the body of each file, by its name."""
    folder = product.home / "new" / "notes"
    product.read("export", product.out, "--format", "markdown", "--output", folder, *flags)
    parts = {file.name: file.read_text("utf-8").split("\n---\n\n", 1) for file in folder.iterdir()}
    return {name: (yaml.safe_load(front), body) for name, (front, body) in parts.items()}


def test_the_field_comes_only_on_request_and_in_every_format(crawled):
    plain, rows = crawled.export(), crawled.export("--markdown")
    folder = focuscrawl.open(crawled.out)
    assert list(folder.pages(markdown=True)) == list(folder.changes(markdown=True)) == rows
    markdown = [row.pop("markdown") for row in rows]
    assert rows == plain
    assert markdown[0] == f"# 绿茶 \\<b>\n\n{rows[0]['text']}"
    assert f"![A pot]({rows[0]['url']}pot.jpg)" in markdown[1]
    table = crawled.read("export", crawled.out, "--markdown", "--format", "csv")
    assert [row["markdown"] for row in csv.DictReader(io.StringIO(table))] == markdown


def test_a_file_for_each_page_with_a_safe_name_and_front_matter(web, product):
    paths = ["/Tea", "/tea", "/..%2F..%2Fcon%00:*", "/" + "茶" * 150]
    web.routes = {path: story(n) for n, path in enumerate(paths)}
    web.routes["*"] = page(words(9), title=TITLE)
    web.crawl(" ".join(paths))
    files, rows = files_of(product), product.export("--markdown")
    assert len(files) == len(rows) == 4
    assert len({name.lower() for name in files}) == 4
    for name in files:
        assert name.removesuffix(".md").replace("-", "").isalnum()
        assert len(name.encode()) < 200
    by_url = {front["url"]: (front, body) for front, body in files.values()}
    for row in rows:
        front, body = by_url[row["url"]]
        assert front == {name: row[name] for name in front}
        assert {"id", "title", "fetched_at"} <= front.keys()
        assert body == f"{row['markdown']}\n"


def test_a_title_cannot_end_the_front_matter():
    row = {"id": "1", "url": HOME, "title": TITLE + "\x85\ud800", "markdown": "body"}
    write_zip([row], output := io.BytesIO(), versions=False)
    with ZipFile(output) as archive:
        front, body = archive.read(*archive.namelist()).decode().split("\n---\n\n")
    assert (yaml.safe_load(front)["title"], body) == (TITLE + "\x85\ufffd", "body\n")


def test_each_version_has_its_own_and_a_later_export_replaces_a_file(web, product):
    web.routes["/"] = story(1, more=" <b>Old</b>")
    web.crawl()
    (name,) = files_of(product)
    web.routes["/"] = story(2, more=" <i>New</i>")
    web.recrawl(recrawl="all")
    assert [row["markdown"][-5:] for row in product.export("--markdown", "--versions")] == [
        "Old**",
        "*New*",
    ]
    assert {file: body[-6:] for file, (_, body) in files_of(product).items()} == {name: "*New*\n"}
    numbered = {name.replace(".md", f".v{number}.md") for number in (1, 2)}
    assert files_of(product, "--versions").keys() == {name, *numbered}


def test_the_parts_of_an_article_are_joined(web, product):
    parts = ["/tide.html", "/tide_2.html"]
    for n, path in enumerate(parts):
        web.routes[path] = page(f"{words(n)} <b>End</b>", [(parts[1 - n], 2 - n)], "The tide")
    web.crawl(parts[0])
    (row,) = product.export("--markdown")
    assert row["markdown"] == f"# The tide\n\n{words(0)} **End**\n\n{words(1)} **End**"


def test_a_site_files_encoding_holds(web, product):
    site = product.home / "site.toml"
    site.write_text(f'seeds = ["{HOME}/"]\nencoding = "big5"\n')
    body = "<h2>潮汐</h2><p>每日<b>兩次</b>".encode("big5")
    web.routes["/"] = Reply(body, type="text/html; charset=windows-1252")
    web.crawl(site=[str(site)])
    assert product.export("--markdown")[0]["markdown"].endswith("每日**兩次**")


@pytest.mark.parametrize("name", ["format1.tar.xz", "format2.tar.xz"])
def test_an_old_folder_has_markdown_from_its_archive(product, name):
    with tarfile.open(ROOT / "tests/writer" / name) as tar:
        tar.extractall(product.home, filter="data")
    rows = product.export("--markdown")
    assert rows
    assert [row["url"] for row in rows if row["text"][:50] not in row["markdown"]] == []


def test_a_page_whose_body_is_lost_is_named_and_keeps_its_text(web, product, caplog):
    web.routes["/"] = page("*Tides* turn.")
    web.crawl().close()
    for file in web.folder.archive.iterdir():
        file.unlink()
    assert product.export("--markdown")[0]["markdown"] is None
    assert f"{HOME}/ has no Markdown" in caplog.text
    ((front, body),) = files_of(product).values()
    assert (front["plain_text"], body) == (True, "\\*Tides\\* turn.\n")


def test_a_zip_holds_the_same_files(crawled, tmp_path):
    for name in ("notes", "notes.zip"):
        crawled.read("export", crawled.out, "--format", "markdown", "--output", tmp_path / name)
    with ZipFile(tmp_path / "notes.zip") as archive:
        zipped = {name: archive.read(name) for name in archive.namelist()}
    assert len(zipped) == 2
    assert zipped == {file.name: file.read_bytes() for file in (tmp_path / "notes").iterdir()}


def test_a_zip_that_broke_off_does_not_look_whole():
    def rows():
        yield {"id": "1", "url": HOME, "markdown": "body"}
        raise CrawlError("broken")

    with pytest.raises(CrawlError):
        write_zip(rows(), output := io.BytesIO(), versions=False)
    with pytest.raises(BadZipFile):
        ZipFile(output)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--markdown", "--records"], "not for --records"),
        (["--output", "tea.md"], "--format .*markdown"),
        (["--format", "markdown", "--output", "tea.md"], "a file for each page"),
        (["--format", "markdown", "--output", "tea", "--encrypt-to", "key"], r"\.zip\.age"),
        (["--format", "markdown", "--output", __file__], "cannot make this folder"),
    ],
)
def test_what_cannot_be_done_is_refused(crawled, flags, message):
    with pytest.raises(CrawlError, match=message):
        crawled.read("export", crawled.out, *flags)


def test_extract_adds_it_on_request(product):
    (file := product.home / "a.html").write_text("<title>Tides</title><p>They <b>turn</b>.")
    assert "markdown" not in json.loads(product.read("extract", file))
    row = json.loads(product.read("extract", "--markdown", file))
    assert row["markdown"] == "# Tides\n\nThey **turn**."
    assert focuscrawl.extract(file.read_text(), markdown=True)["markdown"] == row["markdown"]


def test_a_crawl_loads_no_converter():
    modules = "focuscrawl.cli.crawl, focuscrawl.cli.export, focuscrawl.extract.analyze"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "focuscrawl.extract.html.webpage" in loaded
    assert {"markdownify", "bs4", "anydoc", "focuscrawl.extract.markdown"}.isdisjoint(loaded)
