"""Gathers all the links that a reader meets, also those that the markup has no anchor for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from focuscrawl.core.limits import MAX_WRITTEN
from focuscrawl.core.page import BROWSER, SITE_FILE, Link
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.html.clicks import find_clicks, shown_text
from focuscrawl.extract.html.hints import hides_inline
from focuscrawl.extract.html.layout import Layout, lay_out
from focuscrawl.extract.html.links import Reference, find_links
from focuscrawl.extract.html.markup import unescape
from focuscrawl.extract.html.metadata import page_resolver
from focuscrawl.extract.html.parsing import parse
from focuscrawl.extract.html.redirects import Redirect, is_program
from focuscrawl.extract.html.scripts.page import Scripts
from focuscrawl.extract.html.scripts.pagers import NEXT
from focuscrawl.extract.html.scripts.values import UNKNOWN
from focuscrawl.extract.html.shells import is_headline, is_list, lacks_its_list

_ENTRIES = 3  # so many headlines from scripts are the list that the page seemed to lack
_PAGE_NUMBER = re.compile(r"\W?第?\d{1,3}[页頁]?\W?|[上前]一?[页頁].*")
_NEXT_PAGE = re.compile(r"[下后後]一?[页頁]|^\W*next(?: page)?\W*$|^[>›»]$", re.IGNORECASE)
_MORE = re.compile(r"[下后後]一?[页頁]|加载更多|load more|next page", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_NEXT_GROUP = re.compile(r"(<nextgroup>\s*+<a [^<>]*+>)")
_PLACEHOLDER = re.compile(r"\{|<%|%7B")  # a template's, or `UNKNOWN`


class _Unmarked(NamedTuple):
    """What a page's scripts and clicks add to its anchors."""

    clicks: list[Reference]  # of the page itself, which `find_links` takes with its anchors
    links: list[Link]  # in markup that a script writes or unpacks
    has_dead_pager: bool  # an element leads to the next page, by a script that cannot be followed
    has_strange_pager: bool  # a script draws a pager, and only a browser can tell which


def find_all_links(
    layout: Layout,
    main: list[bool],
    text: str,
    shell: bool,
    redirects: list[Redirect],
    itself: str | None,
    resolver: Resolver,
) -> tuple[list[Link], str | None]:
    """Return the links, and what the page needs for those that could not be read: `Page.needs`."""
    others = [(at, at, href) for at, href, _ in redirects]
    if not (layout.marked or layout.markup.scripts):
        return find_links(layout, main, others, itself, resolver), None
    is_unfilled = lacks_its_list(layout, main, text)
    found = _unmarked(layout, itself or "", resolver, thorough=is_unfilled)
    links = find_links(layout, main, found.clicks + others, itself, resolver)
    if found.links:
        known = {link.url for link in links}
        links += (link for link in found.links if link.url not in known)
    if shell or is_unfilled:
        clicked = (shown_text(layout, start, end) for start, end, _ in found.clicks)
        anchors = [*clicked, *(link.anchor for link in found.links)]
        if sum(map(is_headline, anchors)) < _ENTRIES:
            return links, BROWSER
    if (found.has_strange_pager or found.has_dead_pager) and _lacks_pager(layout, links):
        return links, SITE_FILE if found.has_dead_pager else BROWSER
    return links, None


def scripted_next_pages(source: str, url: str, encoding: str) -> list[str]:
    """Return the next page by a pager that a script writes or runs, or else its numbered pages."""
    layout = lay_out(parse(source))
    resolver = page_resolver(layout, normalize(url), encoding)
    found = _unmarked(layout, url, resolver, thorough=False)
    no_anchors = layout._replace(anchors=[])
    links = found.links + find_links(
        no_anchors, [False] * len(layout.lines), found.clicks, url, resolver
    )
    following = [link.url for link in links if _NEXT_PAGE.search(link.anchor)]
    return following or [link.url for link in links if _PAGE_NUMBER.fullmatch(link.anchor)]


def _lacks_pager(layout: Layout, links: list[Link]) -> bool:
    anchors = (link.anchor for link in links)
    return is_list(layout) and not any(
        _NEXT_PAGE.search(it) or _PAGE_NUMBER.fullmatch(it) for it in anchors
    )


def _unmarked(layout: Layout, url: str, resolver: Resolver, thorough: bool) -> _Unmarked:
    """`url` is normalised, or empty. If `thorough`, any script that holds a link is evaluated."""
    scripts = Scripts(layout.markup.scripts, url)
    markup = "".join([scripts.written(thorough), *_held_markup(layout)])[:MAX_WRITTEN]
    if not (markup or layout.marked):
        return _Unmarked([], [], False, scripts.has_strange_pager)
    layouts = [layout, lay_out(parse(markup))] if markup else [layout]
    clicks = [list(find_clicks(each, scripts)) for each in layouts]
    known = [[it for it in found if it[2] and UNKNOWN not in it[2]] for found in clicks]
    links = entries_in(layouts[1], url, resolver, known[1]) if markup else []
    is_dead = any(
        not href and _MORE.search(shown_text(each, start, end)[:30])
        for each, found in zip(layouts, clicks, strict=True)
        for start, end, href in found
    )
    return _Unmarked(known[0], links, is_dead, scripts.has_strange_pager)


def entries_in(layout: Layout, url: str, resolver: Resolver, clicks: list[Reference]) -> list[Link]:
    """Return the links of a fragment. It has no place in the page, so headlines count as main."""
    found = find_links(layout, [False] * len(layout.lines), clicks, url or None, resolver)
    return [
        Link(target, anchor.replace(UNKNOWN, ""), context.replace(UNKNOWN, ""), is_headline(anchor))
        for target, anchor, context, _ in found
        if not _PLACEHOLDER.search(target)
    ]


def unpacked(records: str) -> str:
    """Return the markup of a list that is kept as CDATA, as in the datastore of Hanweb's jpage."""
    markup = _CDATA.sub("", records)
    # Every group names a next one, even past the end.
    return _NEXT_GROUP.sub(rf"\1{NEXT}" if "<record>" in markup else "<a>", markup)


def _held_markup(layout: Layout) -> Iterator[str]:
    """Yield the markup that the page holds as text, for a script to show."""
    for tag, code in layout.markup.scripts:
        # The type names XML or HTML. With a link or two, that is a dialogue's template.
        if (
            "ml" in tag
            and not is_program(tag)
            and ("<![CDATA[" in code or code.count("href") > _ENTRIES)
        ):
            is_template = "<![CDATA[" not in code and _PLACEHOLDER.search(code)
            yield "" if is_template else unpacked(code)
    for at in layout.marked:
        if (tag := layout.tags[at]).startswith("textarea"):
            held = layout.markup.texts[at]
            # One that a form sends is being edited, and one with a single link is for copying.
            if held.count("href") > (not hides_inline(tag)) and " name=" not in tag:
                yield unescape(held)
