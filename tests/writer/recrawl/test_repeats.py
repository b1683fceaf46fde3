"""What a site repeats is its name or its template, also on the pages that came first."""

from hashlib import sha256

import pytest

from focuscrawl.node.reprocess import reprocess
from focuscrawl.query.export.markdown import with_markdown
from focuscrawl.storage.pages import kept_pages, last_cursor
from support.dryweb import HOME, words
from support.web import Reply

PATHS = [f"/{name}" for name in ("ash", "elm", "fir", "oak", "yew", "box", "bay")]
NOTICE = "The views in this article are those of its writer, and not of the society."


def article(path, title, top="", end="", links=()):
    anchors = "".join(f'<a href="{link}">next</a>' for link in links)
    body = f"<article>{top}<p>{words(path)}</p>{end}</article><nav>{anchors}</nav>"
    return Reply(f"<title>{title}</title>{body}")


def site(title, top="", end=""):
    pages = {
        path: article(path, title.format(path[1:]), top.format(path[1:]), end) for path in PATHS
    }
    return pages | {"/": article("/", "Tree Society", links=PATHS)}


def titles(web):
    rows = web.rows()
    return [rows[path]["title"] for path in ["/", *PATHS]]


@pytest.mark.parametrize(
    ("title", "top"),
    [
        ("{} - Tree Society", ""),
        ("Tree Society | Notes | {}", ""),
        ("{} (Trees: a manual)", ""),
        ("Tree Society", "<h2>{}</h2>"),
        ("Tree Society", "<h1>Tree Society</h1><div class=title>{}</div>"),
        ("{}", "<h1>Tree Society</h1>"),
    ],
)
def test_the_sites_name_is_no_title_but_its_home_pages(web, title, top):
    web.routes = site(title, top)
    assert titles(web.crawl()) == ["Tree Society", *(path[1:] for path in PATHS)]


@pytest.mark.parametrize("title", ["Trees: {}", "Weekly report"])
def test_a_headline_stays_as_it_is_shown(web, title):
    web.routes = site(title, f"<h1>{title}</h1>")
    assert titles(web.crawl())[1:] == [title.format(path[1:]) for path in PATHS]


def test_a_paragraph_of_the_template_is_no_text(web):
    web.routes = site("{}", end=f"<p>{NOTICE}</p><p>The end.</p>")
    rows = web.crawl().rows()
    for path in PATHS:
        assert rows[path]["text"] == f"{words(path)}\nThe end."
        assert rows[path]["content_hash"] == sha256(rows[path]["text"].encode()).hexdigest()


def test_markdown_has_the_same_title_and_text(web):
    web.routes = site("{} - Tree Society", end=f"<p>{NOTICE}</p>")
    writer = web.crawl().writer
    (row,) = with_markdown(writer.view, [web.rows()["/ash"]])
    assert row["markdown"] == f"# ash\n\n{words('/ash')}"


def test_a_paragraph_that_a_few_pages_quote_stays(web):
    web.routes = site("{}") | {
        path: article(path, path, end=f"<p>{NOTICE}</p>") for path in PATHS[:4]
    }
    assert sum(NOTICE in row["text"] for row in web.crawl().rows().values()) == 4


def test_earlier_pages_are_exported_again_but_are_no_new_versions(web):
    web.routes = site("{} - Tree Society", end=f"<p>{NOTICE}</p>")
    db = web.crawl(max_pages=2).writer.db
    (first,) = (row for row in kept_pages(db) if row["url"] != f"{HOME}/")
    assert first["title"].endswith("Society")
    cursor = last_cursor(db)
    later = {row["url"]: row for row in kept_pages(web.crawl(max_pages=20).writer.db, cursor)}
    mended = later[first["url"]]
    assert (mended["status"], mended["version"]) == ("new", 1)
    assert f"{HOME}/{mended['title']}" == first["url"]
    assert NOTICE not in mended["text"]


def test_a_recrawl_and_a_second_reading_change_nothing(web):
    web.routes = site("{} - Tree Society", end=f"<p>{NOTICE}</p>")
    before = web.crawl().rows()
    web.routes = {path: Reply(f"{reply.body}<!-- anew -->") for path, reply in web.routes.items()}
    assert web.recrawl(recrawl="all") == {}
    assert (web.status.visits, web.unchanged) == ({"unchanged": 8}, [])
    list(reprocess(web.writer))
    assert web.rows() == before
