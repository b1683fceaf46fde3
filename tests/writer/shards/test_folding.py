"""Copies in different shards are folded as they are in one."""

import random

import pytest

from focuscrawl.core.frontier import Candidate
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.shards import shard_of
from focuscrawl.core.urls.canonical import host_of, url_key
from focuscrawl.errors import CrawlError
from focuscrawl.query.why.explanation import explain
from focuscrawl.storage.catalogue import Catalogue
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.saving import drop_page
from focuscrawl.storage.view import viewing
from support.dry_shards import SHARDS, SITES
from support.dryweb import story
from support.web import redirect

A, B, C, D = (f"{site}/news" for site in SITES)


@pytest.fixture
def crawl(sharded):
    sharded.routes.update({url: story("harbour", more=f" From {url}.") for url in (A, B, C, D)})
    return sharded.open()


def owner(crawl, url):
    return crawl.shards[shard_of(url, SHARDS)]


def drop(crawl, url):
    with (writer := owner(crawl, url).writer).transaction():
        drop_page(writer.db, find_page(writer.db, url_key(url)), Reason(Code.GONE, "x"))


def fetch_again(crawl, url):
    with (shard := owner(crawl, url)).writer.transaction():
        shard.writer.frontier.reopen([Candidate(url, 1.0)])
        assert shard.fetch_uncommitted()


def changes(crawl):
    return {url: row["status"] for url, row in crawl.rows(since=crawl.cursor).items()}


def test_a_copy_is_never_exported_and_its_original_names_it(crawl):
    crawl.run(A)
    assert crawl.families() == {A: []}
    crawl.run(B, C)
    assert {url: row["duplicates"] for url, row in crawl.rows(crawl.cursor).items()} == {A: [B, C]}
    assert list(crawl.rows(since=0)) == [A]
    listed = {url: row["duplicates"] for url, row in crawl.rows(copies=True).items()}
    assert listed == {A: [B, C], B: [A, C], C: [A, B]}
    with viewing(crawl.folder) as view:
        assert (explain(view, B).state, explain(view, A).duplicates) == ("duplicate", [B, C])
        assert A in explain(view, B).rule


def test_a_preferred_domain_takes_the_place_of_the_original(crawl):
    crawl.edit(prefer=host_of(C))
    crawl.run(A)
    crawl.run(B)
    crawl.rows()
    crawl.run(C)
    assert changes(crawl) == {A: "unkept", C: "new"}
    assert crawl.families() == {C: [A, B]}
    crawl.edit(prefer=host_of(B))
    assert crawl.families() == {B: [A, C]}


def test_a_copy_stands_in_for_an_original_that_is_gone_or_rewritten(crawl):
    crawl.run(A)
    crawl.run(B, C)
    crawl.rows()
    drop(crawl, A)
    crawl.settle()
    assert changes(crawl) == {A: "gone", B: "new"}
    assert crawl.families() == {B: [C]}
    crawl.routes[B] = story("ferry")
    fetch_again(crawl, B)
    crawl.settle()
    assert crawl.families() == {B: [], C: []}


def test_a_page_that_has_moved_to_another_domain_gives_way(crawl):
    crawl.run(A)
    crawl.routes[A] = redirect(B)
    fetch_again(crawl, A)
    crawl.run()
    assert crawl.families() == {B: [A]}
    crawl.routes[B] = story("ferry")
    fetch_again(crawl, B)
    crawl.settle()
    assert crawl.families() == {B: []}


def test_copies_that_arrive_at_once_end_as_one(crawl):
    crawl.add(A, B, C)
    first, second, third, _ = crawl.shards
    with first.writer.transaction(), second.writer.transaction(), third.writer.transaction():
        assert first.fetch_uncommitted() and second.fetch_uncommitted()
        assert third.fetch_uncommitted()
    crawl.settle()
    assert crawl.families() == {C: [A, B]}


@pytest.mark.parametrize("is_entered", [False, True])
def test_a_kill_after_the_commit_does_not_leave_two(crawl, monkeypatch, is_entered):
    crawl.add(A, B)
    first, second, *_ = crawl.shards
    enter = Catalogue.enter

    def die(*args):
        if is_entered:
            enter(*args)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), first.writer.transaction():
        first.fetch_uncommitted()
        second.fetch()
        monkeypatch.setattr(Catalogue, "enter", die)
    monkeypatch.setattr(Catalogue, "enter", enter)
    first.kill()
    assert crawl.families() == {A: [], B: []}
    crawl.restart(first)
    crawl.settle()
    assert crawl.families() == {B: [A]}


def test_a_damaged_catalogue_is_named_and_a_lost_one_is_made_again(crawl):
    crawl.run(A)
    crawl.close()
    crawl.folder.catalogue.write_bytes(b"not a database" * 100)
    with pytest.raises(CrawlError, match=r"catalogue\.sqlite: file is not a .* delete it"):
        crawl.open()
    for path in crawl.folder.path.glob("catalogue.sqlite*"):
        path.unlink()
    crawl.open().run(B)
    assert crawl.families() == {A: [B]}


def test_any_order_of_changes_and_deliveries_ends_with_one_of_each_story(crawl):
    dice, urls = random.Random(2), [f"{site}/{n}" for site in SITES for n in range(2)]
    told = {url: dice.choice("xy") for url in urls}
    crawl.routes.update({url: story(it) for url, it in told.items()})
    crawl.edit(prefer=host_of(C))
    crawl.run(*urls)
    for _ in range(4):
        for _ in range(8):
            one, other = dice.sample(SITES, 2)
            one, other = f"{one}/{dice.randrange(2)}", f"{other}/{dice.randrange(2)}"
            with owner(crawl, other).writer.transaction():
                for url in (one, other):
                    told[url] = dice.choice("xy")
                    crawl.routes[url] = story(told[url])
                owner(crawl, other).writer.frontier.reopen([Candidate(other, 1.0)])
                assert owner(crawl, other).fetch_uncommitted()
                fetch_again(crawl, one)
            if dice.random() < 0.3:
                drop(crawl, one)
                del told[one]
            dice.choice(crawl.shards).read_mail()
        crawl.settle()
        families = crawl.families()
        wanted = ({url for url in told if told[url] == it} for it in set(told.values()))
        assert sorted(sorted([url, *rest]) for url, rest in families.items()) == sorted(
            map(sorted, wanted)
        )
        assert not any(
            SITES[2] in "".join(rest) for url, rest in families.items() if SITES[2] not in url
        )
