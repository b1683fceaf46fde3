"""Links reach another shard once, whoever is killed when."""

import pytest

from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.evidence import EvidenceTable
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.relevance.links.evidence import unpack
from focuscrawl.storage.outbox import waiting_shards
from support.dry_shards import SITES, DryShards
from support.dryweb import words
from support.subjects import SKY, article
from support.web import page

TARGET = f"{SITES[1]}/target"
PAGES = [f"{SITES[0]}/{n}" for n in range(3)]


class KilledError(Exception):
    pass


@pytest.fixture
def sharded(tmp_path):
    routes = {url: article("sky", n, [(TARGET, "a telescope")]) for n, url in enumerate(PAGES)}
    crawl = DryShards(tmp_path, routes)
    yield crawl
    crawl.close()


def die_before_the_commit(crawl, shard, work):
    with pytest.raises(KilledError), shard.writer.transaction():
        work()
        raise KilledError
    shard.kill()
    crawl.restart(shard)


def test_an_inlink_counts_once_though_sender_and_receiver_die(sharded):
    sharded.open(keywords=SKY).add(*PAGES)
    sender, receiver = sharded.shards[:2]
    die_before_the_commit(sharded, sender, sender.fetch_uncommitted)
    assert receiver.courier.fetch() == []
    sender.fetch()
    die_before_the_commit(
        sharded, receiver, lambda: receiver.courier.apply(receiver.courier.fetch())
    )
    with sender.writer.transaction():
        sender.courier.drop_delivered(at_once=True)
    assert receiver.read_mail()
    receiver.kill()  # the sender still has the message
    sharded.restart(receiver)
    while sender.fetch():
        receiver.read_mail()

    records = EvidenceTable(receiver.writer.db).find(url_key(TARGET))
    assert unpack([records], 1)["seen"].item() == len(PAGES)
    row = find_url(receiver.writer.db, url_key(TARGET))
    assert row.depth == 1 and row.parent in map(url_key, PAGES)
    assert find_url(sender.writer.db, url_key(TARGET)) is None
    with sender.writer.transaction():
        sender.courier.drop_delivered(at_once=True)
    assert 1 not in waiting_shards(sender.writer.db)


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [("target", "none", State.QUEUED), ("none", "target", State.OUT_OF_SCOPE)],
)
def test_a_link_on_its_way_follows_a_change_of_scope(sharded, before, after, state):
    patterns = {"target": "*/target", "none": "none"}
    sharded.open(deny=patterns[before]).add(PAGES[0])
    sender, receiver = sharded.shards[:2]
    sender.fetch()
    receiver.edit(deny=patterns[after])
    receiver.read_mail()
    assert find_url(receiver.writer.db, url_key(TARGET)).state is state


def test_a_users_request_crosses_whole(sharded):
    sharded.open().add(PAGES[0])
    sender, receiver = sharded.shards[:2]
    with sender.writer.transaction():
        sender.writer.add([Candidate(TARGET, 1.0, 1, request='{"callback": "mine"}')])
    receiver.read_mail()
    with receiver.writer.transaction():
        (lease,) = receiver.writer.frontier.lease(1)
    assert (lease.url, lease.request) == (TARGET, '{"callback": "mine"}')


def test_a_new_writer_feeds_what_a_killed_one_has_kept_and_not_sent(sharded):
    sharded.open().add(*PAGES)
    shard = sharded.shards[0]
    shard.fetch()
    fed_to = shard.cursor
    shard.fetch()
    shard.fetch()
    shard.kill()
    sharded.restart(shard)
    shard.writer.feed_buffer.recover(fed_to, {PAGES[1]}, ())
    rows = shard.writer.feed_buffer.late_rows()
    assert [(row["url"], row["cursor"]) for row in rows] == [(PAGES[2], None)]


def test_a_new_writer_feeds_the_article_that_a_killed_one_has_held_back(sharded):
    first = f"{SITES[0]}/news/tide.html"
    sharded.routes[first] = page(words(0), [("/news/tide_2.html", 2)], "The tide")
    sharded.open().add(first)
    shard = sharded.shards[0]
    shard.writer.feed_buffer.recover(0, (), ())
    shard.fetch()
    fed_to, deferred = shard.cursor, shard.writer.feed_buffer.take_newly_deferred()
    shard.kill()
    sharded.restart(shard)
    shard.writer.feed_buffer.recover(fed_to, (), deferred)
    assert [row["url"] for row in shard.writer.feed_buffer.leftovers()] == [first]
