"""What a response or an exception means for its lease, when it is not a page."""

import logging
import re

from scrapy import exceptions
from scrapy.http import Response

from focuscrawl.frontier.contract import Answer, Candidate, Lease, Outcome, State
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.routes import route_of
from focuscrawl.pages.urls import normalize, url_key

logger = logging.getLogger(__name__)

_LONGEST_TAG = 200
_REFRESH = re.compile(
    r"""\s*[12]?\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE
)
_ANSWERS = {404: Answer.MISSING, 410: Answer.GONE}
_KINDS = (
    (exceptions.IgnoreRequest, Kind.REFUSED),
    (exceptions.StopDownload, Kind.REFUSED),
    (exceptions.DownloadCancelledError, Kind.REFUSED),
    (exceptions.UnsupportedURLSchemeError, Kind.REFUSED),
    (exceptions.CannotResolveHostError, Kind.UNREACHABLE),
    (exceptions.DownloadConnectionRefusedError, Kind.UNREACHABLE),
)


def trouble_of(error: BaseException) -> TroubleError:
    for known in (error, error.__cause__):
        if isinstance(known, TroubleError):
            return known
    kind = next((kind for family, kind in _KINDS if isinstance(error, family)), Kind.ERROR)
    if "DOWNLOAD_MAXSIZE" in str(error):  # from Scrapy's HttpCompressionMiddleware
        return TroubleError(kind, "larger than --max-size after decompression")
    if kind is Kind.ERROR and not type(error).__module__.startswith(("scrapy", "twisted")):
        logger.info("A component raised %r", error, exc_info=error)
        return TroubleError(kind, f"{type(error).__name__}: {error}")
    return TroubleError(kind, str(error) or type(error).__name__)


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def memo_of(response: Response) -> str | None:
    """Return what the next visit needs to ask whether the page has changed."""
    if "dataloss" in response.flags:  # a 304 would hide the rest of it for ever
        return None
    values = [" ".join(header(response, name).split()) for name in ("ETag", "Last-Modified")]
    return (
        "\n".join(value if len(value) < _LONGEST_TAG else "" for value in values).rstrip() or None
    )


def conditions_of(lease: Lease) -> dict[str, bytes]:
    """Only a recrawl can do with a 304. Any other second download is after the page's text."""
    values = (lease.memo or "").split("\n") if lease.lane == RECRAWL else ()
    pairs = zip(("If-None-Match", "If-Modified-Since"), values, strict=False)
    return {name: value.encode("latin-1", "ignore") for name, value in pairs if value}


def redirect_target(response: Response) -> str | None:
    """Return where a redirect leads, or None if it is none or leads outside http(s)."""
    location = response.headers.get("Location")
    if response.status not in (300, 301, 302, 303, 307, 308) or not location:
        return None
    try:
        href = location.decode()
    except UnicodeDecodeError:  # some other encoding, which only the server needs to understand
        href = "".join(chr(byte) if byte < 0x80 else f"%{byte:02X}" for byte in location)
    target = normalize(href, response.url)
    route = route_of(response.url)  # the server has not seen it, and a browser carries it over
    return target and target + (route and (route_of(href) or route))


def refresh_target(response: Response) -> str | None:
    """Return where a Refresh header sends a browser within half a minute."""
    found = _REFRESH.match((response.headers.get("Refresh") or b"").decode(errors="replace"))
    return normalize(found[1], response.url) if found else None


def outcome_of_status(lease: Lease, response: Response, retries: int) -> Outcome | None:
    """Return the outcome of a redirect or a plain "no", or None if the response is a page."""
    status = response.status
    if status in (200, 203):
        return None
    if status == 304 and conditions_of(lease):
        return Outcome(State.DONE, "not modified", answer=Answer.UNCHANGED)
    target = redirect_target(response)
    if target is None:
        astray = " that leads to no http(s) URL" if 300 <= status < 400 else ""
        return Outcome(
            State.FAILED, f"HTTP {status}{astray}", answer=_ANSWERS.get(status, Answer.OTHER)
        )
    if url_key(target) == url_key(lease.url):  # it sets a cookie, or prefers another spelling
        if lease.attempts > retries:
            return Outcome(State.FAILED, "redirects to itself")
        return Outcome(State.WAITING, "redirects to itself", due_in=0.0, spelling=target)
    return moved(lease, target, f"HTTP {status} to {target}")


def moved(lease: Lease, target: str, reason: str) -> Outcome:
    """The target is a URL like any other: it waits for its host's clock, robots.txt and guards."""
    facts = (lease.depth, f"redirect from {lease.url}", lease.lane, lease.redirects + 1)
    return Outcome(State.DONE, reason, (Candidate(target, lease.priority, *facts),))
