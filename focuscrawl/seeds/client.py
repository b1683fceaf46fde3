"""Sends requests to search engines, with a crawl's delay, address guard, proxies and limits."""

import asyncio
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import aiohttp

from focuscrawl.config.options import Options
from focuscrawl.core.urls.canonical import host_of, normalize, origin_of
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.errors import FetchError
from focuscrawl.fetch.http.client import HttpClient
from focuscrawl.fetch.http.errors import client_error
from focuscrawl.fetch.http.sockets import SocketBudget, raise_file_limit
from focuscrawl.fetch.http.tls import TlsPolicy
from focuscrawl.fetch.networks import Networks
from focuscrawl.fetch.politeness import retry_after
from focuscrawl.fetch.proxies import configured_proxies, goes_direct
from focuscrawl.fetch.robots import user_agent

_MOST_REDIRECTS = 5
_PAUSE = 5.0  # seconds, after a "too many requests" that names none
_LONGEST_PAUSE = 60.0


class EngineResponse(NamedTuple):
    """An engine's HTTP response."""

    url: str
    status: int
    body: bytes
    location: str | None
    pause: float  # seconds to wait, after a 429 or 503


class Client:
    """Fetches from engines, one request at a time for each host. Their hosts count as seeds'."""

    def __init__(self, engines: Sequence[str], options: Options) -> None:
        self._options = options
        self._proxies = {it: cycle(some) for it, some in configured_proxies(options.proxy).items()}
        self._addresses = AddressBook(DnsCache(), Networks(options.networks))
        self._addresses.add_seeds(host_of(_checked(url)) for url in engines)
        self._logins = {origin_of(_checked(url)): _login(url) for url in engines if _login(url)}
        tls = TlsPolicy(options.insecure, options.old_tls)
        self._http = HttpClient(self._addresses, tls, SocketBudget(raise_file_limit()))
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ready_at: dict[str, float] = {}

    async def aclose(self) -> None:
        self._addresses.dns.abort()
        await self._http.close()

    async def get(self, url: str) -> EngineResponse:
        """Follow redirects, and wait once for an engine that sends Retry-After."""
        url = _checked(url)
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._download_in_turn(url)
            if 0 < response.pause <= _LONGEST_PAUSE:
                response = await self._download_in_turn(url)
            if not (300 <= response.status < 400 and response.location):
                return response
            url = _checked(response.location, url)
        raise CrawlError("too many redirects")

    async def _download_in_turn(self, url: str) -> EngineResponse:
        host, pause = host_of(url), 0.0
        async with self._locks[host]:
            await asyncio.sleep(self._ready_at.get(host, 0.0) - time.monotonic())
            try:
                async with asyncio.timeout(self._options.timeout):
                    response = await self._download(url)
                if response.pause <= _LONGEST_PAUSE:  # or else this engine is not asked again
                    pause = response.pause
                return response
            except TimeoutError:
                raise CrawlError(f"no answer within {self._options.timeout:g} s") from None
            except aiohttp.ClientError as error:
                raise CrawlError(str(client_error(error))) from None
            except FetchError as error:
                raise CrawlError(str(error)) from None
            finally:
                self._ready_at[host] = time.monotonic() + max(self._options.delay, pause)

    async def _download(self, url: str) -> EngineResponse:
        options, host = self._options, host_of(url)
        proxies = None if goes_direct(url) else self._proxies.get(url.partition(":")[0])
        proxy = next(proxies) if proxies else None
        await (self._addresses.check_proxied(host) if proxy else self._addresses.allowed(host))
        # SearXNG's limiter turns away a request that names no language.
        headers = {"User-Agent": user_agent(options.contact), "Accept-Language": "*"}
        headers["Accept"] = "*/*"
        if login := self._logins.get(origin_of(url)):
            headers["Authorization"] = login
        headers["Accept-Encoding"] = "gzip"
        request = self._http.request("GET", url, proxy, list(headers.items()), auto_decompress=True)
        async with request as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > options.max_size:
                    raise CrawlError("its answer is larger than --max-size")
            pause = 0.0
            if response.status in (429, 503):
                pause = retry_after(response.headers.get("Retry-After", "")) or _PAUSE
            return EngineResponse(
                url, response.status, bytes(body), response.headers.get("Location"), pause
            )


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
