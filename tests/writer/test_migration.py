"""A folder of an earlier format opens whole.

`format1.tar.xz` was written by commit 0b47989: 20 pages of the `crawl` fixture's site with the
keywords SKY, and then a no for /rail/0. Only the pages that it kept have a text or are archived.

`format2.tar.xz` is a folder of format 2. Its `why.json` holds what `why` then said of each URL.
It has a 404, a redirect, a denied link, a veto, a label, and pages that wait for --max-kept.
"""

import json
import tarfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.node.operations import forget
from focuscrawl.query.export.page_types import of_types
from focuscrawl.query.status import status_of
from focuscrawl.query.urls import url_page
from focuscrawl.query.why.explanation import explain
from focuscrawl.storage.database import FORMAT, format_of, saved_options
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import best_surplus, kept_pages
from focuscrawl.storage.url_lists import UrlFilter
from focuscrawl.storage.view import CrawlView
from support.folders import archived_paths
from support.subjects import BREAD, paths
from support.writers import HOME


def unpacked(name, crawl):
    with tarfile.open(Path(__file__).with_name(name)) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (crawl.home / member.name).parent.mkdir(parents=True, exist_ok=True)
            (crawl.home / member.name).write_bytes(tar.extractfile(member).read())
    return Folder(crawl.home / "out")


@pytest.fixture
def old(crawl):
    return unpacked("format1.tar.xz", crawl)


def test_it_is_read_as_it_is(old):
    with old.reading() as db:
        assert len(list(kept_pages(db))) == 8
        assert explain(CrawlView.of(old, db), f"{HOME}/rail/0").rule == "labelled no"
        assert explain(CrawlView.of(old, db), f"{HOME}/bread/2").state == "queued"
        assert format_of(db) == 1


def test_its_pages_get_their_types_from_the_archive(old):
    with old.reading() as db:
        assert {row["page_type"] for row in kept_pages(db)} == {None}
        assert len(list(of_types(kept_pages(db), ["article"], CrawlView.of(old, db)))) == 8
        assert not list(of_types(kept_pages(db), ["listing"], CrawlView.of(old, db)))


def test_it_resumes_with_its_pages_labels_queue_and_cursor(old, crawl):
    crawl.open(seeds=None).run()
    assert format_of(crawl.writer.db) == FORMAT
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


def test_the_sentences_of_format_2_are_read_and_then_become_codes(crawl):
    folder = unpacked("format2.tar.xz", crawl)
    told = json.loads((crawl.home / "why.json").read_text("utf-8"))

    def check(db):
        for url, old in told.items():
            new = asdict(explain(CrawlView.of(folder, db), url))
            for topic in new["topics"]:
                del topic["reason_code"], topic["veto_code"]
            assert {key: new[key] for key in old} == old
        assert explain(CrawlView.of(folder, db), f"{HOME}/gone").rule_code == Reason(Code.HTTP, 404)
        assert explain(CrawlView.of(folder, db), f"{HOME}/signs").rule_code == Reason(
            Code.EXCLUDED_WORD, "horoscope"
        )
        assert (
            saved_options(db).index,
            status_of(CrawlView.of(folder, db), False).options["index"],
        ) == (False, "no")

    with folder.reading() as db:
        check(db)
        assert format_of(db) == 2
    folder.lock()
    with closing(folder.writing()) as db:
        check(db)
        assert format_of(db) == FORMAT
        assert best_surplus(db, 1)
        for (stored,) in db.execute(
            """SELECT reason FROM urls UNION SELECT dropped FROM pages WHERE dropped NOT NULL
               UNION SELECT json_extract(value, '$[2]') FROM pages, json_each(verdicts)
               UNION SELECT json_extract(value, '$[3]') AS veto FROM outlines, json_each(matches)
                   WHERE veto NOT NULL"""
        ):
            assert Reason.load(stored).stored == stored
    folder.unlock()


@pytest.mark.parametrize("name", ["format1.tar.xz", "format2.tar.xz"])
def test_its_urls_are_listed_as_it_is_and_its_pages_can_be_forgotten(crawl, name):
    folder = unpacked(name, crawl)
    with folder.reading() as db:
        done = url_page(
            CrawlView.of(folder, db), UrlFilter(("done",), reason="downloaded"), 500, 0
        ).urls
        assert len(done) == status_of(CrawlView.of(folder, db), running=False).fetched
        assert format_of(db) < FORMAT
    removed = forget(folder, "/sky/", False).pages
    assert removed
    assert sorted(removed) == sorted(it.url for it in done if "/sky/" in it.url)
    assert not [path for path in archived_paths(folder.path, check=False) if "/sky/" in path]
