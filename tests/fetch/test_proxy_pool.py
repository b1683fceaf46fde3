import pytest

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.proxies import Proxy
from focuscrawl.fetch.proxy_pool import PATIENCE, ProxyPool

A, B = Proxy.parse("ann:s3cret@a.test:1"), Proxy.parse("socks5://b.test")
REFUSED = Reason(Code.CONNECTION_REFUSED)


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_a_dead_proxy_misses_its_turns_until_it_has_rested():
    pool = ProxyPool([A, B], clock := Clock())
    assert [pool.choose() for _ in range(4)] == [A, B, A, B]
    assert all(pool.failed(A, REFUSED, is_sure=True) for _ in range(30))
    assert [pool.choose() for _ in range(2)] == [B, B]
    clock.now = 1.0
    assert pool.choose() == A


def test_proxies_that_never_answered_are_soon_given_up(caplog):
    pool = ProxyPool([A], clock := Clock())
    pool.failed(A, REFUSED, is_sure=True)
    assert pool.choose() is None
    clock.now = 1.0
    pool.failed(pool.choose(), REFUSED, is_sure=True)
    with pytest.raises(CrawlError, match=r"http://a\.test:1: cannot connect") as caught:
        pool.choose()
    assert "s3cret" not in str(caught.value) + caplog.text


def test_one_that_has_answered_is_waited_for():
    pool = ProxyPool([A], clock := Clock())
    pool.answered(A)
    with pytest.raises(CrawlError):
        while clock.now < 2 * PATIENCE:
            if pool.choose():
                pool.failed(A, REFUSED, is_sure=True)
            else:
                clock.now += 10
    assert PATIENCE <= clock.now < PATIENCE + 100


def test_in_doubt_a_dead_site_is_blamed_in_the_end():
    pool = ProxyPool([A, B])
    assert [pool.failed(it, REFUSED, is_sure=False) for it in (A, B, A)] == [True, False, False]


def test_in_doubt_a_proxy_that_falls_silent_is_blamed_in_the_end():
    pool = ProxyPool([A, B])
    pool.answered(A)
    assert [pool.failed(A, REFUSED, is_sure=False) for _ in range(3)] == [False, False, True]
