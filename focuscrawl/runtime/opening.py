"""From a spider's arguments and settings to a crawl that is ready to start."""

from scrapy.crawler import Crawler

from focuscrawl.config.given import Given
from focuscrawl.config.options import flag
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.net.proxies import configured_proxies
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.interrupts import Interrupts
from focuscrawl.runtime.local import LocalDesk
from focuscrawl.runtime.scrapy_options import check_components, options_in_settings
from focuscrawl.store.folder import Folder


def open_crawl(crawler: Crawler, given: Given) -> Crawl:
    """A folder makes a crawl on one machine; Redis makes a worker; both make a control node."""
    settings = crawler.settings
    has_redis = given.get("redis") or (
        "redis" not in given and (settings["REDIS_URL"] or settings["REDIS_HOST"])
    )
    if not given.get("out") and not has_redis:
        raise CrawlError("name the crawl folder: --out DIR, or -a out=DIR for scrapy")
    if "workers" in given and not has_redis:
        raise CrawlError(f"{flag('workers')} needs --redis; on one machine, use --processes")
    proxies = configured_proxies()
    check_components(settings)
    defaults, overrides = options_in_settings(settings)
    interrupts = Interrupts()
    if not has_redis:
        folder = Folder(given["out"])
        desk = LocalDesk(Ledger(folder, overrides | given, defaults))
        return Crawl(crawler, desk, proxies, interrupts, folder.log)

    from focuscrawl.cluster.opening import open_control, open_worker

    if given.get("out"):
        spider = crawler.spidercls.name
        control = open_control(settings, spider, overrides | given, defaults, interrupts.happened)
        return Crawl(
            crawler, control, proxies, interrupts, Folder(given["out"]).log, control.client
        )
    worker = open_worker(settings, given, interrupts.happened)
    if worker is None:
        raise SystemExit(0)
    return Crawl(crawler, worker, proxies, interrupts, None, worker.client)
