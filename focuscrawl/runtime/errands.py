"""Fetches what a browser asks for, on each host's clock and through the crawl's middlewares."""

import asyncio
import time
from collections import OrderedDict
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.browser.exchange import Ask, Reply, may_reach
from focuscrawl.frontier.contract import UNTRIED, Outcome, State
from focuscrawl.net.robots import NO_RULES
from focuscrawl.net.trouble import Kind, TroubleError, status_trouble
from focuscrawl.pages.urls import host_of
from focuscrawl.runtime.answers import redirect_target, trouble_of
from focuscrawl.runtime.trips import META_KEY, Trip

if TYPE_CHECKING:
    from focuscrawl.runtime.crawl import Crawl

ON_BEHALF_OF = "focuscrawl_on_behalf_of"  # request meta: the URL of the page that asks
_CACHE_SIZE = 32 * 2**20
_CACHE_SECONDS = 600


class _Cached(NamedTuple):
    reply: Reply
    until: float
    pages: set[str]  # a script may be a page's data, so a page's next visit asks for it anew


class Errands:
    def __init__(self, crawler: Crawler, crawl: "Crawl") -> None:
        self._crawler = crawler
        self._crawl = crawl
        # A site's pages share their scripts, and each request for one costs a turn of its clock.
        self._static: OrderedDict[tuple[str, str], _Cached] = OrderedDict()
        self._hosts: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def fetch(self, page: Trip, ask: Ask) -> Reply:
        """Raises TroubleError, also for a status that says the server is in trouble."""
        lock = self._hosts.setdefault(host_of(ask.url), asyncio.Lock())
        async with lock:
            return await self._cached(page, ask)

    async def _cached(self, page: Trip, ask: Ask) -> Reply:
        key = (page.lease.origin, ask.url)  # it may have been fetched with that site's secrets
        held = self._static.pop(key, None) if ask.is_static else None
        if held and time.monotonic() < held.until and page.lease.url not in held.pages:
            held.pages.add(page.lease.url)
            self._static[key] = held
            return held.reply
        await self._check(page, ask.url)
        reply = reply_of(await self._download(page, ask))
        if ask.is_static and "no-store" not in reply.headers.get("cache-control", ""):
            self._static[key] = _Cached(reply, time.monotonic() + _CACHE_SECONDS, {page.lease.url})
            size = sum(len(it.reply.body) + 2000 for it in self._static.values())
            while size > _CACHE_SIZE:
                size -= len(self._static.popitem(last=False)[1].reply.body) + 2000
        return reply

    async def _check(self, page: Trip, url: str) -> None:
        crawl = self._crawl
        if rule := crawl.plan.denial(url):
            raise TroubleError(Kind.REFUSED, rule)
        if not crawl.proxies and host_of(url) != host_of(page.lease.url):
            addresses = await crawl.addresses.allowed(host_of(url))
            if not all(may_reach(page.address, address) for address in addresses):
                raise TroubleError(Kind.REFUSED, "a public page may not ask a private address")

    async def _download(self, page: Trip, ask: Ask) -> Response:
        trips, options = self._crawl.trips, self._crawl.options
        while True:
            trip, wait = await trips.borrow(ask.url)
            if trip is None and wait is None:
                raise TroubleError(Kind.UNREACHABLE, "its host is not to be asked for now")
            if trip is None:
                await asyncio.sleep(wait or 0.0)
                continue
            if trip not in trips.open:
                continue
            meta = {
                "download_maxsize": options.max_size,
                "download_timeout": options.timeout,
                "verbatim_url": True,
                "dont_merge_cookies": True,  # the browser has its own
                ON_BEHALF_OF: page.lease.url,
                META_KEY: trip,
            }
            trip.request = (
                Request(trip.lease.url, meta=meta)
                if trip.lease.is_robots
                else Request(
                    ask.url, method=ask.method, headers=ask.headers, body=ask.body, meta=meta
                )
            )
            try:
                await asyncio.sleep(wait or 0.0)
            except asyncio.CancelledError:
                trips.finish(trip, UNTRIED)
                raise
            # Once the request is under way, the host's clock has to hear how it ends.
            result = await asyncio.shield(self._send(trip, trip.request))
            if isinstance(result, Response) and not trip.lease.is_robots:
                return result
            if isinstance(result, TroubleError) and not _is_brief(result):
                raise result

    async def _send(self, trip: Trip, request: Request) -> Response | TroubleError:
        trips, outcome = self._crawl.trips, UNTRIED
        try:
            response = await self._crawler.engine.download_async(request)
            trouble = status_trouble(response.status)
        except Exception as error:
            trouble = trip.trouble or trouble_of(error)
        if trouble is None and trip.lease.is_robots:
            outcome = Outcome(State.DONE, robots=trip.robots or NO_RULES)
        trips.release(trip, trouble)
        trips.finish(trip, outcome)
        return trouble or response


def _is_brief(trouble: TroubleError) -> bool:
    return trouble.kind is Kind.POSTPONED and trouble.retry_after > 0


def reply_of(response: Response) -> Reply:
    headers = {}
    for name, values in response.headers.items():
        key = name.decode("latin-1").lower()
        headers[key] = (b"\n" if key == "set-cookie" else b", ").join(values).decode("latin-1")
    return Reply(response.url, response.status, headers, response.body, redirect_target(response))
