from dataclasses import replace
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from scrapy import Request

from focuscrawl.config.options import Options
from focuscrawl.frontier.contract import UNTRIED, Lease, State
from focuscrawl.middlewares import politeness
from focuscrawl.net import pace
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.trips import META_KEY, Trip, Trips

LEASE = Lease(1, "http://a.test/", "http://a.test", gap=0.0, failures=0)
NOON = "Wed, 01 Jan 2025 12:00:00 GMT"


def rests_until_set_aside(kind, lease=LEASE, latency=0.0):
    rests = []
    for _ in range(99):
        release = pace.release_after(lease, TroubleError(kind, "trouble"), latency, retries=3)
        if release.origin_wait == pace.SET_ASIDE:
            return rests
        rests.append(release.origin_wait)
        lease = replace(lease, failures=release.failures)
    return None


def test_the_rest_doubles_until_the_origin_is_set_aside():
    assert rests_until_set_aside(Kind.UNREACHABLE) == [1, 2, 4, 8, 16]
    assert rests_until_set_aside(Kind.BUSY) == [1, 2, 4, 8, 16, 30]
    assert rests_until_set_aside(Kind.ERROR) == [0.25, 0.5, 1, 2] + [4] * 15
    assert rests_until_set_aside(Kind.BARRED) == []
    assert rests_until_set_aside(Kind.ERROR, replace(LEASE, is_robots=True)) == [1, 2, 4, 8, 16]
    assert rests_until_set_aside(Kind.UNREACHABLE, replace(LEASE, gap=1)) == [2, 4, 8, 16, 30]
    assert rests_until_set_aside(Kind.UNREACHABLE, latency=10.0) == [2, 8]


def test_one_broken_page_does_not_set_its_host_aside():
    assert rests_until_set_aside(Kind.ERROR, replace(LEASE, attempts=1)) is None


@pytest.mark.parametrize("kind", Kind)
def test_no_trouble_shortens_the_gap(kind):
    assert pace.release_after(replace(LEASE, gap=99), TroubleError(kind, ""), 0.1, 3).wait >= 99


@pytest.mark.parametrize(("latency", "wait"), [(None, 0), (0.9, 0.5), (3, 3), (50, 30)])
def test_a_slow_host_rests_as_long_as_it_took(latency, wait):
    release = pace.release_after(replace(LEASE, gap=0.5), None, latency, 3)
    assert (release.wait, release.strained) == (wait, wait > 1)


def test_a_url_gets_three_rounds_of_tries():
    error = TroubleError(Kind.ERROR, "HTTP 500")
    outcomes = [pace.outcome_after(replace(LEASE, attempts=n), error, 3) for n in range(12)]
    assert [outcome.due_in for outcome in outcomes] == [1, 2, 4, 3600] * 2 + [1, 2, 4, None]
    assert outcomes[-1].state is State.FAILED
    assert pace.outcome_after(LEASE, TroubleError(Kind.UNREACHABLE, ""), 3) is UNTRIED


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
    assert pace.retry_after(header, NOON) == seconds


def test_bandwidth_is_shared_and_cannot_be_saved_up():
    bandwidth = pace.Bandwidth()
    pauses = [bandwidth.pause_for(1000, 1000, now) for now in (50, 50, 500)]
    assert pauses == pytest.approx([0.9, 1.9, 0.9])


def test_a_full_address_sends_hosts_away_for_different_times():
    cap, (one, other) = pace.AddressCap(), map(ip_address, ("192.0.2.1", "192.0.2.2"))
    assert [cap.enter(one, 2, now=5) for _ in range(4)] == pytest.approx([0, 0, 0.1, 0.2])
    assert cap.enter(other, 2, now=5) == 0
    cap.leave(one)
    assert cap.enter(one, 2, now=5) == 0


def test_the_middleware_caps_public_addresses_only(monkeypatch):
    monkeypatch.setattr(politeness, "is_public", lambda address: str(address) == "127.0.0.2")
    crawl = SimpleNamespace(options=Options(per_address=2), stopping=False, trips=Trips(None, 0))
    middleware = politeness.PolitenessMiddleware(crawl)

    def send(address):
        trip = Trip(LEASE, address=ip_address(address))
        trip.request = Request(LEASE.url, meta={META_KEY: trip})
        middleware.process_request(trip.request)
        return trip

    assert all(send("127.0.0.1").sent_at for _ in range(5))
    first, _ = send("127.0.0.2"), send("127.0.0.2")
    with pytest.raises(TroubleError, match="address is busy") as caught:
        send("127.0.0.2")
    assert pace.outcome_after(LEASE, caught.value, 3) is UNTRIED
    assert pace.release_after(LEASE, caught.value, None, 3).wait > 0
    first.on_release()
    assert send("127.0.0.2").sent_at
