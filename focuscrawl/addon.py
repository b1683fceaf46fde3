"""The Scrapy add-on that wires a crawl. It leaves a project's other spiders as they are."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl.net.robots import user_agent

_STOCK = "scrapy.downloadermiddlewares"
_HANDLER = "focuscrawl.runtime.handler.HttpHandler"

# A user's own order for any of these wins, and None turns one off.
_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {
        "focuscrawl.middlewares.guards.GuardMiddleware": 90,
        "focuscrawl.middlewares.robots.RobotsMiddleware": 110,
        "focuscrawl.middlewares.sites.SiteMiddleware": 710,
        "focuscrawl.middlewares.proxy.ProxyMiddleware": 745,
        "focuscrawl.middlewares.dns.DnsMiddleware": 940,
        "focuscrawl.middlewares.politeness.PolitenessMiddleware": 950,
    },
    "ITEM_PIPELINES": {
        "focuscrawl.pipelines.relevance.RelevancePipeline": 10,
        "focuscrawl.pipelines.storage.StoragePipeline": 20,
    },
}
# Each of these sends requests of its own, past the host's clock. The frontier does their work.
_REPLACED = (
    f"{_STOCK}.robotstxt.RobotsTxtMiddleware",
    f"{_STOCK}.retry.RetryMiddleware",
    f"{_STOCK}.redirect.RedirectMiddleware",
    f"{_STOCK}.redirect.MetaRefreshMiddleware",
)
# With no code of the user's in the crawl these have nothing to do, but cost a tenth of its loop.
_IDLE = {
    "DOWNLOADER_MIDDLEWARES": (
        f"{_STOCK}.offsite.OffsiteMiddleware",
        f"{_STOCK}.downloadtimeout.DownloadTimeoutMiddleware",
    ),
    "SPIDER_MIDDLEWARES": (
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware",
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware",
        "scrapy.spidermiddlewares.referer.RefererMiddleware",
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware",
        "scrapy.spidermiddlewares.depth.DepthMiddleware",
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware",
    ),
}
_USERS_OWN = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
_TABLES: dict[str, dict[str, str | None]] = {
    "DOWNLOAD_HANDLERS": {
        "http": _HANDLER,
        "https": _HANDLER,
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "FEED_EXPORTERS": {
        "csv": "focuscrawl.runtime.feeds.CsvFeed",
        "xml": "focuscrawl.runtime.feeds.XmlFeed",
    },
}
_DEFAULTS: dict[str, Any] = {
    "CONCURRENT_ITEMS": 1,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml;q=0.9,*/*;q=0.5"},
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_FORMATTER": "focuscrawl.runtime.messages.BriefLogFormatter",
    "LOGSTATS_INTERVAL": 0,
    # Both listen on a port, and run any code that they are sent.
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
}
# The frontier applies the user's delay and concurrency, so Scrapy must not apply them again.
_TAKEN_OVER: dict[str, Any] = {
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1_000_000,
    "DOWNLOAD_DELAY": 0,
    # A leased request must never wait for pages in the spider, which may be waiting for its host.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 2**62,
}
_SCHEDULER = "focuscrawl.runtime.scheduler.FrontierScheduler"
_CLUSTER_SCHEDULER = "focuscrawl.cluster.scheduler.ClusterScheduler"


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "focuscrawl.spiders")

    def update_settings(self, settings: BaseSettings) -> None:
        from focuscrawl.runtime.crawl import Crawl

        crawl = Crawl.of(self._crawler)
        options = crawl.options
        is_ours = self._crawler.spidercls.__module__.startswith("focuscrawl.")
        if is_ours and len(settings["ADDONS"]) == 1 and not any(map(settings.getdict, _USERS_OWN)):
            for name, paths in _IDLE.items():
                settings[name].update(dict.fromkeys(paths))
        for name, components in _COMPONENTS.items():
            for path, order in components.items():
                settings.setdefault_in_component_priority_dict(name, load_object(path), order)
        for path in _REPLACED:
            settings.set_in_component_priority_dict(
                "DOWNLOADER_MIDDLEWARES", load_object(path), None
            )
        for name, table in _TABLES.items():
            for key, value in table.items():
                if key not in settings[name]:
                    settings[name].set(key, value, "addon")
        settings.setdict({**_DEFAULTS, "USER_AGENT": user_agent(options.contact)}, "addon")
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):  # only to import it takes 50 ms
            settings["EXTENSIONS"]["scrapy.extensions.remote_control.RemoteControl"] = None
        if options.contact and options.contact not in str(settings["USER_AGENT"]):
            _force(settings, "USER_AGENT", f"{settings['USER_AGENT']} (+{options.contact})")
        for name, value in _TAKEN_OVER.items():
            _force(settings, name, value)
        _force(settings, "SCHEDULER", _SCHEDULER if crawl.redis is None else _CLUSTER_SCHEDULER)
        _keep_cookies_offline()


def _force(settings: BaseSettings, name: str, value: object) -> None:
    settings.set(name, value, settings.getpriority(name) or 0)


def _keep_cookies_offline() -> None:
    """Scrapy's cookie middleware would download the public suffix list; use the bundled one."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(
        cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True
    )
