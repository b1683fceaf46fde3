"""Requests to search engines, with a crawl's delay, address guard, proxies and limits."""

import asyncio
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import aiohttp
from yarl import URL

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.net.addresses import AddressBook
from focuscrawl.net.dns import DnsCache
from focuscrawl.net.networks import Networks
from focuscrawl.net.pace import retry_after
from focuscrawl.net.proxies import configured_proxies, goes_direct
from focuscrawl.net.robots import user_agent
from focuscrawl.net.trouble import TroubleError
from focuscrawl.pages.urls import host_of, normalize, origin_of
from focuscrawl.runtime.client_errors import client_trouble
from focuscrawl.runtime.connections import direct_session, proxy_session, tls_context

_MOST_REDIRECTS = 5
_PAUSE = 5.0  # seconds, after a "too many requests" that names none
_LONGEST_PAUSE = 60.0


class Answer(NamedTuple):
    url: str
    status: int
    body: bytes
    location: str | None
    pause: float  # what the engine asks for


class Client:
    """The engines' own addresses are allowed as a crawl's seeds are."""

    def __init__(self, engines: Sequence[str], options: Options) -> None:
        self._options = options
        self._proxies = configured_proxies()
        self._book = AddressBook(DnsCache(), Networks(options.networks))
        self._book.add_seeds(host_of(_checked(url)) for url in engines)
        self._logins = {origin_of(_checked(url)): _login(url) for url in engines if _login(url)}
        self._direct = direct_session(self._book, None)
        self._proxied = proxy_session(self._book, None)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ready_at: dict[str, float] = {}

    async def close(self) -> None:
        self._book.dns.abort()
        await self._direct.close()
        await self._proxied.close()

    async def get(self, url: str) -> Answer:
        """Follow redirects, and wait once for an engine that asks for room."""
        url = _checked(url)
        for _ in range(_MOST_REDIRECTS + 1):
            answer = await self._in_turn(url)
            if 0 < answer.pause <= _LONGEST_PAUSE:
                answer = await self._in_turn(url)
            if not (300 <= answer.status < 400 and answer.location):
                return answer
            url = _checked(answer.location, url)
        raise CrawlError("too many redirects")

    async def _in_turn(self, url: str) -> Answer:
        host, pause = host_of(url), 0.0
        async with self._turns[host]:
            await asyncio.sleep(self._ready_at.get(host, 0.0) - time.monotonic())
            try:
                async with asyncio.timeout(self._options.timeout):
                    answer = await self._download(url)
                if answer.pause <= _LONGEST_PAUSE:  # or else this engine is not asked again
                    pause = answer.pause
                return answer
            except TimeoutError:
                raise CrawlError(f"no answer within {self._options.timeout:g} s") from None
            except aiohttp.ClientError as error:
                raise CrawlError(str(client_trouble(error))) from None
            except TroubleError as error:
                raise CrawlError(str(error)) from None
            finally:
                self._ready_at[host] = time.monotonic() + max(self._options.delay, pause)

    async def _download(self, url: str) -> Answer:
        options, host = self._options, host_of(url)
        proxy = None if goes_direct(url) else self._proxies.get(url.partition(":")[0])
        await (self._book.check_proxied(host) if proxy else self._book.allowed(host))
        headers = {"User-Agent": user_agent(options.contact), "Accept": "*/*"}
        if login := self._logins.get(origin_of(url)):
            headers["Authorization"] = login
        insecure = (normalize(n if "://" in n else f"https://{n}") for n in options.insecure)
        async with (self._proxied if proxy else self._direct).get(
            URL(url, encoded=True),
            headers=headers | {"Accept-Encoding": "gzip"},
            auto_decompress=True,
            proxy=proxy,
            ssl=tls_context(host not in map(host_of, filter(None, insecure))),
            allow_redirects=False,
        ) as answer:
            body = bytearray()
            async for chunk in answer.content.iter_any():
                body += chunk
                if len(body) > options.max_size:
                    raise CrawlError("its answer is larger than --max-size")
            pause = 0.0
            if answer.status in (429, 503):
                pause = retry_after(answer.headers.get("Retry-After", "")) or _PAUSE
            return Answer(url, answer.status, bytes(body), answer.headers.get("Location"), pause)


def _checked(link: str, base: str | None = None) -> str:
    url = normalize(link, base)
    if url is None:
        raise CrawlError(f"{link[:200]!r} is not an http or https URL")
    return url


def _login(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return f"Basic {b64encode(pair.encode()).decode()}"
