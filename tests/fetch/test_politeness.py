from dataclasses import replace
from ipaddress import ip_address

import pytest
from scrapy import Request

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.core.frontier import UNTRIED, Lease, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import NO_REASON, Reason
from focuscrawl.fetch import politeness
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.middlewares import politeness as middleware_module
from focuscrawl.scheduler.fetches import META_KEY, Fetch, Fetches
from focuscrawl.scheduler.state import CrawlState

LEASE = Lease(1, "http://a.test/", "http://a.test", gap=0.0, failures=0)
NOON = "Wed, 01 Jan 2025 12:00:00 GMT"


def rests_until_set_aside(kind, lease=LEASE, latency=0.0):
    rests = []
    for _ in range(99):
        release = politeness.release_after(lease, FetchError(kind, NO_REASON), latency, retries=3)
        if release.origin_wait == politeness.SET_ASIDE:
            return rests
        rests.append(release.origin_wait)
        lease = replace(lease, failures=release.failures)
    return None


def test_the_rest_doubles_until_the_origin_is_set_aside():
    assert rests_until_set_aside(ErrorKind.UNREACHABLE) == [1, 2, 4, 8, 16]
    assert rests_until_set_aside(ErrorKind.BUSY) == [1, 2, 4, 8, 16, 30]
    assert rests_until_set_aside(ErrorKind.ERROR) == [0.25, 0.5, 1, 2] + [4] * 15
    assert rests_until_set_aside(ErrorKind.BARRED) == []
    robots = replace(LEASE, is_robots=True)
    assert rests_until_set_aside(ErrorKind.ERROR, robots) == [1, 2, 4, 8, 16]
    assert rests_until_set_aside(ErrorKind.UNREACHABLE, replace(LEASE, gap=1)) == [2, 4, 8, 16, 30]
    assert rests_until_set_aside(ErrorKind.UNREACHABLE, latency=10.0) == [2, 8]


def test_one_broken_page_does_not_set_its_host_aside():
    assert rests_until_set_aside(ErrorKind.ERROR, replace(LEASE, attempts=1)) is None


@pytest.mark.parametrize("kind", ErrorKind)
def test_no_error_shortens_the_gap(kind):
    assert (
        politeness.release_after(replace(LEASE, gap=99), FetchError(kind, NO_REASON), 0.1, 3).wait
        >= 99
    )


@pytest.mark.parametrize(("latency", "wait"), [(None, 0), (0.9, 0.5), (3, 3), (50, 30)])
def test_a_slow_host_rests_as_long_as_it_took(latency, wait):
    release = politeness.release_after(replace(LEASE, gap=0.5), None, latency, 3)
    assert (release.wait, release.strained) == (wait, wait > 1)


def test_a_url_gets_three_rounds_of_tries():
    error = FetchError(ErrorKind.ERROR, Reason(Code.HTTP, 500))
    outcomes = [politeness.outcome_after(replace(LEASE, attempts=n), error, 3) for n in range(12)]
    assert [outcome.due_in for outcome in outcomes] == [1, 2, 4, 3600] * 2 + [1, 2, 4, None]
    assert outcomes[-1].state is State.FAILED
    assert (
        politeness.outcome_after(LEASE, FetchError(ErrorKind.UNREACHABLE, NO_REASON), 3) is UNTRIED
    )


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 120 ", 120),
        ("9" * 400, 86_400),
        ("Wed, 01 Jan 2025 12:01:30 GMT", 90),
        ("Wednesday, 01-Jan-25 12:01:30 GMT", 90),
        ("Wed Jan  1 12:01:30 2025", 90),
        *((odd, 0) for odd in ("Wed, 01 Jan 2025 11:00:00 GMT", "-5", "nan", "²", "soon", "")),
    ],
)
def test_retry_after(header, seconds):
    assert politeness.retry_after(header, NOON) == seconds


def test_bandwidth_is_shared_and_cannot_be_saved_up():
    bandwidth = politeness.Bandwidth()
    pauses = [bandwidth.pause_for(1000, 1000, now) for now in (50, 50, 500)]
    assert pauses == pytest.approx([0.9, 1.9, 0.9])


def test_a_full_address_sends_hosts_away_for_different_times():
    cap, (one, other) = politeness.AddressCap(), map(ip_address, ("192.0.2.1", "192.0.2.2"))
    assert [cap.enter(one, 2, now=5) for _ in range(4)] == pytest.approx([0, 0, 0.1, 0.2])
    assert cap.enter(other, 2, now=5) == 0
    cap.leave(one)
    assert cap.enter(one, 2, now=5) == 0


def test_the_middleware_caps_public_addresses_only(monkeypatch):
    monkeypatch.setattr(middleware_module, "is_public", lambda address: str(address) == "127.0.0.2")
    state = CrawlState(CrawlConfig(Options(per_address=2), (), frozenset()))
    middleware = middleware_module.PolitenessMiddleware(state, Fetches(state, None))

    def send(address):
        fetch = Fetch(LEASE, address=ip_address(address))
        fetch.request = Request(LEASE.url, meta={META_KEY: fetch})
        middleware.process_request(fetch.request)
        return fetch

    assert all(send("127.0.0.1").sent_at for _ in range(5))
    first, _ = send("127.0.0.2"), send("127.0.0.2")
    with pytest.raises(FetchError, match="address is busy") as caught:
        send("127.0.0.2")
    assert politeness.outcome_after(LEASE, caught.value, 3) is UNTRIED
    assert politeness.release_after(LEASE, caught.value, None, 3).wait > 0
    first.on_release()
    assert send("127.0.0.2").sent_at


def test_what_a_server_says_is_made_printable_and_keeps_its_code():
    error = FetchError(ErrorKind.REFUSED, Reason(Code.WRONG_TYPE, "a\x1b[2J" + "b" * 999))
    assert error.reason == Reason(Code.WRONG_TYPE, "a [2J" + "b" * 295)
