"""Find the page after this one: by a link, by a token, or by counting."""

import re
from urllib.parse import quote, unquote

from focuscrawl.pages.routes import route_of, routed
from focuscrawl.sites.document import Document
from focuscrawl.sites.fields import read_field
from focuscrawl.sites.model import Paging

# Some servers answer every number past the end with their last page.
MAX_COUNTED_PAGES = 1000


def next_pages(paging: Paging, page: Document, has_rows: bool) -> list[str]:
    if paging.is_link:
        links = read_field(paging.value, page, page) if paging.value else []
        here = (page.url, (page.url or "").partition("#")[0])  # the latter for `href="#"`
        return [url for url in dict.fromkeys(routed(it) or it for it in links) if url not in here]
    if page.url is None:
        return []
    if paging.value:
        value = read_field(paging.value, page, page)
    else:
        value = _next_number(paging, page, _current(paging, page.url), has_rows)
    if value in (None, "false"):
        return []
    if paging.url:
        url = routed(paging.url.replace("{}", str(value)), page.url)
    else:
        url = _with_parameter(page.url, paging.parameter or "", str(value))
    return [url] if url and url != page.url else []


def lacks_total(paging: Paging, page: Document) -> bool:
    """Whether a page that an earlier one's `total` has promised states none itself."""
    if paging.total is None or page.url is None:
        return False
    is_later = _current(paging, page.url) not in ("", str(paging.start))
    return is_later and read_field(paging.total, page, page) is None


def _next_number(paging: Paging, page: Document, current: str, has_rows: bool) -> int | None:
    step = read_field(paging.step, page, page) if paging.step else 1
    total = read_field(paging.total, page, page) if paging.total else None
    if not step or step < 0 or (current and not (current.isdecimal() and len(current) < 19)):
        return None
    number: int = int(current or paging.start) + step
    # A total that the page states outweighs a page on which no row happened to be complete.
    is_stated = total is not None and paging.total and not paging.total.is_constant
    end = MAX_COUNTED_PAGES * step if total is None else total
    return number if (has_rows or is_stated) and number - paging.start < end else None


def _current(paging: Paging, url: str) -> str:
    """Return the page's own number. The first page often has none."""
    if paging.url:
        before, _, after = map(re.escape, paging.url.lstrip("./").partition("{}"))
        found = re.search(rf"{before}(?<!\d)(\d+){after}$", unquote(url))
        return found[1] if found else ""
    pairs = (pair.partition("=") for pair in _split_query(url)[1].split("&"))
    return next((value for key, _, value in pairs if unquote(key) == paging.parameter), "")


def _with_parameter(url: str, name: str, value: str) -> str | None:
    """The other parameters stay as they are spelled, which may be in GBK."""
    address, query = _split_query(url)
    pairs = [pair for pair in query.split("&") if pair]
    names = [unquote(pair.partition("=")[0]) for pair in pairs]
    place = names.index(name) if name in names else len(pairs)
    pairs[place : place + 1] = [f"{quote(name, safe='[]')}={quote(value, safe='')}"]
    return routed(f"{address}?{'&'.join(pairs)}")


def _split_query(url: str) -> tuple[str, str]:
    """A hash route has a query of its own."""
    before = url.partition("#")[0] if route_of(url) else ""
    address, _, query = url[len(before) :].partition("?")
    return before + address, query
