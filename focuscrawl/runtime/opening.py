"""From a spider's arguments and settings to a crawl that is ready to start."""

from contextlib import suppress
from dataclasses import replace

from scrapy.crawler import Crawler

from focuscrawl.config.given import Given
from focuscrawl.config.options import Options, flag
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.net.proxies import configured_proxies
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.interrupts import Interrupts
from focuscrawl.runtime.local import LocalDesk
from focuscrawl.runtime.readiness import check_readiness
from focuscrawl.runtime.scrapy_options import check_components, options_in_settings
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import saved_options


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
    if given.get("out"):
        _check_folder(crawler, Folder(given["out"]), given, fetches=given.get("workers") != 0)
    interrupts = Interrupts()
    if not has_redis:
        folder = Folder(given["out"])
        desk = LocalDesk(Ledger(folder, overrides | given, defaults))
        return Crawl(crawler, desk, proxies, interrupts, folder)

    from focuscrawl.cluster.opening import open_control, open_worker

    if given.get("out"):
        spider = crawler.spidercls.name
        control = open_control(settings, spider, overrides | given, defaults, interrupts.happened)
        return Crawl(crawler, control, proxies, interrupts, Folder(given["out"]), control.client)
    worker = open_worker(settings, given, interrupts.happened)
    if worker is None:
        raise SystemExit(0)
    check_readiness(replace(worker.plan.options, semantic=None))  # the judges come ready made
    return Crawl(crawler, worker, proxies, interrupts, None, worker.client)


def _check_folder(crawler: Crawler, folder: Folder, given: Given, fetches: bool) -> None:
    """This comes before the folder is opened, so that a refused option is not saved."""
    options = Options()
    # If there is none, the ledger makes it or says what is wrong.
    with suppress(CrawlError, OSError), folder.reading() as db:
        options = saved_options(db)
    options = replace(options, **given)
    if (
        getattr(crawler.spidercls, "feeds_records", False)
        and not options.site
        and options.geo == "no"
    ):
        raise CrawlError(f"{crawler.spidercls.name} needs a site file: -a site=NAME|FILE")
    if fetches:
        check_readiness(options)
