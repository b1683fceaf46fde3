"""The Scrapy add-on that wires a crawl. It leaves the spiders that do not opt in as they are."""

from collections.abc import Mapping
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl.fetch.robots import user_agent

_STOCK = "scrapy.downloadermiddlewares"
_WRAPPED = "focuscrawl.middlewares.stock"
_HANDLER = "focuscrawl.downloader.handler.HttpHandler"

# A user's own order for any of these wins, and None turns one off.
_COMPONENTS = {
    "SPIDER_MIDDLEWARES": {"focuscrawl.middlewares.callbacks.CallbackMiddleware": 60},
    "DOWNLOADER_MIDDLEWARES": {
        "focuscrawl.middlewares.guards.GuardMiddleware": 90,
        "focuscrawl.middlewares.searches.SearchMiddleware": 95,
        "focuscrawl.middlewares.robots.RobotsMiddleware": 110,
        "focuscrawl.middlewares.referrer.ReferrerMiddleware": 410,
        "focuscrawl.middlewares.login.LoginMiddleware": 705,
        "focuscrawl.middlewares.sites.SiteMiddleware": 710,
        "focuscrawl.middlewares.proxy.ProxyMiddleware": 745,
        "focuscrawl.middlewares.dns.DnsMiddleware": 940,
        "focuscrawl.middlewares.politeness.PolitenessMiddleware": 950,
    },
}
_PIPELINES = {
    "focuscrawl.pipelines.relevance.RelevancePipeline": 10,
    "focuscrawl.pipelines.storage.StoragePipeline": 20,
}
# Ours take the places of these. Scrapy's robots.txt middleware would pass the host's clock.
_REPLACED = {
    f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
    f"{_STOCK}.retry.RetryMiddleware": f"{_WRAPPED}.RetryMiddleware",
    f"{_STOCK}.redirect.RedirectMiddleware": f"{_WRAPPED}.RedirectMiddleware",
    f"{_STOCK}.redirect.MetaRefreshMiddleware": f"{_WRAPPED}.MetaRefreshMiddleware",
}
# With no code of the user's in the crawl these have nothing to do, but cost a tenth of its loop.
_IDLE = {
    "DOWNLOADER_MIDDLEWARES": (
        *_REPLACED,
        f"{_STOCK}.offsite.OffsiteMiddleware",
        f"{_STOCK}.downloadtimeout.DownloadTimeoutMiddleware",
    ),
    "SPIDER_MIDDLEWARES": (
        *_COMPONENTS["SPIDER_MIDDLEWARES"],
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware",
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware",
        "scrapy.spidermiddlewares.referer.RefererMiddleware",
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware",
        "scrapy.spidermiddlewares.depth.DepthMiddleware",
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware",
    ),
}
_USERS_OWN = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
_HANDLERS = {"http": _HANDLER, "https": _HANDLER, **dict.fromkeys(("data", "file", "ftp", "s3"))}
_EXPORTERS = {
    "csv": "focuscrawl.addon.exporters.CsvFeed",
    "xml": "focuscrawl.addon.exporters.XmlFeed",
}
# These, the pipelines and the exporters are only for our own spiders and their subclasses.
_DEFAULTS: dict[str, Any] = {
    "CONCURRENT_ITEMS": 1,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml;q=0.9,*/*;q=0.5"},
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_FORMATTER": "focuscrawl.scheduler.logs.BriefLogFormatter",
    "LOGSTATS_INTERVAL": 0,
    # Both listen on a port, and run any code that they are sent.
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}
# The frontier applies the user's delay and concurrency, so Scrapy must not apply them again.
_TAKEN_OVER: dict[str, Any] = {
    "CONCURRENT_REQUESTS": 1_000_000,  # not 0, which scrapy-playwright takes for no page at all
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1_000_000,
    "DOWNLOAD_DELAY": 0,
    # A leased request must never wait for pages in the spider, which may be waiting for its host.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 2**62,
    "SCHEDULER_QUEUE_CLASS": "focuscrawl.scheduler.queue.LeasedQueue",
    "DUPEFILTER_CLASS": "focuscrawl.scheduler.dupefilter.FrontierDupeFilter",
}
_SCHEDULER = "focuscrawl.scheduler.local.FrontierScheduler"
_CLUSTER_SCHEDULER = "focuscrawl.scheduler.cluster.ClusterScheduler"
_FORCED = 100  # the priority of such settings, above that of the command line
_OPT_IN = ("FOCUSCRAWL_OUT", "FOCUSCRAWL_REDIS", "FOCUSCRAWL_NAME")


class Addon:
    """Switches on our scheduler, download handler, middlewares and pipelines."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "focuscrawl.spiders")
        if "+" in str(settings["REDIS_URL"]).partition("://")[0]:
            ours = {"redis_cls": "focuscrawl.addon.redis_client.SpiderClient"}
            _force(settings, "REDIS_PARAMS", ours | settings.getdict("REDIS_PARAMS"))

    def update_settings(self, settings: BaseSettings) -> None:
        crawler = self._crawler
        is_plain = not hasattr(crawler.spider, "feeds_records")  # it is no `TopicSpider`
        if is_plain and not (_is_a_crawl(crawler.spider) and any(map(settings.get, _OPT_IN))):
            raise NotConfigured
        # Imported late, so that `scrapy list` and the like do not load the whole crawler.
        from focuscrawl.addon.cookie_patch import use_bundled_suffix_list
        from focuscrawl.addon.idle_settings import warn_of_idle_settings
        from focuscrawl.scheduler.run import CrawlRun

        if is_plain:
            from focuscrawl.addon.plain import open_for_plain_spider  # it loads Redis's client

            open_for_plain_spider(crawler)
        run = CrawlRun.of(crawler)
        options = run.state.options
        if not is_plain:
            self._set_up_for_pages(settings, options.contact)
        _set_components(settings)
        warn_of_idle_settings(settings, options, follows_links=not is_plain)
        if options.contact and options.contact not in str(settings["USER_AGENT"]):
            _force(settings, "USER_AGENT", f"{settings['USER_AGENT']} (+{options.contact})")
        for name, value in _TAKEN_OVER.items():
            _force(settings, name, value)
        _force(settings, "RETRY_TIMES", options.retries)
        _force(settings, "SCHEDULER", _SCHEDULER if run.redis is None else _CLUSTER_SCHEDULER)
        use_bundled_suffix_list()

    def _set_up_for_pages(self, settings: BaseSettings, contact: str | None) -> None:
        is_bundled = self._crawler.spidercls.__module__.startswith("focuscrawl.")
        if (
            is_bundled
            and len(settings["ADDONS"]) == 1
            and not any(map(settings.getdict, _USERS_OWN))
        ):
            for name, paths in _IDLE.items():
                settings[name].update(dict.fromkeys(paths))
        for path, order in _PIPELINES.items():
            settings.setdefault_in_component_priority_dict(
                "ITEM_PIPELINES", load_object(path), order
            )
        _fill(settings["FEED_EXPORTERS"], _EXPORTERS)
        settings.setdict({**_DEFAULTS, "USER_AGENT": user_agent(contact)}, "addon")
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):  # only to import it takes 50 ms
            settings["EXTENSIONS"]["scrapy.extensions.remote_control.RemoteControl"] = None


def _is_a_crawl(spider: Spider | None) -> bool:
    """`scrapy shell` has no spider yet, and `fetch`, `parse` and `check` replace its `start`."""
    return spider is not None and not spider.start.__module__.startswith("scrapy.commands.")


def _set_components(settings: BaseSettings) -> None:
    name = "DOWNLOADER_MIDDLEWARES"
    in_use = settings.get_component_priority_dict_with_base(name)
    orders = {load_object(path): order for path, order in in_use.items()}
    for stock, ours in _REPLACED.items():
        settings.set_in_component_priority_dict(name, load_object(stock), None)
        if ours and (order := orders.get(load_object(stock))) is not None:
            settings.setdefault_in_component_priority_dict(name, load_object(ours), order)
    for name, components in _COMPONENTS.items():
        for path, order in components.items():
            settings.setdefault_in_component_priority_dict(name, load_object(path), order)
    _fill(settings["DOWNLOAD_HANDLERS"], _HANDLERS)


def _fill(table: BaseSettings, defaults: Mapping[str, str | None]) -> None:
    table.update({key: value for key, value in defaults.items() if key not in table}, "addon")


def _force(settings: BaseSettings, name: str, value: object) -> None:
    settings.set(name, value, _FORCED)
