"""Converts between Scrapy's requests and the frontier's candidates and leases.

The crawl's own links are bare URLs. A *user request* is one that a spider or a component made. It
is stored whole beside its URL, and Scrapy's own middlewares redirect and retry it.
"""

import logging
import secrets
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK
from twisted.python.failure import Failure

from focuscrawl.core.frontier import FIRST_LANE, Candidate, Outcome, Robots, State
from focuscrawl.core.lanes import SPECIAL
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import top_priority
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.identity import as_repeat, is_plain, without_repeat
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.politeness import SET_ASIDE
from focuscrawl.fetch.robots import MAX_REDIRECTS
from focuscrawl.items.failures import fetch_error_of
from focuscrawl.items.forms import first_request
from focuscrawl.items.headers import conditional_headers
from focuscrawl.items.outcomes import failed
from focuscrawl.scheduler.dupefilter import identity_of
from focuscrawl.scheduler.fetches import META_KEY, PARENT, START, Fetch
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.stored_requests import dump_request, is_storable, load_request

logger = logging.getLogger(__name__)

_PER_PRIORITY = 1000  # so that `Request.priority` outweighs any depth or score
_ONLY_HTTP = Reason(Code.BAD_SCHEME)
_OWN_META = {"handle_httpstatus_all": True, "allow_offsite": True}
_OF_ONE_DOWNLOAD = ("focuscrawl_", "download_latency", "download_status")


class Requests:
    """Queues user requests in the frontier, and makes the request for each lease."""

    def __init__(self, crawler: Crawler, run: CrawlRun) -> None:
        assert crawler.spider is not None
        self._crawler, self._spider = crawler, crawler.spider
        self._run, self._fetches = run, run.fetches
        self._starts: Counter[str] = Counter()
        self._for_robots: dict[str, Request] = {}  # a robots.txt has no row to keep a request in

    def for_fetch(self, fetch: Fetch) -> Request:
        """Raise CrawlError if the lease's stored request does not fit this spider."""
        lease = fetch.lease
        callback, errback = self._run.page_callbacks
        if lease.is_robots:
            request = self._for_robots.pop(lease.url, None) or _verbatim(lease.url)
            request.callback, request.errback = NO_CALLBACK, self._robots_failed
        elif lease.request:
            request = load_request(lease.request, self._spider)
        else:
            search = self._run.state.config.sites.search(lease.url)
            request = first_request(*search, lease.url) if search else _verbatim(lease.url)
            request.meta.clear()
            request.callback, request.errback = callback, errback
        fetch.is_users = not lease.is_robots and (not callback or request.callback != callback)
        fetch.stated = (Headers(request.headers), dict(request.meta)) if lease.request else None
        request.meta.update(self._fetches.meta_for(fetch) | request.meta | {META_KEY: fetch})
        request.meta.setdefault("depth", lease.depth)
        if fetch.is_users:
            self._fetches.in_callbacks.add(fetch)
        else:
            request.meta.update(_OWN_META)
            request.headers.update(conditional_headers(lease))
        return request

    def _robots_failed(self, failure: Failure) -> None:
        assert failure.value is not None
        self._fetches.fail(failure.request.meta[META_KEY], fetch_error_of(failure.value))  # type: ignore[attr-defined]

    def add(self, request: Request) -> bool:
        """Queue a new request. One that cannot be stored sets its page aside, and fails the run."""
        parent = request.meta.pop(PARENT, None) or request.meta.get(META_KEY)
        fetch = parent if isinstance(parent, Fetch) else None
        try:
            if parent is START and identity_of(request, self._crawler) is None:
                raise CrawlError(f"cannot queue the start request {request}: {_ONLY_HTTP}")
            candidate = self._candidate(request, fetch)
        except CrawlError as error:
            self._refuse(error, fetch)
            return False
        if candidate and request.dont_filter:
            candidate = _repeated(candidate, self._mark(candidate, parent))
        if candidate:
            self._fetches.add([candidate], parent is START, fetch)
        return candidate is not None

    def seeds(self, requests: Iterable[Request]) -> list[Candidate]:
        """Convert the requests of a pushed start URL. This may run on any thread."""
        found = ((request, self._candidate(request, None)) for request in requests)
        return [
            _repeated(it, secrets.token_hex(8)) if request.dont_filter else it
            for request, it in found
            if it
        ]

    def _mark(self, candidate: Candidate, parent: object) -> str:
        """Return what sets a `dont_filter` request apart. It is the same again after a kill."""
        if isinstance(parent, Fetch):
            source, made = parent.lease.url, parent.children
        elif parent is START:
            source, made = str(self._run.round), self._starts
        else:
            return secrets.token_hex(8)
        mark = _digest(f"{source} {candidate.url}")
        made[mark] += 1
        return _digest(f"{mark} {made[mark]}")

    def replace(self, fetch: Fetch, request: Request) -> None:
        """End a fetch whose request a downloader middleware has redirected, retried or changed."""
        lease, error = fetch.lease, fetch.error
        if error and error.kind is ErrorKind.POSTPONED:
            self._fetches.fail(fetch, error)
            return
        try:
            target = self._candidate(request, fetch, is_replacement=True)
        except CrawlError as refusal:
            self._refuse(refusal, fetch)
            return
        if target is None:
            self._fetches.fail(fetch, FetchError(ErrorKind.REFUSED, Reason(Code.BAD_SCHEME)))
        elif lease.is_robots:
            self._replace_robots(fetch, request, target.url)
        elif url_key(target.url) != url_key(without_repeat(lease.url)):
            self._fetches.finish(fetch, _moved(fetch, request, target))
        elif error:  # a retry, which its host's backoff delays
            retry = Outcome(State.WAITING, error.reason, due_in=0.0, request=target.request)
            self._fetches.finish(fetch, retry)
        else:
            self._fetches.finish(fetch, Outcome(State.QUEUED, request=target.request))

    def _replace_robots(self, fetch: Fetch, request: Request, url: str) -> None:
        if url == fetch.lease.url:
            self._for_robots[url] = request
            self._fetches.finish(fetch, Outcome(State.QUEUED))
        elif fetch.lease.redirects < MAX_REDIRECTS:
            self._for_robots[url] = request
            self._fetches.finish(fetch, Outcome(State.DONE, robots=Robots(moved_to=url)))
        else:
            self._fetches.fail(fetch, FetchError(ErrorKind.REFUSED, Reason(Code.REPLACED, url)))

    def _refuse(self, error: CrawlError, fetch: Fetch | None) -> None:
        self._run.fail_at_end(error)
        self._crawler.stats.inc_value("scheduler/unserializable")
        if fetch is not None:
            reason = Reason(Code.COMPONENT_RAISED, f"{error!s:.200}")
            self._fetches.finish(fetch, Outcome(State.WAITING, reason, due_in=SET_ASIDE))

    def _candidate(
        self, request: Request, parent: Fetch | None, is_replacement: bool = False
    ) -> Candidate | None:
        identity = identity_of(request, self._crawler)
        if identity is None:
            logger.warning("Ignored %s: %s", request, _ONLY_HTTP)
            return None
        headers, meta = _as_stated(request, parent)
        # The spider has taken the cookies in hand. Those of a site file are not its to pass on.
        is_by_hand = meta.get("dont_merge_cookies") and not self._run.state.options.site
        if is_by_hand and not is_replacement and b"Cookie" in request.headers:
            headers.setlist(b"Cookie", request.headers.getlist(b"Cookie"))
        if is_replacement:  # a handler may have left a browser's tab or the like there
            meta = {key: it for key, it in meta.items() if is_storable(it, self._spider)}
        is_robots = is_replacement and parent is not None and parent.lease.is_robots
        stored = None if is_robots else dump_request(request, self._spider, headers, meta)
        lease = parent.lease if parent else None
        depth = meta.get("depth", lease.depth + 1 if lease else 0)
        depth = depth if isinstance(depth, int) and depth > 0 else 0
        lane = lease.lane if lease and lease.lane not in SPECIAL else FIRST_LANE
        priority = top_priority(depth, self._run.state.options.order)
        priority += _PER_PRIORITY * request.priority
        return Candidate(identity, priority, depth, Reason(Code.REQUESTED), lane, request=stored)


def outcome_of_user_request(fetch: Fetch) -> Outcome | None:
    """Return how a fetch ended in the user's own callback or errback, if it came that far."""
    error, status = fetch.error, fetch.status
    if fetch.answered:
        return Outcome(State.DONE, Reason(Code.OWN_CALLBACK), is_page=True)
    if not fetch.is_users or fetch.request is None or (status or 0) // 100 == 2:
        return None
    if error is None:
        return failed(status) if status else None
    if error.kind is ErrorKind.REFUSED:
        return Outcome(State.REFUSED, error.reason)
    if fetch.request.errback:
        return Outcome(State.FAILED, error.reason)
    return Outcome(State.WAITING, error.reason, due_in=SET_ASIDE)  # nobody was told, so try later


def _verbatim(url: str) -> Request:
    """Scrapy must not escape the URL again, but must those of requests that copy this meta."""
    request = Request(url, meta={"verbatim_url": True})
    request.meta.clear()
    return request


def _as_stated(request: Request, parent: Fetch | None) -> tuple[Headers, dict[str, Any]]:
    """Return a request's headers and meta, less what it has copied from the parent's download.

    Middlewares add those parts again when it is sent. So site files' secrets, the cookie jar and
    the proxy's login are neither stored nor carried to another host.
    """
    meta = {k: it for k, it in request.meta.items() if not str(k).startswith(_OF_ONE_DOWNLOAD)}
    if parent is None:
        return request.headers, meta
    stated_headers, stated_meta = parent.stated or (Headers(), {})
    headers = Headers(request.headers)
    for name, values in parent.sent_headers.items():
        if headers.getlist(name) == values:
            del headers[name]
            if name in stated_headers:
                headers.setlist(name, stated_headers.getlist(name))
    if META_KEY in request.meta:
        added = [] if parent.is_users else list(_OWN_META)
        if "proxy" in meta and meta["proxy"] == parent.sent_proxy:
            added.append("proxy")
        meta = {key: it for key, it in meta.items() if key not in added}
        meta |= {key: stated_meta[key] for key in added if key in stated_meta}
    return headers, meta


def _moved(fetch: Fetch, request: Request, target: Candidate) -> Outcome:
    """What a POST or a repeat leads to is fetched even if it is known: a login has changed it."""
    lease = fetch.lease
    source = Reason(Code.REDIRECT_FROM, lease.url)
    target = target._replace(reason=source, lane=lease.lane, redirects=lease.redirects + 1)
    if not fetch.is_users:
        target = target._replace(priority=lease.priority)
    reason = Reason(Code.REPLACED, target.url)
    if fetch.status and fetch.status // 100 == 3:
        reason = Reason(Code.HTTP_REDIRECT, fetch.status, target.url)
    if request.dont_filter or not is_plain(lease.url):
        target = _repeated(target, _digest(lease.url))
    return Outcome(State.DONE, reason, (target,))


def _repeated(candidate: Candidate, mark: str) -> Candidate:
    return candidate._replace(url=as_repeat(candidate.url, mark))


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
