"""What links one domain to another, though they lie in different shards."""

import pytest

from focuscrawl.core.priorities import LABELLED_NO
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.query.rows import record_rows
from focuscrawl.storage import records
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.revisits import find_visit
from support.dry_shards import SITES
from support.subjects import SKY, article
from support.web import Reply, redirect

A, B, C, D = (f"{site}/page" for site in SITES)


def label(shard, url, yes):
    with shard.writer.transaction():
        shard.writer.label("topic", {url: yes})


def test_a_label_follows_its_url_through_redirects_and_can_be_taken_back(sharded):
    sharded.routes.update({A: redirect(B), B: redirect(C), C: article("bread")})
    label(sharded.open(keywords=SKY).shards[0], A, True)
    sharded.run()
    assert list(sharded.rows()) == [C]
    label(sharded.shards[0], A, None)
    sharded.settle()
    assert not sharded.rows()
    assert not any(it.writer.collection.sampler.labels["topic"] for it in sharded.all)


def test_a_link_does_not_lift_a_url_that_is_labelled_no(sharded):
    sharded.routes[A] = article("sky", 0, [(B, "comet")])
    label(sharded.open(keywords=SKY).shards[1], B, False)
    sharded.add(A)
    sharded.shards[0].fetch()
    sharded.settle()
    assert find_url(sharded.shards[1].writer.db, url_key(B)).priority == LABELLED_NO


def test_a_recrawl_is_to_visit_each_page_on_the_way_to_a_kept_one(sharded):
    aside = f"{SITES[1]}/aside"
    links = {A: [B, aside], B: [C], C: [D], aside: []}
    sharded.routes.update({url: article("bread", url, to) for url, to in links.items()})
    sharded.routes[D] = article("sky")
    sharded.open(keywords=SKY).run(A)
    assert list(sharded.rows()) == [D]
    visits = (find_visit(it.writer.db, url) for it in sharded.shards for url in links)
    assert {it.url for it in visits if it and it.wanted} == {A, B, C}


def test_a_document_names_its_page(sharded):
    file = f"{SITES[2]}/notes.txt"
    sharded.routes.update({A: article("sky", 0, [file]), file: Reply("Notes.", type="text/plain")})
    sharded.open().run(A)
    assert sharded.rows()[file]["parent"] == A


def extract(shard, url, **extracted):
    with shard.writer.transaction():
        records.save(shard.writer.db, url, extracted)


def prices(crawl):
    crawl.settle()
    with numbered(crawl.folder) as view:
        return [(row["name"], row.get("price")) for row in record_rows(view)]


@pytest.mark.parametrize("link", [B, C])
@pytest.mark.parametrize("list_is_first", [True, False])
def test_a_row_is_joined_to_its_detail_page(sharded, list_is_first, link):
    sharded.routes[C] = redirect(B)
    rule, (lists, details, *_) = {"site": "shop", "name": "lens"}, sharded.open().shards
    steps = [
        lambda: extract(lists, A, records=[rule | {"fields": {"name": "wide"}, "detail": link}]),
        lambda: sharded.run(C),
        lambda: extract(details, B, details=[rule | {"fields": {"price": 3}}]),
    ]
    for step in steps if list_is_first else reversed(steps):
        step()
        sharded.settle()
    assert prices(sharded) == [("wide", 3)]
    extract(details, B, details=[rule | {"fields": {"price": 4}}])
    assert prices(sharded) == [("wide", 4)]
    extract(details, B)
    assert prices(sharded) == [("wide", None)]
