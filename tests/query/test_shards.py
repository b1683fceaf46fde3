"""A sharded crawl has one cursor, whenever its writers commit, and one ranking."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import focuscrawl
from support.dry_shards import SITES, DryShards
from support.subjects import article, prose
from support.web import page

PAGES = 12


@pytest.fixture
def crawl(tmp_path):
    routes = {}
    for number, site in enumerate(SITES):
        routes |= {f"{site}/{n}": article("sky", 100 * number + n) for n in range(PAGES)}
        routes[f"{site}/"] = article("office", number, [f"/{n}" for n in range(PAGES)])
    with closing(DryShards(tmp_path, routes).open()) as crawl:
        crawl.add(*(f"{site}/" for site in SITES))
        yield crawl


class Follower:
    """Reads the changes as a user's script would: on from the last cursor that it has seen."""

    def __init__(self, crawl):
        self.folder, self.cursor, self.seen = focuscrawl.open(crawl.folder.path), 0, []

    def read(self, most=None):
        for row in list(self.folder.changes(self.cursor))[:most]:
            assert row["cursor"] > self.cursor
            self.cursor = row["cursor"]
            self.seen.append((row["cursor"], row["url"], row["status"]))


def test_a_change_that_is_made_first_and_committed_last_is_not_missed(crawl):
    follower, (slow, quick, *_) = Follower(crawl), crawl.shards
    with slow.writer.transaction(durable=False):
        slow.fetch_uncommitted()
        quick.fetch()
        quick.fetch()
        follower.read()
        assert len(follower.seen) == 2
    follower.read()
    assert [url for _, url, _ in follower.seen[2:]] == [f"{SITES[0]}/"]


def test_any_order_of_commits_kills_and_readers_gives_each_change_once(crawl):
    chance, followers = random.Random(1), [Follower(crawl), Follower(crawl)]
    is_open = {shard: ExitStack() for shard in crawl.shards}
    for _ in range(45):
        shard = chance.choice(crawl.shards)
        if chance.random() < 0.1:
            is_open[shard].__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)
            shard.kill()
            crawl.restart(shard)
        is_open[shard].close()
        is_open[shard].enter_context(shard.writer.transaction(durable=False))
        shard.fetch_uncommitted()
        chance.choice(followers).read(chance.choice([1, 2, None]))
    for stack in is_open.values():
        stack.close()
    crawl.run()
    for follower in followers:
        follower.read()
    assert followers[0].seen == followers[1].seen
    assert sorted(url for _, url, _ in followers[0].seen) == sorted(crawl.routes)


def test_readers_at_the_same_time_agree(crawl):
    followers, is_over = [Follower(crawl) for _ in range(3)], []

    def follow(follower):
        while not is_over:
            follower.read()
        follower.read()

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(follow, it) for it in followers]
        try:
            for shard in crawl.shards * 4:
                shard.fetch()
        finally:
            is_over.append(True)
    for reader in readers:
        reader.result()
    assert followers[0].seen == followers[1].seen == followers[2].seen
    assert len({url for _, url, _ in followers[0].seen}) == len(followers[0].seen) == 16


def test_a_word_weighs_the_same_in_every_shard(crawl):
    """Every page of the first site has the word, so there it would count for nothing."""
    other = SITES[1]
    crawl.routes[f"{other}/0"] = page(prose("bread") + " A comet was seen.")
    crawl.routes |= {f"{other}/{n}": article("bread", n) for n in range(1, PAGES)}
    crawl.run()
    hits = focuscrawl.open(crawl.folder.path).search("comet", limit=99)
    assert (len(hits), hits[-1]["url"]) == (3 * PAGES + 1, f"{other}/0")
