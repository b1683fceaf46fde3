"""A folder of format 1 opens whole.

`format1.tar.xz` was written by commit 0b47989: 20 pages of the `crawl` fixture's site with the
keywords SKY, and then a no for /rail/0. Only the pages that it kept have a text or are archived.
"""

import tarfile
from pathlib import Path

import pytest

from focuscrawl.store.folder import FORMAT, Folder, format_of
from focuscrawl.store.pages import kept_pages
from focuscrawl.store.why import story_of
from support.ledgers import HOME
from support.subjects import BREAD, paths


@pytest.fixture
def old(crawl):
    with tarfile.open(Path(__file__).with_name("format1.tar.xz")) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (crawl.home / member.name).parent.mkdir(parents=True, exist_ok=True)
            (crawl.home / member.name).write_bytes(tar.extractfile(member).read())
    return Folder(crawl.home / "out")


def test_it_is_read_as_it_is(old):
    with old.reading() as db:
        assert len(list(kept_pages(db))) == 8
        assert story_of(db, f"{HOME}/rail/0").rule == "labelled no"
        assert story_of(db, f"{HOME}/bread/2").state == "queued"
        assert format_of(db) == 1


def test_it_resumes_with_its_pages_labels_queue_and_cursor(old, crawl):
    crawl.open(seeds=None).run()
    assert format_of(crawl.ledger.db) == FORMAT
    assert (crawl.kept(), len(crawl.fetched), crawl.status.fetched) == (paths("sky", 8), 5, 25)
    assert crawl.changes(20) == {}
    assert crawl.why("/rail/0").rule == "labelled no"


def test_a_dropped_page_that_now_qualifies_is_found_by_its_outline_and_fetched_again(old, crawl):
    crawl.open(seeds=None, keywords=BREAD).run()
    assert crawl.kept() == paths("bread", 8)
    assert {"/bread/0", "/bread/4"} < set(crawl.fetched)
    assert "/rail/1" not in crawl.fetched


def test_it_lends_its_model_and_stays_as_it_was(old, crawl):
    crawl.open("new", keywords="comet", model=crawl.home / "out")
    assert crawl.model().lexicon.pages == 20
    with old.reading() as db:
        assert format_of(db) == 1
