import asyncio
import socket
import threading
from ipaddress import ip_address

import pytest

from focuscrawl.fetch import dns
from focuscrawl.fetch.errors import ErrorKind, FetchError


class Resolver:
    """A cache whose look-ups and clock are ours."""

    def __init__(self, answer):
        self.answer, self.asked, self.now = answer, [], 1.0
        self.gate = threading.Event()
        self.gate.set()
        self.cache = dns.DnsCache(lookup=self._lookup, clock=lambda: self.now)

    def _lookup(self, name):
        self.asked.append(name)
        self.gate.wait(10)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer

    def __call__(self, name="a.test"):
        return [str(address) for address in asyncio.run(self.cache.resolve(name))]


def test_an_answer_is_kept_until_it_expires():
    resolve = Resolver(["192.0.2.1"])
    assert resolve() == ["192.0.2.1"]
    resolve.answer = ["192.0.2.2"]
    resolve.now += dns.LIFETIME - 1
    assert resolve() == ["192.0.2.1"]
    resolve.now += 1
    assert resolve() == ["192.0.2.2"]


@pytest.mark.parametrize(
    ("error", "kind", "lifetime"),
    [
        (
            socket.gaierror(socket.EAI_NONAME, "unknown"),
            ErrorKind.BARRED,
            dns.NO_SUCH_NAME_LIFETIME,
        ),
        (UnicodeError("label too long"), ErrorKind.BARRED, dns.NO_SUCH_NAME_LIFETIME),
        (socket.gaierror(socket.EAI_AGAIN, "later"), ErrorKind.UNREACHABLE, dns.NO_ANSWER_LIFETIME),
    ],
)
def test_a_failure_is_remembered_for_a_while(error, kind, lifetime):
    resolve = Resolver(error)
    for _ in range(2):
        with pytest.raises(FetchError, match="DNS") as caught:
            resolve()
        assert caught.value.kind is kind
        resolve.answer = ["192.0.2.1"]
        resolve.now += lifetime / 2
    assert resolve() == ["192.0.2.1"]


def test_both_families_keep_their_order_and_literals_need_no_look_up():
    resolve = Resolver(["2001:db8::1", "192.0.2.1", "::ffff:192.0.2.1", "fe80::1%eth0"])
    assert resolve() == ["2001:db8::1", "192.0.2.1", "fe80::1"]
    assert resolve("::1") == ["::1"]
    assert resolve.asked == ["a.test"]


def test_concurrent_callers_share_one_look_up_even_if_the_first_gives_up():
    resolver = Resolver(["192.0.2.1"])
    resolver.gate.clear()

    async def ask():
        first, *others = (asyncio.create_task(resolver.cache.resolve("a.test")) for _ in range(9))
        await asyncio.sleep(0)
        first.cancel()
        resolver.gate.set()
        return await asyncio.gather(*others)

    assert asyncio.run(ask()) == [(ip_address("192.0.2.1"),)] * 8
    assert resolver.asked == ["a.test"]


def test_a_stuck_look_up_times_out_or_is_aborted(monkeypatch):
    monkeypatch.setattr(dns, "TIMEOUT", 0.01)
    resolve = Resolver(["192.0.2.1"])
    resolve.gate.clear()

    async def abort():
        asyncio.get_running_loop().call_soon(resolve.cache.abort)
        await resolve.cache.resolve("b.test")

    with pytest.raises(FetchError, match="no answer in time"):
        resolve()
    with pytest.raises(FetchError, match="stopping"):
        asyncio.run(abort())
    resolve.gate.set()


def test_the_name_unused_for_longest_is_forgotten_first(monkeypatch):
    monkeypatch.setattr(dns, "CAPACITY", 2)
    resolve = Resolver(["192.0.2.1"])
    resolve("a"), resolve("b")
    resolve.now += dns.LIFETIME
    for name in "acab":
        resolve(name)
    assert "".join(resolve.asked) == "abacb"
