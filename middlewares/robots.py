"""Reads robots.txt, and refuses what it forbids.

The frontier leases an origin's robots.txt before any of its pages, on the host's clock like any
other request, and hands the rules back with each lease.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from focuscrawl.frontier.contract import Robots
from focuscrawl.net import robots
from focuscrawl.net.trouble import status_trouble
from focuscrawl.runtime.answers import redirect_target
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.handler import CUT_AT
from focuscrawl.runtime.trips import trip_of

_LARGEST_UNPACKED = 32 * 2**20
_TIMEOUT = 20.0


class RobotsMiddleware:
    def __init__(self, agent: str, stats: StatsCollector) -> None:
        self._agent = agent
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler).agent, crawler.stats)

    def process_request(self, request: Request) -> None:
        trip = trip_of(request)
        if trip is None:
            return
        if trip.lease.is_robots:
            self._stats.inc_value("robotstxt/request_count")
            request.meta[CUT_AT] = robots.MAX_SIZE
            request.meta["download_maxsize"] = _LARGEST_UNPACKED
            request.meta["download_timeout"] = min(request.meta["download_timeout"], _TIMEOUT)
        elif not robots.allows(trip.lease.rules, request.url, self._agent):
            self._stats.inc_value("robotstxt/forbidden")
            raise IgnoreRequest("disallowed by robots.txt")

    def process_response(self, request: Request, response: Response) -> Response:
        trip = trip_of(request)
        # While the server is in trouble, its rules stay unknown and nothing is fetched from it.
        if trip is None or not trip.lease.is_robots or status_trouble(response.status):
            return response
        target = redirect_target(response)
        if target is not None and trip.lease.redirects < robots.MAX_REDIRECTS:
            trip.robots = Robots(moved_to=target)
        elif 200 <= response.status < 300:
            trip.robots = robots.read_rules(response.body, self._agent)
            trip.sitemaps = robots.sitemaps_in(response.body, request.url)
        else:
            trip.robots = robots.NO_RULES
        return response
