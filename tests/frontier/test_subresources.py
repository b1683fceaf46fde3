"""The contract: a browser's request obeys its host's clock."""

import pytest

from focuscrawl.core.frontier import (
    ASK_AGAIN,
    UNTRIED,
    Outcome,
    Release,
    Robots,
    State,
    SubresourceLease,
)
from support.frontiers import names


def test_a_subresource_goes_before_the_queue_and_leaves_no_url(rig):
    rig.limit(delay=2)
    rig.add("a/1", "a/2")
    page = rig.one()
    assert rig.frontier.lease_subresource("http://a/api") == ASK_AGAIN
    rig.finish(page)
    lease, wait = rig.frontier.lease_subresource("http://a/api")
    assert (lease.url, lease.is_subresource, wait) == ("http://a/api", True, pytest.approx(2))
    rig.advance(5)
    assert rig.lease() == []
    rig.finish(lease, UNTRIED)
    assert rig.lease() == []
    rig.advance(2)
    assert rig.drain() == ["a/2"]
    assert (rig.stats().pages, rig.stats().finished) == (2, True)


def test_a_waiting_subresource_is_not_starved_where_there_is_no_delay(rig):
    rig.add("a/1", "a/2")
    page = rig.one()
    assert rig.frontier.lease_subresource("http://a/api") == ASK_AGAIN
    rig.finish(page)
    assert rig.lease() == []
    assert names([rig.frontier.lease_subresource("http://a/api").lease]) == ["a/api"]


def test_a_new_origin_gives_its_robots_txt_first(rig):
    rig.limit(robots=True)
    first = rig.frontier.lease_subresource("http://b/x.js").lease
    assert (first.url, first.is_robots) == ("http://b/robots.txt", True)
    rig.finish(first, Outcome(State.DONE, robots=Robots("Disallow: /x")))
    second = rig.frontier.lease_subresource("http://b/x.js").lease
    assert (second.url, second.rules) == ("http://b/x.js", "Disallow: /x")


def test_a_host_that_asked_for_a_long_rest_is_not_waited_for(rig):
    rig.add("a/1")
    rig.frontier.release(rig.one(), Release(3600))
    assert rig.frontier.lease_subresource("http://a/api") == SubresourceLease()
