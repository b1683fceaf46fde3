"""`scrapy crawl topic_spider -a keywords=A,B -a seeds=URL -a out=DIR`"""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from focuscrawl.config.options import SPECS
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import UNTRIED, Outcome, State
from focuscrawl.links.lanes import ATTACHMENTS
from focuscrawl.net.robots import NO_RULES
from focuscrawl.net.trouble import Kind, TroubleError, status_trouble
from focuscrawl.pages.mediatypes import is_readable
from focuscrawl.pages.model import Page, UnreadableError
from focuscrawl.runtime import messages
from focuscrawl.runtime.analyst import Analysis, Result, Task
from focuscrawl.runtime.answers import conditions_of, header, outcome_of_status, trouble_of
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.findings import outcome_if_no_page, sitemaps_of_host, with_directives
from focuscrawl.runtime.opening import open_crawl
from focuscrawl.runtime.scrapy_options import read_arguments
from focuscrawl.runtime.trips import META_KEY, Trip
from focuscrawl.runtime.visit import Visit, file_record
from focuscrawl.settings import ADDONS
from focuscrawl.sites.harvest import Harvest, is_fruitful


class TopicSpider(Spider):
    """Every option of `focuscrawl crawl` is an argument: `--max-pages 9` is `-a max_pages=9`."""

    name = "topic_spider"
    feeds_records = False  # in the place of pages
    crawl: Crawl
    _has_said_nofollow = False

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        for addon, order in ADDONS.items():
            settings["ADDONS"].setdefault(addon, order)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        checked = kwargs.pop("_given", {})
        # scrapyd passes `_job`, and a subclass declares its own arguments as class attributes.
        own = {
            name: kwargs.pop(name)
            for name in list(kwargs)
            if name not in SPECS and (name.startswith("_") or hasattr(cls, name))
        }
        spider = super().from_crawler(crawler, *args, **own)
        if spider.start_urls:
            kwargs.setdefault("seeds", spider.start_urls)
        try:
            spider.crawl = open_crawl(crawler, read_arguments(kwargs) | checked)
        except (CrawlError, SystemExit) as error:  # the latter from a worker with nothing to join
            if isinstance(error, CrawlError):
                messages.say_error(error, crawler)
            messages.hide_traceback(error)
            raise
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing: the seeds are in the frontier."""
        return
        yield

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """Turn a downloaded page into its item."""
        crawl, trip = self.crawl, response.meta[META_KEY]
        try:
            response, result = await self._analysed(trip, response)
        except TroubleError as trouble:
            crawl.trips.fail(trip, trouble)
            return
        except CrawlError as error:
            crawl.trips.finish(trip, UNTRIED)
            crawl.fail(error)
            return
        lease = trip.lease
        if lease.lane == ATTACHMENTS and not _is_document(result):
            self._archive(trip, response)
        elif isinstance(result, UnreadableError):
            crawl.trips.finish(trip, Outcome(State.REFUSED, str(result)))
        elif isinstance(result, str):
            self.logger.warning("Could not read %s: %s", lease.url, result)
            crawl.trips.finish(trip, Outcome(State.FAILED, f"could not be read: {result}"))
        elif outcome := outcome_if_no_page(
            lease, response, result.page, result.reading, crawl.plan
        ):
            crawl.trips.finish(trip, outcome)
        else:
            page = with_directives(result.page, response, crawl.options, crawl.agent)
            self._note_nofollow(page, result.harvest)
            trip.visit = Visit(trip, response, result._replace(page=page))
            yield trip.visit

    async def _analysed(self, trip: Trip, response: Response) -> tuple[Response, Result]:
        """A page that needs a browser is analysed again, as the browser shows it."""
        analyse, renderer, url = self.crawl.analysers.analyse, self.crawl.renderer, trip.lease.url
        result = await analyse(Task(response.body, url, header(response, "Content-Type")))
        if not isinstance(result, Analysis) or trip.lease.lane == ATTACHMENTS:
            return response, result
        if not renderer.wants(result.page, is_fruitful(result.harvest)):
            return response, result
        shown = await renderer.show(trip, response, result.page.encoding)
        if shown is None:
            return response, result
        response = shown.response
        result = await analyse(Task(response.body, url, header(response, "Content-Type")))
        if isinstance(result, Analysis):
            page = renderer.finished(result.page, shown, is_fruitful(result.harvest))
            result = result._replace(page=page)
        return response, result

    def _note_nofollow(self, page: Page, harvest: Harvest | None) -> None:
        if page.nofollow and harvest and harvest.get("links") and not self._has_said_nofollow:
            self._has_said_nofollow = True
            self.logger.warning(
                "Pages such as %s say nofollow, so their next and detail pages are left out",
                page.url,
            )

    def _archive(self, trip: Trip, response: Response) -> None:
        outcome = Outcome(State.DONE, "archived as an attachment")
        self.crawl.trips.store(trip, outcome, file_record(trip.lease.url, response))

    def request_for(self, trip: Trip) -> Request:
        options, wish = self.crawl.options, trip.wish
        meta = {
            "download_maxsize": options.max_size,
            "download_timeout": options.timeout,
            **(wish.meta if wish else {}),
            META_KEY: trip,
            "depth": trip.lease.depth,
            "handle_httpstatus_all": True,
            "verbatim_url": True,
        }
        make = wish.replace if wish else Request
        request = make(
            url=trip.lease.url,
            callback=self._answered,
            errback=self._failed,
            meta=meta,
            dont_filter=True,
        )
        request.headers.update(conditions_of(trip.lease))
        return request

    def _answered(self, response: Response, **kwargs: Any) -> Any:
        trip: Trip = response.meta[META_KEY]
        trip.answered = True
        trips = self.crawl.trips
        if trouble := status_trouble(response.status):
            trips.fail(trip, trouble)
        elif trip.lease.is_robots:
            sitemaps = sitemaps_of_host(trip.lease, trip.sitemaps, self.crawl.plan)
            trips.finish(trip, Outcome(State.DONE, "", sitemaps, robots=trip.robots or NO_RULES))
        elif outcome := outcome_of_status(trip.lease, response, self.crawl.options.retries):
            trips.finish(trip, outcome)
        elif trip.lease.lane == ATTACHMENTS and not is_readable(header(response, "Content-Type")):
            self._archive(trip, response)
        else:
            return ((trip.wish and trip.wish.callback) or self.parse)(response, **kwargs)
        return None

    def _failed(self, failure: Failure) -> Any:
        trip: Trip = failure.request.meta[META_KEY]  # type: ignore[attr-defined]
        assert failure.value is not None
        trouble = trip.trouble or trouble_of(failure.value)
        self.crawl.trips.fail(trip, trouble)
        if trip.wish and trip.wish.errback and trouble.kind is not Kind.POSTPONED:
            return trip.wish.errback(failure)
        return None


def _is_document(result: Result) -> bool:
    return isinstance(result, tuple) and result.page.kind in ("pdf", "docx", "text")
