"""Opens the run of a *plain* spider: any `scrapy.Spider` that is no `TopicSpider`.

Its callbacks and pipelines are its own. We give it the frontier, and store no pages.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy_redis.spiders import RedisMixin

from focuscrawl.addon.cluster import open_control, open_worker, reach_redis, refuse_shared_options
from focuscrawl.addon.opening import check_spider, open_local, reported
from focuscrawl.addon.options import PREFIX, Wanted, wanted_by
from focuscrawl.addon.reruns import keep_earlier_feeds
from focuscrawl.core.frontier import Candidate
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.combined import CombinedBackend
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.node.cluster.joining import unfinished_crawl
from focuscrawl.node.cluster.publisher import NameTakenError
from focuscrawl.node.cluster.worker import WorkerBackend
from focuscrawl.scheduler import logs
from focuscrawl.scheduler.interrupts import Interrupts
from focuscrawl.scheduler.requests import Requests
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.storage.folder import FolderInUseError

logger = logging.getLogger(__name__)

# The options of the frontier and the downloader. The others are about pages.
_APPLY = """out seeds scope allow deny strategy max_pages max_depth max_time delay per_host
    per_address concurrency robots contact networks insecure max_size bandwidth timeout retries
    patience strict dedup bloom_capacity bloom_error redis name lease backlog"""
_NO_PAGES = {"index": False, "processes": 0, "sitemaps": "ignore", "traps": "off"}


def open_for_plain_spider(crawler: Crawler) -> CrawlRun:
    with reported(crawler):
        wanted = _wanted(crawler)
        is_new = wanted.folder is not None and not wanted.folder.has_crawl
        run = _open(crawler, wanted, Interrupts())
    if not (is_new and run.has_folder):
        crawler.signals.connect(keep_earlier_feeds, signals.engine_started)
    if run.round:
        advice = "the links that it followed are skipped; to start afresh, name a new folder"
        logger.warning("%s has a finished crawl, so %s in %sOUT", wanted.folder, advice, PREFIX)
    return run


def _open(crawler: Crawler, wanted: Wanted, interrupts: Interrupts) -> CrawlRun:
    if not wanted.has_redis:
        if wanted.folder is None:
            raise CrawlError(f"name the crawl folder in the setting {PREFIX}OUT")
        return open_local(crawler, wanted, interrupts, needs_seed=False)
    _take_over_start_urls(crawler)
    if wanted.folder is None:
        refuse_shared_options(crawler.settings, {})
    elif control := _control_if_first(crawler, wanted, interrupts):
        backend = CombinedBackend(control, WorkerBackend(control.client, control.name, {}))
        run = CrawlRun(crawler, backend, interrupts, wanted.folder, control.client)
        control.waits_for_seed = False
        if isinstance(crawler.spider, RedisMixin):
            control.idle_patience = crawler.spider.max_idle_time
            control.waits_for_seed = not control.idle_patience
            control.read_pushed = partial(_read_pushed, crawler.spider, Requests(crawler, run))
        return run
    worker = open_worker(crawler.settings, wanted, interrupts.happened)
    return CrawlRun(crawler, worker, interrupts, None, worker.client)


def _wanted(crawler: Crawler) -> Wanted:
    """Limits that the settings leave open are Scrapy's own, but the politeness is ours."""
    settings, spider = crawler.settings, crawler.spider
    assert spider is not None
    overrides, implied, has_redis, _ = wanted_by(crawler, {})
    if overrides.pop("shards", 1) > 1:
        raise CrawlError(f"{PREFIX}SHARDS: only a TopicSpider's crawl can be sharded")
    if idle := [name for name in overrides if name not in _APPLY.split()]:
        names = ", ".join(PREFIX + name.upper() for name in idle)
        logger.warning("%s: only for a TopicSpider, so not applied to %s", names, spider.name)
    overrides = {name: value for name, value in overrides.items() if name not in idle}
    stock = {
        "max_size": settings.getint("DOWNLOAD_MAXSIZE") or 2**62,
        "timeout": settings.getfloat("DOWNLOAD_TIMEOUT"),
        "retries": settings.getint("RETRY_TIMES"),
    }
    has_redis = has_redis or isinstance(spider, RedisMixin)
    named = {"name": spider.name} if has_redis else {}
    return Wanted(named | overrides, _NO_PAGES | stock | implied, has_redis, spider.name)


def _control_if_first(
    crawler: Crawler, wanted: Wanted, interrupts: Interrupts
) -> ControlBackend | None:
    """Every node may have the same settings. The first to start keeps the folder."""
    folder, name = wanted.folder, wanted.overrides["name"]
    assert folder is not None and crawler.spider is not None
    check_spider(folder, wanted.plain_spider)
    client = reach_redis(crawler.settings, wanted, interrupts.happened)
    with suppress(FolderInUseError, NameTakenError), connection.explained():
        if folder.has_crawl or not unfinished_crawl(client, name):
            return open_control(crawler.settings, crawler.spider, wanted, client)
    logs.say(f"Joining {name} as a worker, since another process began it.", crawler, None)
    return None


def _take_over_start_urls(crawler: Crawler) -> None:
    """scrapy-redis pops an entry before it queues the request, and then waits for ever.

    The control node reads the key in its place, and removes only what it has committed.
    """
    spider = crawler.spider
    if isinstance(spider, RedisMixin):
        spider.fetch_data = lambda key, count: []
        if type(spider).spider_idle is RedisMixin.spider_idle:
            crawler.signals.disconnect(spider.spider_idle, signals.spider_idle)


def _read_pushed(spider: RedisMixin, requests: Requests, entry: bytes) -> Sequence[Candidate]:
    try:
        made: Request | Iterable[Request] | None = spider.make_request_from_data(entry)
        return requests.seeds([made] if isinstance(made, Request) else made or ())
    except Exception as error:  # the spider's own code, on anybody's entry
        logger.error("%s: skipped the entry %.200r: %r", spider.redis_key, entry, error)
        return ()
