"""The request queue, with the interface of scrapy-redis's (`SCHEDULER_QUEUE_CLASS`)."""

from scrapy import Request, Spider

from focuscrawl.scheduler.dispatcher import Dispatcher
from focuscrawl.scheduler.run import CrawlRun


class LeasedQueue:
    """Pushes requests into the frontier, and pops them under a lease.

    A popped request stays in the frontier until Scrapy is done with it, so a kill loses none.
    """

    def __init__(
        self, server: object, spider: Spider, key: str = "", serializer: object = None
    ) -> None:
        """The frontier has keys of its own, and stores requests as JSON."""
        self._run = CrawlRun.of(spider.crawler)
        self._stats = spider.crawler.stats
        self._medium = "disk" if server is None else "redis"
        self.dispatcher = Dispatcher(spider.crawler, self._run)

    def __len__(self) -> int:
        return self._run.queued

    def push(self, request: Request) -> None:
        if self.dispatcher.requests.add(request):
            self._count("enqueued")

    def pop(self, timeout: float = 0) -> Request | None:
        """This never blocks: a new lease wakes the engine."""
        if request := self.dispatcher.next_request():
            self._count("dequeued")
        return request

    def _count(self, event: str) -> None:
        self._stats.inc_value(f"scheduler/{event}")
        self._stats.inc_value(f"scheduler/{event}/{self._medium}")
