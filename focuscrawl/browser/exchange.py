"""What passes between a tab and the crawl that fetches for it, and what a page may not read."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from focuscrawl.net.networks import Address, is_public
from focuscrawl.pages.urls import origin_of

_ALLOW_ORIGIN = "access-control-allow-origin"


class Ask(NamedTuple):
    url: str  # normalised
    method: str
    headers: dict[str, str]  # names are in lower case
    body: bytes
    is_static: bool  # a script or a style sheet, which later pages may be given again


class Reply(NamedTuple):
    url: str
    status: int
    headers: dict[str, str]  # names are in lower case; a line break parts two cookies
    body: bytes
    moved_to: str | None = None


Fetch = Callable[[Ask], Awaitable[Reply]]  # raises TroubleError


def may_reach(page: Address | None, target: Address) -> bool:
    """A public page must not reach into a LAN, even where the crawl itself may."""
    return is_public(target) or (page is not None and not is_public(page))


def may_read(page_url: str, reply: Reply) -> bool:
    """The same-origin rule for a script's own requests, which interception would switch off."""
    origin = origin_of(page_url)
    return origin_of(reply.url) == origin or reply.headers.get(_ALLOW_ORIGIN) in ("*", origin)
