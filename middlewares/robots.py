"""Reads robots.txt, and refuses what it forbids.

The frontier leases an origin's robots.txt before any of its pages, on the host's clock like any
other request, and hands the rules back with each lease.
"""

import html
import re
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from focuscrawl.core.frontier import Lease, Outcome, Robots, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.downloader.handler import CUT_AT
from focuscrawl.extract.decoding import decode
from focuscrawl.fetch import robots
from focuscrawl.fetch.errors import status_error
from focuscrawl.items.headers import redirect_target
from focuscrawl.items.outlinks import links_of_robots
from focuscrawl.scheduler.fetches import PASSES_ROBOTS, Fetches, fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState

MAX_SIZE = 512 * 1024  # RFC 9309 asks for at least 500 KiB
_LARGEST_UNPACKED = 32 * 2**20
_TIMEOUT = 20.0
_AS_A_BROWSER_SHOWS_IT = re.compile(rb"(?:<[^>]*+>\s*+)*?<pre\b[^>]*+>([^<]*+)</pre>")
_BROKEN_BOM = re.compile(rb"\A\xef\xbb?(?=[\0-\x7f])")


class RobotsMiddleware:
    """Gives each fetch of a robots.txt its outcome, and checks other requests against the rules."""

    def __init__(
        self, state: CrawlState, fetches: Fetches, agent: str, stats: StatsCollector
    ) -> None:
        self._state = state
        self._fetches = fetches
        self._agent = agent
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = CrawlRun.of(crawler)
        return cls(run.state, run.fetches, run.agent, crawler.stats)

    def process_request(self, request: Request) -> None:
        fetch = fetch_of(request)
        if fetch is None:
            return
        if fetch.lease.is_robots:
            self._stats.inc_value("robotstxt/request_count")
            request.meta[CUT_AT] = MAX_SIZE
            request.meta["download_maxsize"] = _LARGEST_UNPACKED
            request.meta["download_timeout"] = min(request.meta["download_timeout"], _TIMEOUT)
        elif PASSES_ROBOTS in request.meta:
            return
        elif not robots.allows(fetch.lease.rules, request.url, self._agent):
            self._stats.inc_value("robotstxt/forbidden")
            raise IgnoreRequest(Reason(Code.DISALLOWED))

    def process_response(self, request: Request, response: Response) -> Response:
        """After a 4xx the fetch keeps its first outcome, no rules. A 5xx fails it, as any other."""
        fetch = fetch_of(request)
        if fetch is None or not fetch.lease.is_robots:
            return response
        lease, target = fetch.lease, redirect_target(response)
        if target is not None and lease.redirects < robots.MAX_REDIRECTS:
            fetch.outcome = Outcome(State.DONE, robots=Robots(moved_to=target))
        elif 200 <= response.status < 300:
            fetch.outcome = self._read(lease, response)
        if lease.is_subresource:  # the browser's fetcher ends it
            return response
        if error := status_error(response.status):
            self._fetches.fail(fetch, error)
        elif fetch.outcome:
            self._fetches.finish(fetch, fetch.outcome)
        fetch.outcome = None  # or the rules would stay in memory until the next collection
        raise IgnoreRequest("a robots.txt is not for the spider")

    def _read(self, lease: Lease, response: Response) -> Outcome:
        text = robots_text(response.body)
        # A host that only serves a browser's subresources is not crawled.
        sitemaps = () if lease.is_subresource else robots.sitemaps_in(text, response.url)
        links = links_of_robots(lease, sitemaps, self._state.config)
        return Outcome(State.DONE, links=links, robots=robots.read_rules(text, self._agent))


def robots_text(body: bytes) -> str:
    """Decode a robots.txt. The RFC says UTF-8, but UTF-16 and GBK occur."""
    if shown := _AS_A_BROWSER_SHOWS_IT.match(body):
        body = html.unescape(shown[1].decode(errors="replace")).encode()
    if len(body) >= MAX_SIZE:  # half a line could allow or forbid too much
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    return decode(_BROKEN_BOM.sub(b"", body), "text/plain; charset=utf-8")[0]
