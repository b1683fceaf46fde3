"""The HTTP client against a real server. These fail if aiohttp changes how it reads a socket."""

import asyncio
import gzip
import time

import aiohttp
import pytest
import trustme

from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.http.connections import pause_reading, session
from focuscrawl.fetch.http.sockets import SocketBudget
from focuscrawl.fetch.networks import Networks
from support.fetching import server_tls
from support.web import Reply

OK = b"HTTP/1.1 200 OK\r\n"
CUT = b"<cut short>"


@pytest.fixture(params=["http", "https"])
def site(request, serve):
    return serve(
        {}, tls=server_tls(trustme.CA(), "127.0.0.1") if request.param == "https" else None
    )


def packets(*parts):
    def send(connection):
        for part in parts:
            connection.sendall(part)
            time.sleep(0.03)

    return Reply(raw=send)


def bodies(*urls, pause=None, **options):
    async def read(session, url):
        body = b""
        async with session.get(url, ssl=False, **options) as response:
            assert str(response.address) == "127.0.0.1"
            try:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if pause:
                        await pause_reading(response, pause)
            except aiohttp.ClientPayloadError:
                body += CUT
        return body

    async def read_all():
        book = AddressBook(DnsCache(), Networks(["127.0.0.0/8"]))
        async with asyncio.timeout(10), session(book, SocketBudget(1000), None, None) as direct:
            return [await read(direct, url) for url in urls]

    return asyncio.run(read_all())


def test_every_answer_on_one_connection_is_mended(site):
    site.routes["/"] = Reply(b"tea", headers={"X Powered By": "leaves"})
    assert bodies(*[site.url()] * 3) == [b"tea"] * 3
    assert len({hit.client_port for hit in site.hits}) == 1


def test_a_connection_that_sent_too_much_is_not_used_again(site):
    site.routes["/"] = Reply(b"tea and more", headers={"Content-Length": 3})
    assert bodies(site.url(), site.url()) == [b"tea"] * 2
    assert len({hit.client_port for hit in site.hits}) == 2


@pytest.mark.parametrize("pause", [None, 0.2])
@pytest.mark.parametrize(
    "parts",
    [
        (OK + b"Content-Length: 9\r\n\r\nab", b"cd", b"ef"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n", b"4\r\ncdef\r\nno size\r\n"),
    ],
    ids=["too short", "bad chunk"],
)
def test_all_that_came_before_a_break_is_read(site, parts, pause):
    site.routes["/"] = packets(*parts)
    assert bodies(site.url(), pause=pause) == [b"abcdef" + CUT]


@pytest.mark.parametrize("excess", [b"", b"excess"])
def test_a_body_that_aiohttp_unpacks_slowly_outlives_its_connection(site, excess):
    packed = gzip.compress(text := b"tea " * 2**20)
    head = OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(packed)
    site.routes["/"] = packets(head + packed + excess)
    assert bodies(site.url(), auto_decompress=True) == [text]
