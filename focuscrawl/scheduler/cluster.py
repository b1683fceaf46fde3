"""The scheduler of a cluster's nodes: scrapy-redis's, extended where leases need it."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy_redis.scheduler import Scheduler
from twisted.internet.defer import Deferred

from focuscrawl.scheduler.queue import LeasedQueue
from focuscrawl.scheduler.run import CrawlRun


class ClusterScheduler(Scheduler):  # type: ignore[misc]
    """Runs with the queue and the duplicate filter that the add-on names in its settings."""

    queue: LeasedQueue

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Use the run's client, which knows Sentinel. No node may flush the cluster's queue."""
        return cls(
            CrawlRun.of(crawler).redis,
            persist=True,
            queue_cls=crawler.settings["SCHEDULER_QUEUE_CLASS"],
            dupefilter_cls=crawler.settings["DUPEFILTER_CLASS"],
        )

    def enqueue_request(self, request: Request) -> bool:
        """A leased request is in the queue already, and so is the retry of one."""
        return self.queue.dispatcher.takes(request) or bool(super().enqueue_request(request))

    def has_pending_requests(self) -> bool:
        """An empty queue is no end while any node holds a lease."""
        return self.queue.dispatcher.is_pending

    def close(self, reason: str) -> Deferred[None]:
        super().close(reason)
        return deferred_from_coro(self.queue.dispatcher.close(reason))
