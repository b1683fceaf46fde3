"""What an outcome says of its host: whether it is a failure, and which others it is like."""

from focuscrawl.core.frontier import HORIZON, Answer, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.records import Extracted, is_fruitful
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.writer.recrawl.schedule import DEAD_ENDS

NOTICES = (Code.MAINTENANCE_PAGE, Code.CHALLENGE_PAGE)

_NO_OUTAGE = (Code.UNREADABLE, Code.COMPONENT_RAISED, Code.GIVEN_UP, Code.BAD_REDIRECT)
# Where no total is known, these are how servers say that there is no further page.
_PAST_THE_END = (*DEAD_ENDS, *(Reason(Code.HTTP, status) for status in (204, 400, 416, 422)))


def redirect_to(url: str) -> Reason:
    """The query is left out, since it often names the page that was asked for."""
    return Reason(Code.A_REDIRECT, url.partition("?")[0])


def cause_of(outcome: Outcome) -> Reason | None:
    """Return why a URL is closed with no page, for this run at least, if a host may be to blame."""
    if outcome.moved_to:
        return redirect_to(outcome.moved_to)
    is_set_aside = outcome.state is State.WAITING and (outcome.due_in or 0.0) > HORIZON
    is_closed = is_set_aside or outcome.state is State.FAILED
    return outcome.reason if is_closed and not has_code(outcome.reason, *_NO_OUTAGE) else None


def is_everyday(cause: Reason) -> bool:
    """Whether a site in good health gives such answers all the time."""
    return cause in DEAD_ENDS or cause.code is Code.A_REDIRECT


def next_pages(extracted: Extracted | None) -> list[str]:
    return [link["url"] for link in (extracted or {}).get("links", ()) if link["kind"] == "next"]


def is_promised(url: str, sites: Sites) -> bool:
    """Whether a next page lies within a total that an earlier one has stated."""
    totals = (site.next_page and site.next_page.total for site in sites.covering(url))
    return any(total and not total.is_constant for total in totals)


def breaks_paging(url: str, cause: Reason, sites: Sites) -> bool:
    return cause.code is not Code.A_REDIRECT and (
        cause not in _PAST_THE_END or is_promised(url, sites)
    )


def cause_of_break(
    url: str, outcome: Outcome, fetched: FetchedPage | None, sites: Sites
) -> Reason | None:
    """Return why a next page that came is of no use: it is unreadable, or empty within a total."""
    if outcome.state in (State.REFUSED, State.FAILED):
        is_unwanted = outcome.answer is Answer.SUPPRESSED or outcome.reason.code is Code.DISALLOWED
        return None if is_unwanted else outcome.reason
    extracted = fetched.extracted if fetched else None
    is_empty = outcome.state is State.DONE and not (is_fruitful(extracted) or next_pages(extracted))
    return Reason(Code.NO_ROWS) if is_empty and is_promised(url, sites) else None
