"""The scheduler of a crawl on one machine, which needs no Redis."""

from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from focuscrawl.scheduler.queue import LeasedQueue


class FrontierScheduler(BaseScheduler):
    """Joins the duplicate filter and the leased queue, as scrapy-redis's scheduler does."""

    def __init__(self, crawler: Crawler) -> None:
        self.df = build_from_crawler(load_object(crawler.settings["DUPEFILTER_CLASS"]), crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self.spider = spider
        self.queue: LeasedQueue = load_object(spider.settings["SCHEDULER_QUEUE_CLASS"])(
            None, spider
        )

    def __len__(self) -> int:
        return len(self.queue)

    def enqueue_request(self, request: Request) -> bool:
        if self.queue.dispatcher.takes(request):
            return True
        if not request.dont_filter and self.df.request_seen(request):
            self.df.log(request, self.spider)
            return False
        self.queue.push(request)
        return True

    def next_request(self) -> Request | None:
        return self.queue.pop()

    def has_pending_requests(self) -> bool:
        return self.queue.dispatcher.is_pending

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self.queue.dispatcher.close(reason))
