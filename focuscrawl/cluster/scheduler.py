"""The scheduler of a cluster's nodes."""

from scrapy.crawler import Crawler
from scrapy_redis.scheduler import Scheduler

from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.scheduler import FrontierScheduler


class ClusterScheduler(FrontierScheduler, Scheduler):  # type: ignore[misc]
    """scrapy-redis's scheduler, with leases in the place of its destructive, pickled queue.

    Components that are written for scrapy-redis find the connection in `server`, as usual.
    """

    def __init__(self, crawler: Crawler) -> None:
        Scheduler.__init__(self, Crawl.of(crawler).redis, persist=True)
        FrontierScheduler.__init__(self, crawler)
        self.stats = crawler.stats

    def __len__(self) -> int:
        return self._crawl.queued

    def flush(self) -> None:
        """Do nothing: the queue is the whole cluster's, and no worker may empty it."""
