"""Tells a user's errbacks of the requests that wait for an origin which the crawl has set aside."""

import logging
import time
from collections import Counter

from scrapy import exceptions, signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.host_reports import requests_set_aside
from focuscrawl.scheduler.stored_requests import load_request
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.view import viewing

logger = logging.getLogger(__name__)

_BATCH = 1000
_ERRORS = {
    Code.DNS: exceptions.CannotResolveHostError,
    Code.DNS_TIMEOUT: exceptions.CannotResolveHostError,
    Code.NO_SUCH_HOST: exceptions.CannotResolveHostError,
    Code.CANNOT_CONNECT: exceptions.DownloadConnectionRefusedError,
    Code.CONNECTION_REFUSED: exceptions.DownloadConnectionRefusedError,
    Code.CONNECT_TIMEOUT: exceptions.DownloadTimeoutError,
    Code.TIMED_OUT: exceptions.DownloadTimeoutError,
}


class SetAsideErrbacks:
    """Calls them once the spider is idle. The requests stay queued, for a later run."""

    def __init__(self, crawler: Crawler, folder: Folder) -> None:
        self._crawler, self._folder = crawler, folder
        self._last_ids: Counter[int] = Counter()  # by shard
        crawler.signals.connect(self._call, signals.spider_idle)

    def _call(self) -> None:
        assert self._crawler.spider is not None
        with viewing(self._folder) as crawl:
            found = [
                (shard, *row)
                for shard, db in enumerate(crawl.dbs)
                for row in requests_set_aside(db, time.time(), self._last_ids[shard], _BATCH)
            ]
        for shard, url_id, stored, problem in found:
            self._last_ids[shard] = url_id
            try:
                request = load_request(stored, self._crawler.spider)
            except CrawlError as error:
                logger.error("%s", error)
                continue
            # A link of the crawl's own, which a middleware has changed, has our errback.
            if request.errback and not request.errback.__module__.startswith("focuscrawl."):
                failure = Failure(_error_for(problem))  # type: ignore[no-untyped-call]
                self._crawler.engine.scraper.enqueue_scrape(failure, request)
        if found:
            raise exceptions.DontCloseSpider


def _error_for(problem: Reason) -> Exception:
    """Return what Scrapy would have raised for the request itself."""
    cause = Reason.of(problem.params[0]) if problem.code is Code.IN_ROBOTS else problem
    return _ERRORS.get(cause.code, exceptions.DownloadFailedError)(str(problem))
