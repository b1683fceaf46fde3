"""Decides which downloads go through the browser, and turns each into the page that it shows."""

import logging
import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from scrapy.http import Response

from focuscrawl.config.chromium import find_chromium
from focuscrawl.core.frontier import Lease
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.messages import Code
from focuscrawl.core.page import BROWSER, SITE_FILE, Page
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import is_fruitful
from focuscrawl.core.site import Action
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.core.urls.routes import route_of
from focuscrawl.downloader.browser_fetcher import BrowserFetcher, browser_response
from focuscrawl.downloader.guesses import Guesses
from focuscrawl.downloader.stoppable import Stoppable
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.paging import SCRIPTED_NEXT
from focuscrawl.fetch.browser.exchange import BrowserResponse, Rendered
from focuscrawl.fetch.cookies import browser_cookies
from focuscrawl.fetch.errors import ErrorKind, FetchError, stopping_error
from focuscrawl.items.headers import header
from focuscrawl.node.analysers.extractor import Analysis, Result, Task
from focuscrawl.node.analysers.pool import AnalyserPool
from focuscrawl.scheduler.fetches import Fetch
from focuscrawl.scheduler.state import CrawlState
from focuscrawl.storage.warc import RENDERED

if TYPE_CHECKING:  # Playwright is an extra, and slow to import
    from focuscrawl.fetch.browser.thread import BrowserThread

logger = logging.getLogger(__name__)

HIDDEN_COOKIES = "focuscrawl_hidden_cookies"  # request meta: those that no script may read

_HTML = "text/html; charset=utf-8"
_LITTLE = 200  # bytes of text
_MOST_WARNINGS = 5  # the log has the others
# A shell stays the same while its content changes, so a recrawl must not ask by these.
_STALE_HEADERS = ("ETag", "Last-Modified", "Content-Length")
_TURN_PAGE = Action("click", SCRIPTED_NEXT)


class Renderer:
    """Runs the scripts of the pages that need it in Chromium, and analyses them again."""

    def __init__(self, state: CrawlState, analysers: AnalyserPool, fetcher: BrowserFetcher) -> None:
        self._state = state
        self._analysers = analysers
        self._fetcher = fetcher
        self._chromium: BrowserThread | None = None
        self._has_no_browser = False
        self._warnings = 0
        self._guesses = Guesses()
        self._stoppable = Stoppable(state)

    async def render_if_needed(
        self, fetch: Fetch, response: Response, found: Analysis
    ) -> tuple[Response, Result]:
        """Return the response and its analysis, as the browser shows the page or as they are.

        Raises FetchError if the page deserves another try, and CrawlError if a browser that the
        user has asked for does not start.
        """
        url, config = without_repeat(fetch.lease.url), self._state.config
        if (needs := self._needs(found)) != found.page.needs:
            found = _with(found, needs=needs)
        if not self._wants(found.page):
            return response, found
        is_guess, site = self._is_guess(found.page), config.sites.rendering(url)
        turns_page = is_guess and needs == SITE_FILE
        actions = (_TURN_PAGE,) if turns_page else site.actions if site else ()
        try:
            rendered = await self._render(fetch, response, found.page.encoding, actions)
        except FetchError as error:
            if not is_guess or error.kind is ErrorKind.POSTPONED or fetch.lease.lane == RECRAWL:
                raise
            # The page has content of its own, which must not be lost to its scripts.
            self._guesses.note(url, has_paid=False)
            return response, found if turns_page else _with(found, needs=None, cut=str(error))
        except CrawlError as error:
            if config.options.render == "always" or config.options.browser or site:
                raise
            if not self._has_no_browser:
                logger.warning("Pages such as %s need a browser; %s", url, error)
            self._has_no_browser = True
            return response, found
        if turns_page:
            return response, await self._with_next_page(response, found, rendered.clicked_to)
        rendered = self._checked(fetch.lease, rendered)
        response = self._with_document(response, rendered.html)
        result = await self._analysers.analyse(Task(response.body, url, _HTML))
        if isinstance(result, Analysis):
            page = self._annotated(result.page, rendered, is_fruitful(result.extracted))
            needs = SITE_FILE if self._lacks_paging(result) else None
            result = result._replace(page=replace(page, needs=needs))
            if is_guess:
                self._guesses.note(url, has_paid=len(page.links) > len(found.page.links))
        return response, result

    async def _with_next_page(self, response: Response, found: Analysis, to: str | None) -> Result:
        """Add the address that a click on "next page" has tried to go to, as markup could."""
        url = found.page.url
        self._guesses.note(url, has_paid=to is not None)
        if to is None:  # where such a click has worked before, this is the last page
            return _with(found, needs=None) if self._guesses.has_paid(url) else found
        self._guesses.note(to, has_paid=True)
        body = response.body + f'<a data-href="{escape(to)}" title="Next page"></a>'.encode()
        content_type = f"text/html; charset={found.page.encoding}"
        return await self._analysers.analyse(Task(body, url, content_type))

    def _needs(self, found: Analysis) -> str | None:
        """Return what the page needs, given what site files and earlier pages have told."""
        page, has_records = found.page, is_fruitful(found.extracted)
        is_route = page.kind == "html" and bool(route_of(page.url)) and not page.moved_to
        if is_route or (page.needs == BROWSER and not has_records):
            is_futile = self._is_guess(page) and self._guesses.is_futile(page.url)
            site = self._state.config.sites.rendering(page.url)
            return None if is_futile or (site and not site.render) else BROWSER
        return SITE_FILE if self._lacks_paging(found) else None

    def _lacks_paging(self, found: Analysis) -> bool:
        """Whether no site file has a way past a pager that only a script can turn."""
        if found.page.needs != SITE_FILE:
            return False
        links = found.extracted["links"] if found.extracted else []
        sites = self._state.config.sites.governing(found.page.url)
        is_counted = any(it.actions or (it.next_page and not it.next_page.is_link) for it in sites)
        return not is_counted and not any(link["kind"] == "next" for link in links)

    def _is_guess(self, page: Page) -> bool:
        """Whether the page has content, and nothing but its markup suggests that there is more."""
        config = self._state.config
        is_asked_for = config.options.render == "always" or config.sites.rendering(page.url)
        return not (is_asked_for or page.shell or route_of(page.url))

    def _wants(self, page: Page) -> bool:
        config = self._state.config
        mode, site = config.options.render, config.sites.rendering(page.url)
        if page.kind != "html" or mode == "never" or page.interstitial == "challenge":
            return False
        if site is not None or mode == "always":
            return site is None or bool(site.render)
        if page.needs == SITE_FILE and self._guesses.is_futile(page.url):
            return False
        return page.needs is not None and not self._has_no_browser

    async def _render(
        self, fetch: Fetch, response: Response, encoding: str, actions: Sequence[Action]
    ) -> Rendered:
        if self._state.stopping:
            raise stopping_error()
        page = browser_response(response)
        page.headers["content-type"] = f"text/html; charset={encoding}"
        return await self._stoppable.run(self._open_tab(fetch, page, actions))

    async def _open_tab(
        self, fetch: Fetch, page: BrowserResponse, actions: Sequence[Action]
    ) -> Rendered:
        options, sites = self._state.options, self._state.config.sites
        if self._chromium is None:
            program = find_chromium(options.browser)
            from focuscrawl.fetch.browser.thread import BrowserThread

            self._chromium = BrowserThread(program, options.browser_memory)

        assert fetch.request is not None
        sent = fetch.request.headers
        hidden = fetch.request.meta.get(HIDDEN_COOKIES, "")
        stated = f"{sites.cookies(page.url, os.environ)};{hidden}"
        cookies = browser_cookies(header(sent, "Cookie", "utf-8"), stated, fetch.lease.origin)
        download = partial(self._fetcher.download, fetch)
        agent = header(sent, "User-Agent", "utf-8")
        return await self._chromium.render(agent, cookies, page, actions, download, options.timeout)

    def _checked(self, lease: Lease, rendered: Rendered) -> Rendered:
        """A page that one of its own requests failed is tried again, and at last marked as cut."""
        if rendered.error is None:
            return rendered
        if rendered.error.kind is ErrorKind.POSTPONED:
            raise rendered.error
        reason = Reason(Code.SCRIPT_REQUEST, rendered.error.reason)
        # In a recrawl, a part of a page must not replace the whole one and its records.
        if lease.attempts < self._state.options.retries or lease.lane == RECRAWL:
            raise FetchError(ErrorKind.ERROR, reason)
        return rendered._replace(cut=str(reason))

    def _with_document(self, response: Response, html: str) -> Response:
        # The byte order mark outranks any charset that the page or a site file states.
        body = BOM_UTF8 + html.encode(errors="replace")
        if len(body) > self._state.options.max_size:
            raise FetchError(ErrorKind.REFUSED, Reason(Code.LARGE_RENDERED))
        headers = response.headers.copy()
        for name in _STALE_HEADERS:
            headers.pop(name, None)
        headers.update({"Content-Type": _HTML, RENDERED: "chromium"})
        return response.replace(body=body, headers=headers)

    def _annotated(self, page: Page, rendered: Rendered, has_records: bool) -> Page:
        """Add to the browser's page where it leads, and why a part of it may be missing."""
        is_empty = not has_records and (page.shell or len(page.text.encode()) < _LITTLE)
        if self._state.config.sites.expects_records(page.url):
            is_empty = not has_records
        cut = page.cut or rendered.cut or (rendered.missed if is_empty else None)
        moved_to = page.moved_to or (rendered.moved_to if page.shell or not page.text else None)
        if cut and not moved_to and self._warnings < _MOST_WARNINGS:
            self._warnings += 1
            logger.warning("%s may be incomplete: %s", page.url, cut)
        return replace(page, moved_to=moved_to, cut=cut)

    async def close(self) -> None:
        if self._chromium is not None:
            await self._chromium.close()


def _with(found: Analysis, **changes: Any) -> Analysis:
    return found._replace(page=replace(found.page, **changes))
