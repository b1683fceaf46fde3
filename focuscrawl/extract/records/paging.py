"""Finds the page after this one: by a link, by a token, by counting, or by a script's pager."""

import re
from urllib.parse import quote, unquote

from focuscrawl.core.site import Form, Paging, Selector
from focuscrawl.core.urls.routes import route_of, routed
from focuscrawl.core.urls.searches import page_of, with_page
from focuscrawl.extract.html.unmarked import scripted_next_pages
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.fields import read_field
from focuscrawl.extract.records.searches import stated_page

# Some servers have rows for every number past the end.
MAX_COUNTED_PAGES = 1000

_NEXT_WORDS = ("下一页", "下页", "后页", "后一页", "下一頁", "ext page", "ext Page")
_SAYS_NEXT = " or ".join(f"contains(., '{word}')" for word in _NEXT_WORDS)
_SCRIPTED = "*[@onclick or starts-with(@href, 'javascript')][string-length(normalize-space()) < 15]"
# What a crawl presses in its browser, where no address of the next page can be read.
SCRIPTED_NEXT = Selector(xpath=f"//{_SCRIPTED}[{_SAYS_NEXT}]")


def next_pages(
    paging: Paging, page: Document, has_rows: bool, search: Form | None = None
) -> list[str]:
    """`search` is the one that the page answers, if any."""
    if paging.is_link:
        links = read_field(paging.value, page, page) if paging.value else []
        here = (page.url, (page.url or "").partition("#")[0])  # the latter for `href="#"`
        return [url for url in dict.fromkeys(routed(it) or it for it in links) if url not in here]
    if page.url is None:
        return []
    if paging.value:
        value = read_field(paging.value, page, page)
    else:
        value = _next_number(paging, page, _current(paging, page.url, search), has_rows)
    if value in (None, "false"):
        return []
    if paging.url:
        url = routed(paging.url.replace("{}", str(value)), page.url)
    elif search:
        url = with_page(page.url, str(value))
    else:
        url = with_parameter(page.url, paging.parameter or "", str(value))
    return [url] if url and url != page.url else []


def next_by_script(page: Document) -> list[str]:
    """Follow a pager that a script writes or runs, in which no selector can find a link."""
    if page.url is None or page.data is not None:
        return []
    return scripted_next_pages(page.source, page.url, page.encoding)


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


def _current(paging: Paging, url: str, search: Form | None = None) -> str:
    """Return the page's own number. The first page often has none."""
    if (number := page_of(url)) is not None:
        return number
    if search and paging.parameter:
        return stated_page(search, paging.parameter)
    if paging.url:
        before, _, after = map(re.escape, paging.url.lstrip("./").partition("{}"))
        found = re.search(rf"{before}(?<!\d)(\d+){after}$", unquote(url))
        return found[1] if found else ""
    pairs = (pair.partition("=") for pair in _split_query(url)[1].split("&"))
    return next((value for key, _, value in pairs if unquote(key) == paging.parameter), "")


def with_parameter(url: str, name: str, value: str) -> str | None:
    """Set one parameter. The others stay as they are spelled, which may be in GBK."""
    address, query = _split_query(url)
    pairs = [pair for pair in query.split("&") if pair]
    names = [unquote(pair.partition("=")[0]) for pair in pairs]
    place = names.index(name) if name in names else len(pairs)
    pairs[place : place + 1] = [f"{quote(name, safe='[]')}={quote(value, safe='')}"]
    return routed(f"{address}?{'&'.join(pairs)}")


def _split_query(url: str) -> tuple[str, str]:
    """Split a URL at its query, or at its hash route's query if it has a route."""
    before = url.partition("#")[0] if route_of(url) else ""
    address, _, query = url[len(before) :].partition("?")
    return before + address, query
