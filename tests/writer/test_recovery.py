"""A folder that has lost a part, or holds a page that crashes the writer, still gets to its end."""

import pytest

from focuscrawl.core.frontier import GIVE_UP_AFTER
from focuscrawl.errors import CrawlError
from focuscrawl.writer.pages import PageWriter
from support.web import page, redirect


def test_a_lost_bloom_filter_is_made_again_from_the_stored_pages(crawl):
    crawl.routes = {
        "/": page(links=["/old"]),
        "/old": redirect("/new"),
        "/new": page("The middle.", ["/last"]),
        "/last": page("The end.", ["/", "/old", "/more"]),
        "*": page(),
    }
    crawl.open(dedup="bloom", bloom_capacity=100).run(pages=3)
    crawl.writer.fold(force=True)
    crawl.close()
    (crawl.home / "out" / "finished.bloom").unlink()
    with pytest.raises(CrawlError, match=r"is missing.* --dedup exact"):
        crawl.open()
    assert crawl.open(dedup="exact").run() == "finished"
    assert sorted(crawl.fetched) == ["/", "/last", "/more", "/new", "/old"]


def test_a_page_that_crashes_the_writer_ends_after_its_tries(crawl, monkeypatch):
    crawl.routes = {"/": page(links=["/huge", "/other"]), "/huge": page(), "/other": page("Other.")}
    store = PageWriter.store

    def run_out_of_memory(self, fetched, *more):
        if fetched.page.url.endswith("/huge"):
            raise MemoryError
        return store(self, fetched, *more)

    monkeypatch.setattr(PageWriter, "store", run_out_of_memory)
    crawl.open().run(pages=1)
    for _ in range(GIVE_UP_AFTER):
        writer = crawl.writer
        with writer.transaction():
            (lease,) = writer.frontier.lease(1)
        if lease.url.endswith("/other"):
            with writer.transaction():
                writer.complete(lease, *crawl.download(lease))
                (lease,) = writer.frontier.lease(1)
        with pytest.raises(MemoryError), writer.transaction():
            writer.complete(lease, *crawl.download(lease))
        crawl.open(seeds=None)
    assert crawl.run() == "finished"
    assert (crawl.kept(), crawl.status.failed) == ({"/", "/other"}, 1)
