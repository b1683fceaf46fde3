"""Warns of each Scrapy setting that the user has changed, and that this crawl does not obey."""

import logging
from collections.abc import Iterator
from fnmatch import fnmatchcase

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from focuscrawl.config.options import Options, flag
from focuscrawl.downloader.handler import HttpHandler

logger = logging.getLogger(__name__)

_ORDER = "Request.priority and FOCUSCRAWL_STRATEGY set the order"
_DNS = "the crawl has a DNS cache of its own, and FOCUSCRAWL_NETWORKS limits the addresses"

# Each table gives, by a pattern of names, what to use instead.
ALWAYS = {
    "JOBDIR": "the crawl folder (FOCUSCRAWL_OUT) holds the queue, and a run on it resumes",
    "SCHEDULER": "the frontier schedules, on one machine or with REDIS_URL on many",
    "SCHEDULER_*QUEUE*": _ORDER,
    "SCHEDULER_DEBUG": "a request that cannot be stored is always reported",
    "SCHEDULER_FLUSH_ON_START": "to start afresh, name a new folder in FOCUSCRAWL_OUT",
    "SCHEDULER_SERIALIZER": "requests are stored in a form of our own, with no pickle",
    "DUPEFILTER_CLASS": "use dont_filter, FOCUSCRAWL_DENY or FOCUSCRAWL_DEDUP",
    "DUPEFILTER_DEBUG": "`focuscrawl why` tells what became of a URL",
    "CONCURRENT_REQUESTS_PER_IP": "use FOCUSCRAWL_PER_ADDRESS",
    "DOWNLOAD_DELAY_JITTER": "DOWNLOAD_DELAY is kept as the least gap",
    "ROBOTSTXT_PARSER": "robots.txt is read by RFC 9309, for the name in ROBOTSTXT_USER_AGENT",
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": "CONCURRENT_REQUESTS and DOWNLOAD_MAXSIZE bound the memory",
}
WITH_OUR_HANDLER = {
    "DNS*": _DNS,
    "TWISTED_DNS_RESOLVER": _DNS,
    "DOWNLOAD_WARNSIZE": "DOWNLOAD_MAXSIZE refuses large answers",
    "DOWNLOADER_CLIENTCONTEXTFACTORY": "use FOCUSCRAWL_INSECURE, FOCUSCRAWL_OLD_TLS or "
    "DOWNLOADER_CLIENT_TLS_CIPHERS",
    "DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING": "crawl.log says why a handshake failed",
    "FTP_*": "only http and https are fetched; a feed's FTP login goes in its URI",
    "HTTP2_*": "for HTTP/2, name a handler in DOWNLOAD_HANDLERS",
    "HTTPX_*": "for HTTP/2, name a handler in DOWNLOAD_HANDLERS",
}
# These hold for the requests that a spider makes, but not for the links that the crawl follows.
FOR_OUR_LINKS = {
    "DEPTH_PRIORITY": "FOCUSCRAWL_STRATEGY sets their order",
    "DEPTH_STATS_VERBOSE": "an export has each page's depth",
    "HTTPERROR_*": "an error is never a page, and `focuscrawl why` shows its status",
    "METAREFRESH_*": "a page that only forwards is taken for a redirect",
    "REDIRECT_MAX_TIMES": "ten in a row are followed, or none without REDIRECT_ENABLED",
    "REDIRECT_PRIORITY_ADJUST": "a redirect's target keeps the link's priority",
    "REFERRER_POLICIES": "REFERRER_POLICY sets one for all pages",
    "REQUEST_FINGERPRINTER_CLASS": "they are known by their URLs, and FOCUSCRAWL_DENY skips some",
    "RETRY_EXCEPTIONS": "any failed download is retried, RETRY_TIMES times",
    "RETRY_GIVE_UP_LOG_LEVEL": "crawl.log has each failure",
    "RETRY_PRIORITY_ADJUST": "a retry keeps its priority",
    "URLLENGTH_LIMIT": "use FOCUSCRAWL_DENY",
}
_OUR_HANDLERS_OPTIONS = ("bandwidth", "insecure", "old_tls")
# A project that comes from scrapy-redis gets what these ask for.
_MET = ("scrapy_redis.scheduler.", "scrapy_redis.dupefilter.", "scrapy_redis.queue.PriorityQueue")


def warn_of_idle_settings(settings: BaseSettings, options: Options, follows_links: bool) -> None:
    for warning in idle_settings(settings, options, follows_links):
        logger.warning("%s", warning)


def idle_settings(settings: BaseSettings, options: Options, follows_links: bool) -> Iterator[str]:
    """`follows_links` is true of our own spiders, and false of a plain one."""
    handlers = settings.getdict("DOWNLOAD_HANDLERS")
    foreign = [it for it in ("http", "https") if handlers.get(it) and not _is_ours(handlers[it])]
    tables = [(ALWAYS, "")]
    tables += [(WITH_OUR_HANDLER, "")] * (not foreign)
    tables += [(FOR_OUR_LINKS, " on the links that the crawl follows")] * follows_links
    for name in sorted(filter(lambda name: _is_changed(settings, name), map(str, settings))):
        for table, where in tables:
            if instead := next((table[it] for it in table if fnmatchcase(name, it)), None):
                yield f"{name} has no effect{where}: {instead}"
    if not foreign:
        return
    handler = f"your download handler for {' and '.join(foreign)}"
    for name in _OUR_HANDLERS_OPTIONS:
        if getattr(options, name):
            yield f"{flag(name)} has no effect on {handler}"
    if options.proxy:
        yield f"--proxy only sets meta['proxy'], which {handler} may ignore, as a browser does"


def _is_ours(handler: object) -> bool:
    with_path = isinstance(handler, str) and handler.startswith("focuscrawl.")
    return with_path or (isinstance(handler, type) and issubclass(handler, HttpHandler))


def _is_changed(settings: BaseSettings, name: str) -> bool:
    if (settings.getpriority(name) or 0) <= SETTINGS_PRIORITIES["addon"]:
        return False
    value, default = settings[name], vars(default_settings).get(name)
    if isinstance(value, type):
        value = f"{value.__module__}.{value.__name__}"
    if str(value).startswith((*_MET, "focuscrawl.")):
        return False
    is_no_jitter = name == "DOWNLOAD_DELAY_JITTER" and not _plain(value)
    return _plain(value) != _plain(default) and not is_no_jitter


def _plain(value: object) -> str:
    """Spell a value so that `-s NAME=False` equals the project's False, 0 or None."""
    text = str(value if value else "").lower()
    return {"0": "", "0.0": "", "false": "", "none": "", "true": "1"}.get(text, text)
