"""`forget` leaves no trace of a page, whenever it is killed, and the page stays away."""

import shutil
import sqlite3
from itertools import count

import pytest

from focuscrawl.core.urls.forgotten import ForgottenUrls
from focuscrawl.errors import CrawlError
from focuscrawl.node import operations, purge
from focuscrawl.node.controller import RunController
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.query.status import status_of
from focuscrawl.storage import forgetting
from focuscrawl.storage.database import create_tables
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_pages
from focuscrawl.storage.view import viewing
from focuscrawl.writer.forgetting import forget
from support.dryweb import story, words
from support.folders import archived_paths, files_with
from support.subjects import SKY, prose
from support.web import page, redirect
from support.writers import HOME, DryCrawl

SECRET = "zyzzyva"

# What becomes of each table. A new one has to be entered here.
LOSE_ROWS = """versions unread bands parts visits blocked labels example_texts outlines strengths
    dropped_texts spent_evidence old_outlines page_scores link_scores record_parts record_details
    rule_checks site_samples site_pages witnesses suspects
    claims twins uncatalogued"""
EMPTIED_BY_HAND = "pages attachments records outbox"
ONLY_URLS_HASHES_AND_COUNTS = """urls queues hosts origins robots leases lanes tally evidence
    queue_counts sites rule_health meta seeds budgets held vouches mirrors redirects kept warcs
    models history shapes bulletins deliveries"""


def test_every_table_is_accounted_for():
    db = sqlite3.connect(":memory:")
    create_tables(db)
    query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    tables = {name for (name,) in db.execute(query)}
    swept = {table for table, _, _ in forgetting.swept_columns(db)}
    db.close()
    assert swept == set(LOSE_ROWS.split())
    assert (
        tables - swept - {*EMPTIED_BY_HAND.split(), *ONLY_URLS_HASHES_AND_COUNTS.split()} == set()
    )


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("http://a.test/p/1", {"/p/1", "/p/1?utm_source=x"}),
        ("HTTP://A.test/p/1#top", {"/p/1", "/p/1?utm_source=x"}),
        ("http://a.test/茶", {"/%E8%8C%B6"}),
        ("http://a.test/p/1*", {"/p/1", "/p/1?utm_source=x", "/p/10"}),
        ("http://a.test/p/", {"/p/1", "/p/1?utm_source=x", "/p/10"}),
        (r"/p/\d\d$", {"/p/10"}),
        ("a.test", {"/p/1", "/p/1?utm_source=x", "/p/10", "/%E8%8C%B6"}),
        ("b.test", set()),
    ],
)
def test_a_whole_url_means_only_itself(pattern, matched):
    urls, paths = ForgottenUrls({pattern: ()}), ("/p/1", "/p/1?utm_source=x", "/p/10", "/%E8%8C%B6")
    assert {path for path in paths if f"http://a.test{path}" in urls} == matched


def test_a_pattern_that_may_mean_less_than_it_matches_is_refused(crawl):
    paths = ["/p/1", "/p/10", "/tea/", "/tea/a", "/team", "/1.html", "/11.html"]
    crawl.routes = {path: story(path) for path in paths}
    crawl.routes |= {"/": story("home", [*paths, "/removed"]), "/removed": redirect("/")}
    crawl.open().run()
    crawl.close()
    folder = Folder(crawl.home / "out")

    def taken(pattern):
        pages = operations.preview(folder, forgetting.checked_pattern(pattern), False).pages
        return {url.removeprefix(HOME) for url in pages}

    for pattern in ("/p/1", "site.test/p/1", "tea", "1.html", f"{HOME}/", f"{HOME}/tea/"):
        with pytest.raises(CrawlError, match="for the one, or"):
            operations.forget(folder, pattern, False)
    for pattern in ("*", "/", ".", "http", "https://", "tea|", ".*"):
        with pytest.raises(CrawlError, match="matches any URL"):
            taken(pattern)
    assert taken("/p/1*") == taken(f"{HOME}/p/") == taken("/p") == {"/p/1", "/p/10"}
    assert taken("/tea/") == taken(f"{HOME}/tea/*") == {"/tea/", "/tea/a"}
    assert (taken(f"{HOME}/$"), taken(f"{HOME}/tea/$")) == ({"/"}, {"/tea/"})
    assert taken("site.test") == taken(HOME) == {"/", *paths}
    assert taken(f"{HOME}/removed") == set()


@pytest.fixture
def secrets(crawl):
    """A kept page with two versions and a label, a dropped page, and a queued URL."""
    links = ["/sky/0", "/private/kept", "/private/dropped"]
    crawl.routes["/"] = story("home", links)
    crawl.routes["/private/kept"] = page(f"{prose('sky', 77)} {SECRET}.", title=f"{SECRET} sky")
    crawl.routes["/private/dropped"] = page(f"{prose('bread', 77)} {SECRET}.")
    crawl.open(keywords=SKY, strategy="bfs").run()
    crawl.label("/private/kept", True)
    crawl.routes["/private/kept"] = page(f"{prose('sky', 78)} {SECRET}.")
    crawl.open(seeds=None, recrawl="all", max_pages=100).run()
    crawl.open(seeds="/private/new")
    crawl.close()
    folder = Folder(crawl.home / "out")
    (folder.archive / "set-aside").mkdir()
    (folder.archive / "set-aside/tail-pages-00001.warc.gz").write_bytes(
        (folder.archive / "pages-00001.warc.gz").read_bytes()[:-20]
    )
    assert SearchIndex(folder).search(SECRET).total == 1
    assert len(files_with(folder.path, SECRET)) >= 3
    return folder


def test_no_file_keeps_a_trace_and_no_run_brings_the_pages_back(crawl, secrets):
    before, index = archived_paths(secrets.path), SearchIndex(secrets)
    assert index.search(SECRET).total == 1
    planned = operations.preview(secrets, "/private/", False)
    assert files_with(secrets.path, SECRET)
    done = operations.forget(secrets, "/private/", False)
    assert done == planned
    assert (done.pages, done.other_urls) == (
        [f"{HOME}/private/{it}" for it in ("kept", "dropped")],
        1,
    )
    assert files_with(secrets.path, SECRET) == set()
    assert archived_paths(secrets.path) == [path for path in before if "private" not in path]
    assert (index.search(SECRET).total, index.search("sky").total) == (0, 8)

    crawl.fetched.clear()
    crawl.open(seeds="/private/kept", keywords=f"{SKY},yeast")
    crawl.label("/private/dropped", True)
    crawl.run()
    crawl.open(seeds=None, recrawl="all").run()
    assert "/sky/7" in crawl.fetched
    assert not any("private" in path for path in (*crawl.fetched, *crawl.kept()))
    (row,) = (
        it
        for it in kept_pages(crawl.writer.db, done.since, versions=True)
        if "private" in it["url"]
    )
    assert (row["status"], row["title"], row["text"], row["topics"]) == ("gone", "", "", {})
    assert crawl.why("/private/kept").rule == "forgotten by the pattern /private/"
    crawl.close()

    operations.lift(secrets, "/private/")
    crawl.open(seeds=None).run()
    assert "/private/new" in crawl.fetched
    assert crawl.changes(row["cursor"])["/private/kept"] == "new"
    assert "/private/kept" in crawl.kept()


class KilledError(BaseException):
    pass


def test_a_kill_at_any_step_leaves_the_rest_to_the_next_run(crawl, secrets, monkeypatch):
    others = [path for path in archived_paths(secrets.path) if "private" not in path]

    def dying(step):
        def run(*arguments, **more):
            if next(steps) < fatal:
                return step(*arguments, **more)
            if step.__name__ == "erase":  # in the middle of the first record
                with arguments[0].open("r+b") as file:
                    file.seek(arguments[1][0][0])
                    file.write(bytes(40))
            raise KilledError

        return run

    for fatal in count():
        steps, again = count(), DryCrawl(crawl.home / str(fatal), crawl.routes)
        folder = Folder(shutil.copytree(secrets.path, again.home / "out"))
        with monkeypatch.context() as patch:
            for name in ("erase", "compact", "empty_log", "write_meta"):
                patch.setattr(purge, name, dying(getattr(purge, name)))
            try:
                operations.forget(folder, "/private/", False)
                break
            except KilledError:
                folder.mark_running()
        with viewing(folder) as view:
            assert "traces of forgotten" in status_of(view, running=False).undone[0]["reason"]
        again.open(seeds=None).run()
        assert not again.status.undone
        assert files_with(folder.path, SECRET) == set()
        again.close()
        assert archived_paths(folder.path, check=False) == others
    assert fatal >= 8


def test_a_reader_of_the_old_pages_is_waited_for_and_named(secrets, monkeypatch):
    monkeypatch.setattr(operations, "PATIENCE", 0.3)
    with secrets.reading(), pytest.raises(CrawlError, match="an export, a backup or a search"):
        operations.forget(secrets, "/private/", False)
    assert operations.forget(secrets, "/private/", False).pages == []
    assert files_with(secrets.path, SECRET) == set()


def test_a_page_on_its_way_is_not_stored(crawl):
    crawl.routes["/"] = page(SECRET)
    writer = crawl.open().writer
    with RunController(writer).transaction(durable=False):
        (lease,) = writer.frontier.lease(1)
        answer = crawl.download(lease)
        forget(writer, "site.test", False)
        writer.complete(lease, *answer)
    assert (crawl.kept(), files_with(writer.folder.path, SECRET)) == (set(), set())


def test_an_article_goes_whole_and_copies_only_on_request(crawl):
    parts = ["/tide.html", "/tide_2.html"]
    crawl.routes = {
        "/": story("home", ["/old", "/a", "/b", "/c"]),
        "/old": redirect(parts[1]),
        parts[0]: page(words(1), [(parts[1], 2)], "The tide"),
        parts[1]: page(words(2) + SECRET, [(parts[0], 1)], "The tide"),
    } | dict.fromkeys(("/a", "/b", "/c"), story("same"))
    crawl.open().run()
    assert crawl.kept() == {"/", "/a", parts[0]}
    crawl.close()
    folder = Folder(crawl.home / "out")
    assert sorted(operations.forget(folder, f"{HOME}/old", False).pages) == [
        HOME + it for it in parts
    ]
    assert operations.forget(folder, f"{HOME}/a", False).copies_left == [f"{HOME}/b", f"{HOME}/c"]
    crawl.open(seeds=None, recrawl="all").run()
    assert crawl.kept() == {"/", "/b"}
    crawl.close()
    assert operations.forget(folder, f"{HOME}/c", True).pages == [f"{HOME}/b", f"{HOME}/c"]
    assert files_with(folder.path, SECRET) == files_with(folder.path, words("same")[1:20]) == set()


def test_a_topics_only_example_is_not_taken_from_it(crawl):
    crawl.open(topic=crawl.topic_file('examples = ["HOME/sky/1"]')).run()
    crawl.close()
    with pytest.raises(CrawlError, match="takes its keywords from these pages"):
        operations.forget(Folder(crawl.home / "out"), "/sky/", False)
    assert "/sky/1" in crawl.open().kept()
