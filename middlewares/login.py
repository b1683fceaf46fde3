"""Sends a site's requests with its login, and holds them back while there is none."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.downloader.browser_fetcher import ON_BEHALF_OF
from focuscrawl.downloader.login.logins import Logins
from focuscrawl.downloader.login.session import JAR
from focuscrawl.downloader.rendering import HIDDEN_COOKIES
from focuscrawl.fetch.cookies import merged_cookies
from focuscrawl.fetch.errors import FetchError
from focuscrawl.items.headers import header
from focuscrawl.scheduler.fetches import Fetch, fetch_of


class LoginMiddleware:
    """Keeps a login's cookies in a jar of their own, so that only the site's hosts get them.

    It comes after Scrapy's cookie middleware, which replaces the Cookie header.
    """

    def __init__(self, logins: Logins) -> None:
        self._logins = logins

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Logins.of(crawler))

    async def process_request(self, request: Request) -> None:
        if JAR not in request.meta:  # the login's own requests bring theirs
            session = self._logins.session_for(request.url)
            page = request.meta.get(ON_BEHALF_OF)  # a stranger's script must not use our login
            if session is None or (page and self._logins.session_for(page) is not session):
                return
            if fetch := _page_fetch(request):
                await self._logins.require_login(session, fetch)
            request.meta[JAR], request.meta[HIDDEN_COOKIES] = session.jar, session.hidden_cookies()
        others = header(request.headers, "Cookie", "utf-8")
        request.headers.pop("Cookie", None)
        request.meta[JAR].add_cookie_header(request)
        if cookies := merged_cookies(others, header(request.headers, "Cookie", "utf-8")):
            request.headers["Cookie"] = cookies

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if JAR not in request.meta:
            return response
        request.meta[JAR].extract_cookies(response, request)
        fetch, session = _page_fetch(request), self._logins.session_for(request.url)
        if not (fetch and fetch.is_users):
            request.meta["dont_merge_cookies"] = True  # Scrapy's own jar is not to have them
        if session is None:
            return response
        if (page := request.meta.get(ON_BEHALF_OF)) and session.says_wall(response):
            self._logins.note_walled_script(page)
        if fetch is None:
            return response
        for name, values in response.headers.items():
            if name != b"Set-Cookie":  # the browser needs it, and it is never archived
                response.headers.setlist(name, list(map(session.redacted, values)))
        try:
            await self._logins.check_status(fetch, response)
        except FetchError:
            if fetch.is_users and fetch.request:  # back to the scheduler, not to its errback
                return request
            raise
        return response


def _page_fetch(request: Request) -> Fetch | None:
    fetch = fetch_of(request)
    return fetch if fetch and not (fetch.lease.is_robots or fetch.lease.is_subresource) else None
