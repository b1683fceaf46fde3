"""Asks for a URL aside from the crawl, only to learn whether a login wall stands there."""

import re
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.downloader.login.session import Session
from focuscrawl.downloader.navigator import Navigator
from focuscrawl.extract.records.forms import Submission
from focuscrawl.extract.records.lookup import covers
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.items.forms import request_for
from focuscrawl.items.headers import header, redirect_target
from focuscrawl.node.analysers.extractor import Analysis, Task
from focuscrawl.node.analysers.pool import AnalyserPool
from focuscrawl.scheduler.state import CrawlState

_MOST_REMEMBERED = 10_000
_OF_ONE_PAGE = re.compile(r"\d|\.(?:pdf|docx?|xlsx?|zip)$", re.IGNORECASE)


class _WallError(Exception):
    """The way leads to the login's own page, which need not be fetched."""


class Probe:
    """Looks for walls. Its requests keep to the crawl's rules and clocks, and nothing is stored."""

    def __init__(self, state: CrawlState, navigator: Navigator, analysers: AnalyserPool) -> None:
        self._state = state
        self._navigator = navigator
        self._analysers = analysers
        self._open: set[bytes] = set()  # redirects' targets that were no walls

    async def is_walled(self, session: Session, url: str) -> bool | None:
        """Return None if there is no answer."""

        def guard(request: Request) -> None:
            if request.url != url and session.is_form_url(request.url):
                raise _WallError
            if not covers(session.site, request.url) or self._state.config.denial(request.url):
                raise FetchError(ErrorKind.REFUSED, Reason(Code.UNASKED))

        try:
            response = await self._navigator.open(request_for(Submission(url), url), guard)
        except _WallError:
            return True
        except FetchError as error:
            if error.kind is ErrorKind.POSTPONED:
                raise
            return None
        if response.status != 200:
            return session.says_wall(response)
        task = Task(response.body, response.url, header(response.headers, "Content-Type"))
        found = await self._analysers.analyse(task)
        return isinstance(found, Analysis) and session.shows_wall(response, found.page)

    async def leads_to_wall(self, session: Session, response: Response) -> bool:
        """Whether a redirect ends at a wall whose address does not tell.

        Once the frontier has taken the redirect, the page would count as moved for good.
        """
        target = redirect_target(response)
        if not target or url_key(target) in self._open or not _may_be_wall(response.url, target):
            return False
        if await self.is_walled(session, target):
            return True
        if len(self._open) >= _MOST_REMEMBERED:
            self._open.clear()
        self._open.add(url_key(target))
        return False


def _may_be_wall(source: str, target: str) -> bool:
    """A wall is told the way back, or else is one address for all, with no number of a page."""
    parts, before = urlsplit(target), urlsplit(source)
    if parts.path.rstrip("/") == before.path.rstrip("/") and parts.query in ("", before.query):
        return False
    has_way_back = any("/" in value for _, value in parse_qsl(parts.query))
    return has_way_back or not _OF_ONE_PAGE.search(parts.path.partition(";")[0])
