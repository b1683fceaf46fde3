"""The spider for pages: `scrapy crawl topic_spider -a keywords=A,B -a seeds=URL -a out=DIR`"""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from focuscrawl.addon import Addon
from focuscrawl.addon.opening import open_crawl, reported
from focuscrawl.addon.options import read_arguments
from focuscrawl.config.options import SPECS
from focuscrawl.core.frontier import UNTRIED, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page, UnreadableError
from focuscrawl.core.probes import is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import Extracted
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.downloader.browser_fetcher import BrowserFetcher
from focuscrawl.downloader.login.logins import Logins
from focuscrawl.downloader.rendering import Renderer
from focuscrawl.errors import CrawlError
from focuscrawl.extract.mediatypes import OFFICE_KINDS, is_readable
from focuscrawl.fetch.errors import FetchError
from focuscrawl.items.failures import fetch_error_of
from focuscrawl.items.headers import header, with_directives
from focuscrawl.items.list_ends import ListEnds
from focuscrawl.items.outcomes import StatusRules, outcome_if_no_page, outcome_of_status
from focuscrawl.items.page import PageItem, file_record
from focuscrawl.node.analysers.extractor import Analysis, Result, Task
from focuscrawl.scheduler.fetches import META_KEY, Fetch
from focuscrawl.scheduler.run import CrawlRun


class TopicSpider(Spider):
    """Makes an item or an outcome of each response.

    Every option of `focuscrawl crawl` is an argument: `--max-pages 9` is `-a max_pages=9`.
    """

    name = "topic_spider"
    feeds_records = False  # in the place of pages
    _has_said_nofollow = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # Not in `update_settings`: Scrapy's commands merge their own ADDONS in after that.
        crawler.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 0)
        checked = kwargs.pop("_overrides", {})
        # scrapyd passes `_job`, and a subclass declares its own arguments as class attributes.
        own = {
            name: kwargs.pop(name)
            for name in list(kwargs)
            if name not in SPECS and (name.startswith("_") or hasattr(cls, name))
        }
        spider = super().from_crawler(crawler, *args, **own)
        if spider.start_urls:
            kwargs.setdefault("seeds", spider.start_urls)
        with reported(crawler):
            overrides = read_arguments(kwargs) | checked
            needs_seed = cls.start is TopicSpider.start
            spider._attach(open_crawl(crawler, overrides, needs_seed))
        return spider

    def _attach(self, run: CrawlRun) -> None:
        self._run = run
        self._status_rules = StatusRules.of(self.crawler.settings)
        run.page_callbacks = self._answered, self._failed
        self._state, self._fetches, self._analysers = run.state, run.fetches, run.analysers
        fetcher = BrowserFetcher(
            run.state,
            run.fetches,
            None if run.proxies else run.addresses,
            lambda request: self.crawler.engine.download_async(request),  # there is no engine yet
        )
        self._renderer = Renderer(run.state, run.analysers, fetcher)
        self._logins = Logins.of(self.crawler)
        self._list_ends = ListEnds()
        self.crawler.signals.connect(self._renderer.close, signals.spider_closed)

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing: the seeds are in the frontier."""
        return
        yield

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """Turn a downloaded page into its item."""
        fetch: Fetch = response.meta[META_KEY]
        try:
            url = without_repeat(fetch.lease.url)
            task = Task(response.body, url, header(response.headers, "Content-Type"))
            result = await self._analysers.analyse(task)
            if isinstance(result, Analysis) and not fetch.is_attachment:
                response, result = await self._renderer.render_if_needed(fetch, response, result)
            response, result = await self._logins.checked(fetch, response, result)
            if fetch.is_attachment and not _is_document(result):
                self._archive(fetch, response)
                return
        except FetchError as error:
            self._fetches.fail(fetch, error)
            return
        except CrawlError as error:
            self._fetches.finish(fetch, UNTRIED)
            self._run.fail(error)
            return
        lease, config, finish = fetch.lease, self._state.config, self._fetches.finish_after_callback
        if isinstance(result, UnreadableError):
            finish(fetch, Outcome(State.REFUSED, Reason.of(result)))
        elif isinstance(result, str):
            self.logger.warning("Could not read %s: %s", lease.url, result)
            finish(fetch, Outcome(State.FAILED, Reason(Code.UNREADABLE, result)))
        elif outcome := outcome_if_no_page(lease, response, result.page, result.reading, config):
            finish(fetch, outcome)
        elif is_probe(lease.url):
            finish(fetch, Outcome(State.DONE, Reason(Code.DOWNLOADED)))
        else:
            obey = config.options.robots != "ignore"
            page = with_directives(result.page, response, self._run.agent, obey)
            self._note_nofollow(page, result.extracted)
            if result.extracted:
                found = self._list_ends.checked(url, result.extracted, config.sites.covering(url))
                result = result._replace(extracted=found)
            fetch.item = PageItem(lease, response, result._replace(page=page))
            yield fetch.item

    def _note_nofollow(self, page: Page, extracted: Extracted | None) -> None:
        if page.nofollow and extracted and extracted.get("links") and not self._has_said_nofollow:
            self._has_said_nofollow = True
            self.logger.warning(
                "Pages such as %s say nofollow, so their next and detail pages are left out",
                page.url,
            )

    def _archive(self, fetch: Fetch, response: Response) -> None:
        outcome = Outcome(State.DONE, Reason(Code.ARCHIVED))
        self._fetches.store(fetch, outcome, file_record(fetch.lease.url, response))

    def _answered(self, response: Response, **kwargs: Any) -> Any:
        """End the fetch unless its body is to be read, so that `parse` gets only pages."""
        fetch: Fetch = response.meta[META_KEY]
        fetch.answered = True
        retries, rules = self._state.options.retries, self._status_rules
        if error := rules.error(response.status):
            self._fetches.fail(fetch, error)
        elif outcome := outcome_of_status(fetch.lease, response, retries, rules.follows_redirects):
            self._fetches.finish(fetch, outcome)
        elif fetch.is_attachment and not is_readable(header(response.headers, "Content-Type")):
            self._archive(fetch, response)
        else:
            return self.parse(response, **kwargs)
        return None

    def _failed(self, failure: Failure) -> None:
        fetch: Fetch = failure.request.meta[META_KEY]  # type: ignore[attr-defined]
        assert failure.value is not None
        self._fetches.fail(fetch, fetch_error_of(failure.value))


def _is_document(result: Result) -> bool:
    return isinstance(result, Analysis) and result.page.kind in ("pdf", "text", *OFFICE_KINDS)
