"""The address checks alone. Nothing here connects or asks a real resolver."""

import asyncio
import socket
from itertools import count

import pytest

from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.errors import FetchError
from focuscrawl.fetch.http.connections import guarded_sockets
from focuscrawl.fetch.networks import Networks, parse_address

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]
NOT_PUBLIC = [
    *("127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"),
    *("0.0.0.0", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fd00::1", "ff02::1"),
    *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
]


def book(names, networks=(), seeds=()):
    """Each question finds the cache expired, so a change to `names` shows at once."""
    ticks = count(step=1000)
    dns = DnsCache(lookup=lambda name: names.get(name, []), clock=lambda: next(ticks))
    addresses = AddressBook(dns, Networks(networks))
    addresses.add_seeds(seeds)
    return addresses


def allowed(addresses, host):
    try:
        return [str(address) for address in asyncio.run(addresses.allowed(host))]
    except FetchError:
        return []


@pytest.mark.parametrize("text", PUBLIC + NOT_PUBLIC)
def test_by_default_only_public_addresses_are_allowed(text):
    assert Networks().allows(parse_address(text)) == (text in PUBLIC)


def test_explicit_networks_bind_seeds_and_public_addresses_too():
    names = {"mixed": [PUBLIC[0], "10.1.0.1", "::1"], "seed": ["10.2.0.1"]}
    addresses = book(names, ["10.1.0.0/16", "::1"], ["seed"])
    assert allowed(addresses, "mixed") == ["10.1.0.1", "::1"]
    assert allowed(addresses, "seed") == []


def test_a_seed_cannot_later_point_into_a_lan():
    names = {"seed": [PUBLIC[0]]}
    addresses = book(names, seeds=["seed"])
    assert allowed(addresses, "seed") == [PUBLIC[0]]
    names["seed"] = ["10.0.0.1"]
    addresses.add_seeds(["seed"])
    assert allowed(addresses, "seed") == []


def test_a_seeds_address_is_allowed_under_another_name():
    addresses = book({"seed": ["10.0.0.1"], "alias": ["10.0.0.1", "10.0.0.2"]}, seeds=["seed"])
    assert allowed(addresses, "alias") == ["10.0.0.1"]


def test_dead_seeds_do_not_hide_a_live_one_for_good():
    addresses = book({"seed": ["10.0.0.1"]}, seeds=[*(f"dead{n}" for n in range(40)), "seed"])
    allowed(addresses, "10.0.0.1")
    assert allowed(addresses, "10.0.0.1") == ["10.0.0.1"]


def test_a_proxy_is_asked_only_if_every_address_is_allowed():
    names = {"mixed": [PUBLIC[0], "10.0.0.1"]}
    with pytest.raises(FetchError, match="neither public"):
        asyncio.run(book(names).check_proxied("mixed"))
    asyncio.run(book(names).check_proxied("unknown"))
    with pytest.raises(FetchError, match="no such host"):
        asyncio.run(book(names, ["10.0.0.0/8"]).check_proxied("unknown"))


def test_no_socket_is_made_for_another_address():
    make = guarded_sockets(Networks(["127.0.0.1/32"]))
    make((socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 80))).close()
    with pytest.raises(FetchError, match="outside --networks"):
        make((socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.2", 80)))
