"""Keeps each site logged in: before its first page, and again when a page shows the login wall.

1. No wall is stored, and its URL is never lost: it goes back into the queue, or is set aside.
2. A wall need not mean that the login is lost, since an account seldom opens every page. So a
   *witness*, a page that the login has opened, is asked again.
3. A loss gets one new login. If that opens no page, the site is stopped until a later run.
"""

import logging
import time
from typing import NoReturn, Self

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from focuscrawl.config.sitefile.cookies import read_cookies
from focuscrawl.core.frontier import Answer, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import is_fruitful
from focuscrawl.core.urls.identity import is_plain
from focuscrawl.core.urls.parts import address_of
from focuscrawl.downloader.login.form import log_in
from focuscrawl.downloader.login.probe import Probe
from focuscrawl.downloader.login.session import JAR, Session, says_little
from focuscrawl.downloader.navigator import Navigator
from focuscrawl.downloader.subresources import Subresources
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.politeness import SET_ASIDE
from focuscrawl.items.headers import header
from focuscrawl.node.analysers.extractor import Analysis, Result, Task
from focuscrawl.scheduler.fetches import Fetch
from focuscrawl.scheduler.run import CrawlRun

logger = logging.getLogger(__name__)

_MOST_ERRORS = 3  # timeouts and the like, while logging in
_MOST_IN_VAIN = 2  # new logins that a witness has spoken against, and that opened nothing
_MOST_BARRED = 10  # walls in a row, which outweigh a witness that may be open to anyone
_ATTRIBUTE = "focuscrawl_logins"  # of the crawler


class Logins:
    """Holds the sessions of a run. A method that ends a fetch's download raises FetchError."""

    def __init__(self, run: CrawlRun, navigator: Navigator) -> None:
        self._run = run
        self._fetches = run.fetches
        self.navigator = navigator
        self._probe = Probe(run.state, navigator, run.analysers)
        self._sessions: dict[str, Session] = {}
        self._has_warned = False

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if not isinstance(logins := getattr(crawler, _ATTRIBUTE, None), cls):
            run = CrawlRun.of(crawler)
            # There is no engine yet.
            subresources = Subresources(run.fetches, lambda it: crawler.engine.download_async(it))
            logins = cls(run, Navigator(run.state, subresources))
            setattr(crawler, _ATTRIBUTE, logins)
        return logins

    def session_for(self, url: str) -> Session | None:
        site = self._run.state.config.sites.logging_in(url)
        if site is None:
            return None
        if site.name not in self._sessions or self._sessions[site.name].site != site:
            self._sessions[site.name] = Session(site)
        return self._sessions[site.name]

    async def require_login(self, session: Session, fetch: Fetch) -> None:
        """Return if the page may be sent. Else log in, and hand it back to wait for its host."""
        if session.stopped and time.monotonic() < session.stopped[1]:
            self._fetches.fail(fetch, error := FetchError(ErrorKind.BARRED, session.stopped[0]))
            raise error
        session.stopped = None
        if session.is_open and not session.lock.locked():
            return
        self._fetches.release(fetch, _put_off())  # the login needs the host
        errors = session.errors
        async with session.lock:
            if not (session.is_open or session.stopped) and session.errors == errors:
                await self._open(session)
        raise _put_off()

    async def _open(self, session: Session) -> None:
        site = session.site
        session.jar = CookieJar()
        try:
            for cookie in read_cookies(site) if site.cookie_file else ():
                session.jar.set_cookie(cookie)
            if site.login:
                await log_in(session, site.login, self.navigator)
                logger.info("Logged in to %s", site.name)
            witness, session.walled_witness = session.walled_witness, None
            if witness and await self._probe.is_walled(session, witness) is False:
                session.may_renew, session.witness, session.is_witness_private = True, witness, True
        except CrawlError as error:
            self._give_up(session, Reason.of(error))
        except FetchError as error:
            session.errors += error.kind is not ErrorKind.POSTPONED
            if error.kind is ErrorKind.REFUSED or session.errors >= _MOST_ERRORS:
                self._give_up(session, error.reason)
        else:
            session.is_open = session.was_open = True
            session.errors = 0

    def _give_up(self, session: Session, cause: Reason) -> None:
        code = Code.LOGIN_LOST if session.was_open else Code.LOGIN_FAILED
        self._stop(session, Reason(code, cause), not session.has_opened_page)

    def _stop(self, session: Session, reason: Reason, fails_run: bool) -> None:
        """The site's next lease tells the frontier, which sets its origin aside."""
        session.is_open, session.may_renew = False, True
        session.errors = session.barred = 0
        session.stopped = reason, time.monotonic() + SET_ASIDE - 1
        if fails_run:
            self._run.fail_at_end(CrawlError(f"site {session.site.name}: {reason}"))

    def note_walled_script(self, page: str) -> None:
        for fetch in self._fetches.open:
            fetch.has_walled_script |= fetch.lease.url == page

    async def check_status(self, fetch: Fetch, response: Response) -> None:
        """Return unless the response is a 401, a 403 or a redirect to the login."""
        if not (session := self._watching(fetch)):
            return
        if session.says_wall(response) or await self._probe.leads_to_wall(session, response):
            await self._on_wall(session, fetch)
        elif response.status == 304 or (fetch.is_users and response.status == 200):
            self._on_page(session, fetch)  # no analysis follows

    async def checked(
        self, fetch: Fetch, response: Response, result: Result
    ) -> tuple[Response, Result]:
        """Return a page that is no wall, without the login's secrets if it shows any."""
        if session := self._watching(fetch):
            if isinstance(result, Analysis) and self._is_wall(session, fetch, response, result):
                await self._on_wall(session, fetch)
            self._on_page(session, fetch)
        session = self.session_for(fetch.lease.url)
        if session is None or (body := session.redacted(response.body)) == response.body:
            return response, result
        response = response.replace(body=body)
        if isinstance(result, Analysis):
            result = await self.analyse(response, result.page.url)
        return response, result

    def _is_wall(self, session: Session, fetch: Fetch, response: Response, found: Analysis) -> bool:
        is_empty = says_little(found.page) and not is_fruitful(found.extracted)
        if is_empty and fetch.has_walled_script:
            return True
        return session.shows_wall(response, found.page)

    async def analyse(self, response: Response, url: str) -> Result:
        task = Task(response.body, url, header(response.headers, "Content-Type"))
        return await self._run.analysers.analyse(task)

    def _watching(self, fetch: Fetch) -> Session | None:
        """The login's own page is no wall, unless it is a home page with the form on it."""
        session, url = self.session_for(fetch.lease.url), fetch.lease.url
        if session is None or fetch.request is None or JAR not in fetch.request.meta:
            return None
        is_form = session.is_form_url(url) if fetch.lease.depth else address_of(url).is_login
        return None if is_form else session

    def _on_page(self, session: Session, fetch: Fetch) -> None:
        url = fetch.lease.url
        if fetch.request is None or fetch.request.meta[JAR] is not session.jar:
            return
        session.has_opened_page, session.may_renew, session.barred = True, True, 0
        is_private = url in session.retried
        if is_private:
            session.retried.remove(url)
            session.in_vain = 0
        can_testify = is_plain(url) and not (fetch.is_attachment or session.is_form_url(url))
        if can_testify and (is_private or not session.is_witness_private):
            session.witness, session.is_witness_private = url, is_private

    async def _on_wall(self, session: Session, fetch: Fetch) -> NoReturn:
        assert fetch.request is not None
        jar, url = fetch.request.meta[JAR], fetch.lease.url
        async with session.lock:
            if jar is session.jar and session.is_open:  # else another page has seen to it
                is_lost = await self._is_lost(session, fetch)
                if is_lost and not session.may_renew:
                    self._stop(session, _still_walled(session), not session.has_opened_page)
                elif is_lost and url in session.retried:  # it is this URL that logs out
                    self._set_aside(session, fetch)
                    session.is_open = session.may_renew = False
                elif is_lost or (url not in session.retried and session.in_vain < _MOST_IN_VAIN):
                    logger.info("The login to %s seems lost at %s", session.site.name, url)
                    session.retried.add(url)
                    session.in_vain += not is_lost  # until the URL opens
                    session.is_open, session.may_renew = False, session.may_renew and not is_lost
                else:
                    self._set_aside(session, fetch)
        raise _put_off()

    async def _is_lost(self, session: Session, fetch: Fetch) -> bool:
        if session.barred >= _MOST_BARRED and not session.is_witness_private:
            return True
        seeds = (it for it in session.site.seeds if is_plain(it) and not address_of(it).is_login)
        url = session.witness or next(seeds, f"{fetch.lease.origin}/")
        if url == fetch.lease.url:
            return True
        is_walled = await self._probe.is_walled(session, url)
        session.walled_witness = url if is_walled else None
        return session.may_renew if is_walled is None else is_walled  # in doubt, log in once more

    def _set_aside(self, session: Session, fetch: Fetch) -> None:
        url, reason = fetch.lease.url, Reason(Code.STILL_WALLED)
        session.retried.discard(url)
        if fetch.status == 403:  # it may well be forbidden to this account
            reason = Reason(Code.HTTP, 403)
        elif not fetch.lease.attempts:  # or the same few pages would stop every run
            session.barred += 1
        if not self._has_warned:
            self._has_warned = True
            logger.warning("Pages such as %s are left for a later run: %s", url, reason)
        outcome = Outcome(State.WAITING, reason, due_in=SET_ASIDE, answer=Answer.BLOCKED)
        self._fetches.finish(fetch, outcome)


def _still_walled(session: Session) -> Reason:
    if session.site.login:
        return Reason(Code.LOGIN_IN_VAIN)
    return Reason(Code.STALE_COOKIES, session.site.cookie_file or "")


def _put_off() -> FetchError:
    return FetchError(ErrorKind.POSTPONED, Reason(Code.LOGGING_IN))
