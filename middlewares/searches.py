"""Gives the pages of a site file's `search` their answers, by a POST or by the site's form."""

import os
import re
from html import escape
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import FIELDS, Form, Site
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.downloader.login.logins import Logins
from focuscrawl.extract.records.forms import best_form, forms_in
from focuscrawl.extract.records.lookup import covers, may_have_secrets
from focuscrawl.extract.records.searches import values_for
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.items.forms import document_of, first_request, redirected, request_for
from focuscrawl.items.headers import header
from focuscrawl.scheduler.fetches import Fetch, fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState

_HEAD = re.compile(rb"<head(?:\s[^>]*)?>|<html(?:\s[^>]*)?>|(?=<[a-z])", re.IGNORECASE)
_BASE = re.compile(rb"<base\s[^>]*href", re.IGNORECASE)


class SearchMiddleware:
    """Takes a search from the answer to its first request on to the list itself.

    A form is fetched anew for each page, since its hidden tokens may hold for one session or use.
    """

    def __init__(self, state: CrawlState, logins: Logins) -> None:
        self._state = state
        self._logins = logins

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlRun.of(crawler).state, Logins.of(crawler))

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch = fetch_of(request)
        found = fetch and self._state.config.sites.search(fetch.lease.url)
        if not (fetch and found):
            return response
        site, search = found
        try:
            answer = await self._answer(fetch, site, search, response)
        except FetchError as error:
            if error.kind in (ErrorKind.UNREACHABLE, ErrorKind.BARRED):  # it has to cost a try
                raise FetchError(ErrorKind.ERROR, error.reason) from None
            raise
        if answer is response:
            return response
        await self._logins.check_status(fetch, answer)
        return answer.replace(url=request.url, request=request, body=_with_base(answer, search.url))

    async def _answer(self, fetch: Fetch, site: Site, search: Form, response: Response) -> Response:
        def guard(request: Request) -> None:
            if rule := self._state.config.denial(request.url):
                raise FetchError(ErrorKind.REFUSED, rule)
            if not (may_have_secrets if request.body else covers)(site, request.url):
                reason = Reason(Code.FOREIGN_FORM, origin_of(request.url))
                raise FetchError(ErrorKind.REFUSED, reason)

        navigator = self._logins.navigator
        if following := redirected(first_request(site, search, fetch.lease.url), response):
            response = await navigator.open(following, guard)
        if search.kind != FIELDS or response.status != 200:
            return response
        values = values_for(site, search, fetch.lease.url, os.environ)
        forms = forms_in(document_of(response, site.encoding))
        form = best_form([it for it in forms if not it.passwords] or forms, values)
        submission = form and form.filled(values)
        if not submission:
            found = await self._logins.analyse(response, response.url)
            await self._logins.checked(fetch, response, found)  # a wall may stand in its place
            names = ", ".join(name for it in forms for name in it.visible_names)
            reason = Reason(Code.OTHER_FIELDS, names, ", ".join(values))
            raise FetchError(
                ErrorKind.REFUSED, reason if names and not form else Reason(Code.NO_FORM)
            )
        return await navigator.open(request_for(submission, response.url), guard)


def _with_base(answer: Response, url: str) -> bytes:
    """The page is stored under its search's URL, but its links are relative to its own."""
    body, base = answer.body, answer.url.partition("?")[0].partition(";")[0]
    is_html = "html" in header(answer.headers, "Content-Type") and body.lstrip()[:1] not in b"{["
    if not is_html or base == url.partition("?")[0] or _BASE.search(body):
        return body
    return _HEAD.sub(lambda tag: tag[0] + f'<base href="{escape(base)}">'.encode(), body, count=1)
