"""From a spider's arguments and settings to a crawl that is ready to start."""

from scrapy.crawler import Crawler

from focuscrawl.config.given import Given
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.net.proxies import configured_proxies
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.interrupts import Interrupts
from focuscrawl.runtime.local import LocalDesk
from focuscrawl.runtime.scrapy_options import check_components, options_in_settings
from focuscrawl.store.folder import Folder


def open_crawl(crawler: Crawler, given: Given) -> Crawl:
    if not given.get("out"):
        raise CrawlError("name the crawl folder: --out DIR, or -a out=DIR for scrapy")
    proxies = configured_proxies()
    check_components(crawler.settings)
    defaults, overrides = options_in_settings(crawler.settings)
    interrupts = Interrupts()
    folder = Folder(given["out"])
    desk = LocalDesk(Ledger(folder, {**overrides, **given}, defaults))
    return Crawl(crawler, desk, proxies, interrupts, folder.log)
