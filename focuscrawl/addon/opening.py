"""Opens a run from a spider's arguments and settings, with the backend that they ask for."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from scrapy.crawler import Crawler

from focuscrawl.addon.options import Wanted, wanted_by
from focuscrawl.config.options import Options, flag
from focuscrawl.config.overrides import Overrides, from_json
from focuscrawl.errors import CrawlError
from focuscrawl.node.opening import open_backend
from focuscrawl.node.prerequisites import check_prerequisites
from focuscrawl.node.writer_process import WriterProcess, is_worth_a_process
from focuscrawl.query.notify.receivers import receivers_in
from focuscrawl.scheduler import logs
from focuscrawl.scheduler.interrupts import Interrupts
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import check_whole


@contextmanager
def reported(crawler: Crawler) -> Iterator[None]:
    """Show a failure to open as one line, where Scrapy would print a traceback."""
    try:
        yield
    except (CrawlError, SystemExit) as error:  # the latter from a worker with nothing to join
        if isinstance(error, CrawlError):
            logs.say_error(error, crawler)
        logs.hide_traceback(error)
        raise


def open_crawl(crawler: Crawler, arguments: Overrides, needs_seed: bool) -> CrawlRun:
    """A folder makes a crawl on one machine; Redis makes a worker; both make a control node."""
    wanted = wanted_by(crawler, arguments)
    folder = wanted.folder
    if not folder and not wanted.has_redis:
        raise CrawlError("name the crawl folder: --out DIR, or -a out=DIR for scrapy")
    if "workers" in wanted.overrides and not wanted.has_redis:
        raise CrawlError(f"{flag('workers')} needs --redis; on one machine, use --processes")
    if folder:
        _check_options(crawler, folder, wanted.overrides)
    interrupts = Interrupts()
    if folder and not wanted.has_redis:
        return open_local(crawler, wanted, interrupts, needs_seed)

    # Imported late, so that a crawl on one machine starts without Redis's client.
    from focuscrawl.addon.cluster import (
        open_control,
        open_worker,
        reach_redis,
        refuse_shared_options,
    )

    if folder:
        check_spider(folder, None)
        client = reach_redis(crawler.settings, wanted, interrupts.happened)
        control = open_control(crawler.settings, crawler.spidercls, wanted, client)
        return _telling(CrawlRun(crawler, control, interrupts, folder, client), wanted)
    refuse_shared_options(crawler.settings, arguments)
    backend = open_worker(crawler.settings, wanted, interrupts.happened)
    # A worker gets its classifiers ready made, so it needs no semantic model.
    check_prerequisites(replace(backend.config.options, semantic=None))
    return CrawlRun(crawler, backend, interrupts, None, backend.client)


def open_local(
    crawler: Crawler, wanted: Wanted, interrupts: Interrupts, needs_seed: bool
) -> CrawlRun:
    folder = wanted.folder
    assert folder is not None
    check_spider(folder, wanted.plain_spider)
    terms = (wanted.overrides, wanted.defaults, needs_seed, wanted.plain_spider)
    opening = partial(open_backend, folder, *terms)
    options = _options_of(folder, wanted.overrides, wanted.defaults)
    backend = WriterProcess(opening) if is_worth_a_process(options) else opening()
    return _telling(CrawlRun(crawler, backend, interrupts, folder), wanted)


def _telling(run: CrawlRun, wanted: Wanted) -> CrawlRun:
    """Receivers come straight from the user, past the options that a folder or Redis may hold."""
    run.feeds.receivers = receivers_in(wanted.overrides)
    return run


def check_spider(folder: Folder, plain_spider: str | None) -> None:
    """Queued requests name a spider's methods, so a folder belongs to the spider that made it."""
    check_whole(folder)
    owner = plain_spider
    with suppress(CrawlError, OSError), folder.reading() as db:
        owner = read_meta(db, "spider") if read_meta(db, "run") else owner
    if owner != plain_spider:
        command = f"scrapy crawl {owner}" if owner else "focuscrawl crawl"
        advice = '; FOCUSCRAWL_OUT = "crawls/%(name)s" gives each spider its own'
        raise CrawlError(f"{folder}: is the folder of `{command}`{advice * bool(plain_spider)}")


def _options_of(folder: Folder, overrides: Overrides, defaults: Overrides) -> Options:
    saved: Overrides = {}
    # If there is none, the writer makes it or says what is wrong.
    with suppress(CrawlError, OSError), folder.reading() as db:
        saved = from_json(read_meta(db, "options", {}))
    return Options(**{**defaults, **saved, **overrides})


def _check_options(crawler: Crawler, folder: Folder, overrides: Overrides) -> None:
    """This comes before the folder is opened, so that a refused option is not saved."""
    options = _options_of(folder, overrides, {})
    if getattr(crawler.spidercls, "feeds_records", False) and not options.site and not options.geo:
        raise CrawlError(f"{crawler.spidercls.name} needs a site file: -a site=NAME|FILE")
    if overrides.get("workers") != 0:  # this machine downloads
        check_prerequisites(options)
