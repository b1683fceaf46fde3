"""What a page's body cannot tell: its parent and its cut, also when it is read again."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from focuscrawl.core.capture import Capture
from focuscrawl.extract.analyze import analyze
from focuscrawl.node.reprocess import reprocess
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.warc import RENDERED
from support.dryweb import HOME, story, words
from support.web import Reply, redirect


@pytest.mark.parametrize(("header", "kept"), [(RENDERED, "a script hung"), ("Server", None)])
def test_a_cut_stands_only_if_the_body_cannot_show_it(web, header, kept):
    web.routes = {"/": story("home")}
    writer, url, body = web.crawl().writer, f"{HOME}/a", story("a").body.encode()
    capture = Capture(url, "HTTP/1.1", 200, ((header.encode(), b"chromium"),), body, None)
    page = replace(analyze(body, url), cut="a script hung")
    with writer.transaction():
        writer.pages.store(FetchedPage(page, datetime.now(UTC), capture=capture), None)
    list(reprocess(writer))
    assert web.rows()["/a"]["cut"] == kept


def test_a_document_names_the_page_and_not_a_redirect_as_its_parent(web):
    embedded = '<embed src="/b.pdf#page=2">'
    web.routes = {
        "/": story("home", ["/get"], embedded),
        "/get": redirect("/a.txt"),
        "*": lambda url: Reply(words(url), type="text/plain"),
    }
    parents = {url: row["parent"] for url, row in web.crawl().rows().items()}
    assert parents == {"/": None, "/a.txt": f"{HOME}/", "/b.pdf": f"{HOME}/"}


def test_a_document_that_is_kept_later_names_its_parent(web):
    web.routes = {"/": story("home", ["/a.txt"]), "/a.txt": Reply(words("a"), type="text/plain")}
    writer = web.crawl(keywords="comet", archive="all").writer
    with writer.transaction():
        writer.label("topic", {f"{HOME}/a.txt": True})
    assert web.rows()["/a.txt"]["parent"] == f"{HOME}/"
