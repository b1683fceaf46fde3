"""Ends the lease of a response that gives no item: a redirect, an error, a sitemap or a feed."""

from dataclasses import replace
from typing import NamedTuple, Self

from scrapy.http import Response
from scrapy.settings import BaseSettings

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Answer, Candidate, Lease, Outcome, State
from focuscrawl.core.limits import FORWARDING_NOTE
from focuscrawl.core.messages import Code
from focuscrawl.core.page import CUT_SHORT, Page, interstitial_reason
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import normalize, url_key
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.core.urls.routes import route_of
from focuscrawl.fetch.errors import ErrorKind, FetchError, status_error
from focuscrawl.fetch.politeness import ROUNDS, SET_ASIDE
from focuscrawl.items.headers import (
    conditional_headers,
    redirect_target,
    refresh_target,
    validators_of,
)
from focuscrawl.items.outlinks import links_of_listing
from focuscrawl.items.page import capture_of
from focuscrawl.relevance.reading import Reading

HTTPS_ONLY = "https_only"  # the flag of a redirect that stands for a seed with no http
_ANSWERS = {404: Answer.MISSING, 410: Answer.GONE}


class StatusRules(NamedTuple):
    """What Scrapy's settings say of the statuses of the crawl's own links."""

    retried: frozenset[int] | None  # None for our own choice, which is wider than Scrapy's
    follows_redirects: bool

    @classmethod
    def of(cls, settings: BaseSettings) -> Self:
        codes = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))
        retried = codes if settings.getpriority("RETRY_HTTP_CODES") else None
        return cls(retried, settings.getbool("REDIRECT_ENABLED"))

    def error(self, status: int) -> FetchError | None:
        """Return the error in a status that gets another try."""
        if self.retried is not None and status not in self.retried:
            return None
        listed = FetchError(ErrorKind.ERROR, Reason(Code.HTTP, status)) if self.retried else None
        return status_error(status) or listed


def outcome_of_status(
    lease: Lease, response: Response, retries: int, follows_redirects: bool = True
) -> Outcome | None:
    """Return the outcome of a redirect or a client error, or None if the body is to be read."""
    status = response.status
    if target := _where_handler_went(lease, response):
        return moved(lease, target, Reason(Code.PAGE_REDIRECT, target))
    if status in (200, 203):
        return None
    if status == 304 and conditional_headers(lease):
        return Outcome(State.DONE, Reason(Code.NOT_MODIFIED), answer=Answer.UNCHANGED)
    target = redirect_target(response)
    if target is None:
        is_redirect = 300 <= status < 400
        return (
            Outcome(State.FAILED, Reason(Code.BAD_REDIRECT, status))
            if is_redirect
            else failed(status)
        )
    if not follows_redirects and HTTPS_ONLY not in response.flags:
        return failed(status)
    if url_key(target) == url_key(lease.url):  # it sets a cookie, or prefers another spelling
        if lease.attempts > retries:
            return Outcome(State.FAILED, Reason(Code.SELF_REDIRECT))
        return Outcome(State.WAITING, Reason(Code.SELF_REDIRECT), due_in=0.0, spelling=target)
    outcome = moved(lease, target, Reason(Code.HTTP_REDIRECT, status, target))
    if HTTPS_ONLY in response.flags:  # we made it up, so it is not for the archive
        return outcome
    return replace(outcome, capture=capture_of(without_repeat(lease.url), response))


def _where_handler_went(lease: Lease, response: Response) -> str | None:
    """A browser follows redirects by itself, past the target's scope, robots.txt and clock."""
    if response.request is None or response.url == response.request.url:
        return None
    asked, target = normalize(response.request.url), normalize(response.url)
    if not asked or not target or url_key(target) == url_key(asked):
        return None
    # A script may put something new in the query at every visit.
    is_endless = lease.redirects and target.partition("?")[0] == asked.partition("?")[0]
    return None if is_endless else target + route_of(response.url)


def failed(status: int) -> Outcome:
    return Outcome(
        State.FAILED, Reason(Code.HTTP, status), answer=_ANSWERS.get(status, Answer.OTHER)
    )


def outcome_if_no_page(
    lease: Lease, response: Response, page: Page, reading: Reading | None, config: CrawlConfig
) -> Outcome | None:
    """Return the outcome of a listing, or of an error or a redirect that came with status 200."""
    if page.kind in ("sitemap", "feed"):
        size = len(page.links) + len(page.listings)
        reason = Reason(Code.LISTING, page.kind, size)
        if cut := CUT_SHORT if "dataloss" in response.flags else page.cut:
            reason = Reason(Code.CUT_LISTING, page.kind, size, cut)
        links, memo = links_of_listing(lease, page, reading, config), validators_of(response)
        return Outcome(State.DONE, reason, links, memo=memo, answer=Answer.LISTING)
    is_short = len(page.text.encode()) <= FORWARDING_NOTE and not page.interstitial
    target = page.moved_to or (refresh_target(response) if is_short else None)
    if target and url_key(target) != url_key(lease.url):
        return moved(lease, target, Reason(Code.PAGE_REDIRECT, target))
    if page.interstitial == "missing":
        return Outcome(State.FAILED, Reason(Code.SAYS_MISSING), answer=Answer.MISSING)
    if page.interstitial in ("maintenance", "challenge"):
        reason = interstitial_reason(page.interstitial)
        if lease.attempts + 1 < ROUNDS:
            return Outcome(State.WAITING, reason, due_in=SET_ASIDE, answer=Answer.BLOCKED)
        return Outcome(State.FAILED, reason, answer=Answer.BLOCKED)
    return None


def moved(lease: Lease, target: str, reason: Reason) -> Outcome:
    """The target is a URL like any other: it waits for its host's clock, robots.txt and guards."""
    source = Reason(Code.REDIRECT_FROM, lease.url)
    link = Candidate(target, lease.priority, lease.depth, source, lease.lane, lease.redirects + 1)
    return Outcome(State.DONE, reason, (link,))
