"""`reshard` gives a whole crawl that can go on, or nothing, and never changes the original."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from focuscrawl.storage.database import write_meta
from focuscrawl.storage.folder import Folder
from support.dry_shards import SITES, DryShards
from support.folders import query
from support.product import wait_until
from support.sharded import Commands
from support.subjects import SKY, article, home
from support.writers import DryCrawl

OLD_FOLDERS = Path(__file__).parents[2] / "writer"


def contents(folder):
    """SQLite's side files come and go with any reader."""
    files = (
        it for it in folder.rglob("*") if it.is_file() and not it.name.endswith(("-shm", "-wal"))
    )
    return {path: path.read_bytes() for path in files}


def web():
    """Each page has links to pages of its own site and of the next."""
    routes = {}
    for number, site in enumerate(SITES):
        onward = SITES[(number + 1) % len(SITES)]
        for n in range(4):
            links = [f"{site}/{min(n + 1, 3)}", f"{onward}/{n}"]
            routes[f"{site}/{n}"] = article("sky", 10 * number + n, links)
    return routes


@pytest.mark.parametrize("name", ["format1.tar.xz", "format2.tar.xz"])
def test_an_old_folder_is_moved_and_stays_as_it_was(tmp_path, name):
    with tarfile.open(OLD_FOLDERS / name) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(tar.extractfile(member).read())
    old = Commands(tmp_path / "out")
    before = contents(old.path)
    new = old.resharded(tmp_path / "new", 2)
    assert contents(old.path) == before
    assert new.rows("--markdown", "--versions") == old.rows("--markdown", "--versions") != []
    assert new.status() == old.status()
    assert sorted(new("urls").split("\n")) == sorted(old("urls").split("\n"))


@pytest.mark.parametrize("dedup", ["exact", "bloom"])
def test_a_crawl_goes_on_through_two_reshards_and_fetches_each_page_once(tmp_path, dedup):
    first = DryCrawl(tmp_path, web() | {"/": home([f"{SITES[0]}/0"])})
    first.open(keywords=SKY, dedup=dedup, bloom_capacity=100).run(5)
    first.writer.fold(force=True)
    with first.writer.transaction():
        assert first.writer.frontier.lease(1)
    first.kill()
    evidence = query(tmp_path / "out", "SELECT records FROM evidence")
    middle = DryShards(tmp_path, first.routes)
    four = Commands(tmp_path / "out").resharded(middle.folder.path, 4)
    shards = sorted(middle.folder.shards.iterdir())
    moved = [row for it in shards for row in query(it, "SELECT records FROM evidence")]
    assert sorted(moved) == sorted(evidence) != []

    middle.open()
    for shard in middle.shards:  # their links to each other are still in the outboxes
        shard.fetch()
        shard.writer.fold(force=True)
    middle.close()
    cursor = four.rows()[-1]["cursor"]
    seen = {row["url"] for row in four.rows()}
    one = four.resharded(tmp_path / "last", 1)
    last = DryCrawl(tmp_path, first.routes)
    assert last.open("last", seeds=None).run() == "finished"
    last.close()
    fetched = [path for it in (first, *middle.shards, last) for path in it.fetched]
    assert sorted(fetched) == sorted(first.routes)
    assert one.status()["fetched"] == len(fetched)
    assert {row["url"] for row in one.rows("--since", cursor)} == set(web()) - seen != set()


def test_bloom_filters_that_would_overflow_are_not_joined(tmp_path):
    crawl = DryShards(tmp_path, web()).open(dedup="bloom", bloom_capacity=6)
    crawl.run(f"{SITES[0]}/0")
    for shard in crawl.shards:
        shard.writer.fold(force=True)
    crawl.close()
    commands = Commands(crawl.folder.path)
    commands("reshard", tmp_path / "one", "--shards", 1, status=1)
    assert "choose more shards" in commands.said
    assert not (tmp_path / "one").exists()


def test_a_kill_leaves_no_crawl_and_the_next_try_succeeds(original, product):
    target = product.home / "new"
    process = product.start("focuscrawl", "reshard", original.path, target, "--shards", 32)
    wait_until((target / "unfinished-reshard/shards/03/crawl.sqlite").exists)
    process.kill()
    process.communicate()
    Commands(target)("status", status=1)
    (target / "unfinished-reshard/shards").rename(
        target / "shards"
    )  # as if it came at the very end
    assert original.resharded(target, 2).rows() == original.rows()
    assert sorted(it.name for it in (target / "shards").iterdir()) == ["00", "01"]


def test_no_command_takes_one_shard_for_a_crawl(both, sites):
    shard, url = Commands(both[1].path / "shards/01"), sites[0].url()
    for command in (
        *("status", "export", "urls", "retry", "review", "reprocess", "notify", "search sky"),
        *("pause", "stop", "edit --delay 2", f"why {url}", f"label {url} no", f"forget {url}*"),
    ):
        shard(*command.split(), status=1)
        assert "is one shard of a crawl" in shard.said, command


def test_what_cannot_be_moved_whole_is_refused(both, tmp_path):
    (old, four), target = both, tmp_path / "new"

    def refusal(crawl, path=target):
        crawl("reshard", path, "--shards", 2, status=1)
        assert not target.exists()
        return crawl.said

    assert "exists" in refusal(old, four.path)
    assert "a part of the crawl" in refusal(four, four.path / "shards/07")
    assert "is one shard of" in refusal(Commands(four.path / "shards/01"))
    running = Folder(old.path)
    running.lock()
    running.mark_running()
    assert "is running" in refusal(old)
    running.unlock()
    with closing(sqlite3.connect(old.path / "crawl.sqlite")) as db:
        db.execute("CREATE TABLE notes (url TEXT)")
    assert "cannot be dealt out: notes" in refusal(old)
    with closing(sqlite3.connect(old.path / "crawl.sqlite", isolation_level=None)) as db:
        write_meta(db, "spider", "quotes")
    assert "only a TopicSpider's" in refusal(old)
    (four.path / "shards/02/crawl.sqlite").unlink()
    assert "not a crawl folder" in refusal(four)
    four("export", status=1)
