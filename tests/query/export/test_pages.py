import shutil
from contextlib import closing

import pytest

import focuscrawl
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder
from support.folders import paths_of


def test_copies_are_pages_of_their_own_on_request(crawled):
    assert paths_of(crawled.export()) == ["/", "/b"]
    assert paths_of(crawled.export("--copies")) == ["/", "/b", "/copy"]


def test_old_versions_come_on_request(crawled, product):
    shutil.copytree(crawled.out, product.out)
    content = "title, {}, language, published, fetched_at, verdicts, version, content_hash, facts"
    with closing(Folder(product.out).writing()) as db:
        db.execute(f"""INSERT INTO versions (page, cursor, {content.format("text")})
            SELECT id, cursor, {content.format("'old'")} FROM pages WHERE id = 1""")
        db.execute("UPDATE pages SET version = 2, cursor = 99 WHERE id = 1")
    current, every = product.export(), product.export("--versions")
    assert [(page["version"], page["text"]) for page in every if page not in current] == [
        (1, "old")
    ]


def test_only_the_types_that_are_asked_for(crawled):
    assert [page["page_type"] for page in crawled.export()] == ["other", "article"]
    assert paths_of(crawled.export("--type", "article")) == ["/b"]
    assert paths_of(crawled.export("--type", "other", "--type", "listing")) == ["/"]


def test_the_library_picks_types_too(crawled):
    folder = focuscrawl.open(crawled.out)
    assert (
        paths_of(folder.pages(type="article")) == paths_of(folder.changes(type="article")) == ["/b"]
    )
    assert paths_of(folder.pages(type=["other", "listing"])) == ["/"]
    with pytest.raises(CrawlError, match="'post': expected one of article"):
        folder.pages(type="post")
