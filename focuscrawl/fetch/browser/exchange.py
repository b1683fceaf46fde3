"""What passes between a tab and the crawl that fetches for it, and what a page may not read."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.fetch.errors import FetchError
from focuscrawl.fetch.networks import Address, is_public

_ALLOW_ORIGIN = "access-control-allow-origin"


class BrowserRequest(NamedTuple):
    """A subresource that a tab wants downloaded."""

    url: str  # normalised
    method: str
    headers: dict[str, str]  # names are in lower case
    body: bytes
    is_static: bool  # a script or a style sheet, which later pages may be given again


class BrowserResponse(NamedTuple):
    """A download, as it is handed to a tab."""

    url: str
    status: int
    headers: dict[str, str]  # names are in lower case; a line break parts two cookies
    body: bytes
    moved_to: str | None = None


class Rendered(NamedTuple):
    """A page's document after its scripts have run."""

    html: str
    moved_to: str | None  # where its scripts wanted to go, before any action
    error: FetchError | None  # of a request that the page made of its own host
    cut: str | None  # why a part may be missing
    missed: str | None  # why the page may have stayed empty
    clicked_to: str | None = None  # where an action has tried to go


Download = Callable[[BrowserRequest], Awaitable[BrowserResponse]]  # raises FetchError


def may_reach(page: Address | None, target: Address) -> bool:
    """A public page must not reach into a LAN, even where the crawl itself may."""
    return is_public(target) or (page is not None and not is_public(page))


def may_read(page_url: str, response: BrowserResponse) -> bool:
    """The same-origin rule for a script's own requests, which interception would switch off."""
    origin = origin_of(page_url)
    return origin_of(response.url) == origin or response.headers.get(_ALLOW_ORIGIN) in ("*", origin)
