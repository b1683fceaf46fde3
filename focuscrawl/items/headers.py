"""Reads the response headers that steer a crawl: redirects, validators and X-Robots-Tag."""

import re
from dataclasses import replace

from scrapy.http import Headers, Response

from focuscrawl.core.frontier import Lease
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.core.urls.routes import route_of
from focuscrawl.core.urls.searches import is_search
from focuscrawl.extract.directives import robots_directives

_LONGEST_VALIDATOR = 200
_SECRET = re.compile(
    rb"cookie|auth(?:oriz|enticat|\b)|token|session|secret|api-?key|[cx]srf", re.IGNORECASE
)
_REFRESH = re.compile(
    r"""\s*[12]?\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE
)


def header(headers: Headers, name: str, encoding: str = "latin-1") -> str:
    return (headers.get(name) or b"").decode(encoding, "replace")


def without_secrets(headers: Headers) -> tuple[tuple[bytes, bytes], ...]:
    """Return the headers that may be stored or sent through Redis: no Set-Cookie, for one."""
    kept = (name for name in headers if not _SECRET.search(name))
    return tuple((name, value) for name in kept for value in headers.getlist(name))


def validators_of(response: Response) -> str | None:
    """Return the ETag and Last-Modified, a line for each, for the next visit's `Lease.memo`."""
    if "dataloss" in response.flags:  # a 304 would hide the rest of the page for ever
        return None
    values = (" ".join(header(response.headers, it).split()) for it in ("ETag", "Last-Modified"))
    return "\n".join(it if len(it) < _LONGEST_VALIDATOR else "" for it in values).rstrip() or None


def conditional_headers(lease: Lease) -> dict[str, bytes]:
    """Only a recrawl can do with a 304. Any other second download needs the page's text."""
    is_revisit = lease.lane == RECRAWL and not is_search(lease.url)  # a form is not its results
    values = (lease.memo or "").split("\n") if is_revisit else ()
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


def refresh_target(response: Response, in_page: str = "") -> str | None:
    """Return where a Refresh header, or else `in_page`, sends a browser within half a minute."""
    found = _REFRESH.match(header(response.headers, "Refresh", "utf-8") or in_page)
    return normalize(found[1], response.url) if found else None


def with_directives(page: Page, response: Response, agent: str, obey: bool) -> Page:
    """Add X-Robots-Tag's noindex and nofollow to the page's own, or clear both if not `obey`."""
    values = [value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")]
    if not (values or page.noindex or page.nofollow):
        return page
    if not obey:
        return replace(page, noindex=False, nofollow=False)
    noindex, nofollow = robots_directives(values, agent)
    return replace(page, noindex=page.noindex or noindex, nofollow=page.nofollow or nofollow)
