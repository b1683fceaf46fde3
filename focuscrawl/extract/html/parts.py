"""Detects an article that is split over numbered pages: which part this is, and the next one.

Joining two articles is worse than leaving one in parts. So the addresses must differ only by a
page number, the anchors must be a pager's, and the page must be prose and not a list.
"""

import re
from typing import NamedTuple

from focuscrawl.core.page import Link
from focuscrawl.core.urls.tracking import without_tracking
from focuscrawl.extract.html.layout import Layout, Line

_MAX_PARTS = 200
_IN_QUERY = re.compile(
    r"(?<=[?&])(?:(page|paged?_?(?:no|num|number|index)?|pg|pn|part)|p)=(\d{1,3})(?:&|$)", re.I
)
_IN_PATH = re.compile(
    r"(?:[_/-](page|part|p)[_/-]?|[_,/-])([1-9]\d{0,2}|0)(?:\.[a-z]{3,5}|/)?(?=$|\?)"
)
_ENDING = re.compile(r"(?:/index)?(?:\.[a-z]{3,5}|/)?(?=$|\?)")
_NUMBER = re.compile(r"(?:^|\s)(?:\[|第|page )?(\d{1,3})[\]页頁]?(?=\s|$)")
_NEXT_OR_PREVIOUS = re.compile(
    r"[上下前后後]一?[页頁]|(?:next|prev(?:ious)?) page|continued? (?:reading|on)"
)
_STEP = re.compile(r"(?:\W|\d)*(?:next|prev(?:ious)?|[»«›‹<>→←])(?:\W|\d)*")
_OTHER_ARTICLE = re.compile(
    r"[上下]一?[篇章条則则]|(?:next|previous) (?:article|post|story|chapter)"
)
_LIST = re.compile(r"[/_?&](?:list|search|tags?|category|categories|archives?(?=$|\?))(?![a-z])")
_PROSE = 100  # bytes


class _Place(NamedTuple):
    article: str  # the address with no page number or file ending
    number: int | None
    named: bool  # the address calls the number a page


def find_part(
    layout: Layout, url: str, links: list[Link], region: list[Line]
) -> tuple[int, str | None]:
    """Return which part a page is, from 1, and the URL of the next. `url` is normalised."""
    whole = _Place(_bare(without_tracking(url)), None, False)
    numbered = _place(url)
    prefix = min(whole.article, numbered.article, key=len).partition("?")[0]
    pager = [
        (place, link)
        for link in links
        if link.url.startswith(prefix) and _is_pager(link.anchor.lower())
        for place in {_place(link.url), _Place(_bare(without_tracking(link.url)), None, False)}
    ]
    if not pager or _LIST.search(whole.article.lower()) or not _is_article(layout, region):
        return 1, None
    # In `/news/7`, the number may be the page's or the article's own.
    for here in (whole, numbered):
        others = {place.number: link for place, link in pager if place.article == here.article}
        found = _first(others) if here.number is None else _later(here, others)
        if found:
            return found
    return 1, None


def _first(others: dict[int | None, Link]) -> tuple[int, str] | None:
    # Some systems count the second page as 1.
    for number in (1, 2):
        if link := others.get(number):
            shown = _shown(link)
            is_paged = _NEXT_OR_PREVIOUS.search(link.anchor.lower())
            if shown == 2 or (shown is None and (is_paged or number == 2)):
                return 1, link.url
    return None


def _later(here: _Place, others: dict[int | None, Link]) -> tuple[int, str | None] | None:
    assert here.number is not None
    offsets = {
        shown - number
        for number, link in others.items()
        if number is not None and (shown := _shown(link)) is not None
    }
    start = others.get(None)
    if not others or offsets - {0, 1} or len(offsets) > 1:
        return None
    is_paged = any(_NEXT_OR_PREVIOUS.search(link.anchor.lower()) for link in others.values())
    # `/book/3.html` is a page among others, where `/story_3.html` is a page of the story.
    in_folder = any(
        link.url.startswith(f"{here.article}/{number}.") for number, link in others.items()
    )
    if not (here.named or offsets or start or (is_paged and not in_folder)):
        return None
    part = here.number + (max(offsets) if offsets else here.number == 1 and start is not None)
    if part > _MAX_PARTS:
        return None
    following = others.get(here.number + 1)
    return max(part, 1), following.url if following else None


def _place(url: str) -> _Place:
    url = without_tracking(url)
    path = url.index("/", 8)
    found = _IN_QUERY.search(url) or _IN_PATH.search(url, path)
    if found is None:
        return _Place(_bare(url), None, False)
    rest = (url[: found.start()] + url[found.end() :]).rstrip("?&")
    return _Place(_bare(rest), int(found[2]), bool(found[1]))


def _bare(url: str) -> str:
    path = url.find("/", 8)
    return url if path < 0 else url[:path] + _ENDING.sub("", url[path:], count=1)


def _is_pager(anchor: str) -> bool:
    if len(anchor) > 30 or _OTHER_ARTICLE.search(anchor):
        return False
    number = _NUMBER.match(anchor)
    return bool(
        (number and number.end() + 4 > len(anchor))
        or _NEXT_OR_PREVIOUS.search(anchor)
        or _STEP.fullmatch(anchor)
    )


def _shown(link: Link) -> int | None:
    found = _NUMBER.search(link.anchor.lower())
    return int(found[1]) if found else None


def _is_article(layout: Layout, region: list[Line]) -> bool:
    prose = rest = teasers = 0
    after_link = False
    for line in region:
        size, element = len(line.text.encode()), layout.element(line.block)
        if line.linked > 0.3 or element in ("tr", "li"):
            rest += size
        else:
            prose += size
        teasers += after_link and line.linked < 0.3
        teasers += line.linked > 0.8 and element in ("h1", "h2", "h3")
        after_link = line.linked > 0.8
    return prose >= max(rest, _PROSE) and teasers < 3
