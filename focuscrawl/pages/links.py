"""The links of a page, as a browser finds them, each with the words around it."""

from bisect import bisect_right
from collections.abc import Iterator

from focuscrawl.pages.layout import Layout, Line
from focuscrawl.pages.limits import MAX_ANCHOR_LENGTH, MAX_ANNOUNCED, MAX_CONTEXT_LENGTH, MAX_LINKS
from focuscrawl.pages.markup import attribute, one_line, unescape
from focuscrawl.pages.model import Link
from focuscrawl.pages.parsing import Markup
from focuscrawl.pages.redirects import refresh_target, script_targets
from focuscrawl.pages.urls import Resolver, normalize

_REACH = 30  # tags on either side of an anchor that its context may come from
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")


def page_resolver(layout: Layout, url: str, encoding: str) -> Resolver:
    """Return what makes the page's addresses absolute."""
    return Resolver(_base(layout, normalize(url)), encoding)


def find_listings(layout: Layout, resolver: Resolver) -> tuple[str, ...]:
    """Return the feeds and sitemaps that the page's `link` elements announce."""
    found = []
    for position in layout.notes:
        if (tag := layout.tags[position]).startswith("link "):
            relations = attribute(tag, "rel").lower().split()
            is_feed = attribute(tag, "type").lower().lstrip().startswith(_FEED_TYPES)
            if (is_feed and "alternate" in relations) or {"sitemap", "feed"} & {*relations}:
                found.append(resolver.resolve(attribute(tag, "href") or "about:"))
    return tuple(dict.fromkeys(filter(None, found)))[:MAX_ANNOUNCED]


def find_links(
    markup: Markup, layout: Layout, main: list[bool], url: str, resolver: Resolver
) -> list[Link]:
    """Return the links in document order, each URL once, and at most one more than the limit.

    `main` says of each line whether it is main text.
    """
    itself = normalize(url)
    resolve = resolver.resolve
    lines = layout.lines
    line_ends = [line.end for line in lines]
    links: dict[str, Link] = {}
    for start, end, href in sorted(_references(markup, layout)):
        target = resolve(href)
        if target is None or target == itself:
            continue
        earlier = links.get(target)
        anchor = _anchor(markup, layout, start, end)
        index = bisect_right(line_ends, start)
        if index < len(lines) and lines[index].start < end:
            if earlier and earlier.in_main_text and anchor in earlier.anchor:
                continue
            context = _context(layout, lines[index], start, end, anchor)
            link = Link(target, anchor, context, main[index])
        else:
            # A link on no line, such as a picture, is in the main text if that lies around it.
            between = 0 < index < len(main) and main[index - 1] and main[index]
            link = Link(target, anchor, anchor, between)
        links[target] = _merged(earlier, link) if earlier else link
        if len(links) > MAX_LINKS:
            break
    return list(links.values())


def _base(layout: Layout, url: str | None) -> str | None:
    for position in layout.notes:
        tag = layout.tags[position]
        if tag.startswith("base ") and ' href="' in tag:
            return normalize(attribute(tag, "href"), url) or url
    return url


def _references(markup: Markup, layout: Layout) -> list[tuple[int, int, str]]:
    """Return each address as written, after the positions of its element's start and end."""
    tags = layout.tags
    found = [(start, end, attribute(tags[start], "href")) for start, end in layout.anchors]
    return [*found, *((at, at, href) for at, href in _textless(markup, layout) if href)]


def _textless(markup: Markup, layout: Layout) -> Iterator[tuple[int, str]]:
    for position in layout.notes:
        tag = layout.tags[position]
        if tag.startswith("meta "):
            yield position, refresh_target(tag)
        elif tag.startswith("area "):
            yield position, attribute(tag, "href")
        elif tag.startswith(("frame ", "iframe ")):
            yield position, attribute(tag, "src")
    for tag, script in markup.scripts:
        for target in script_targets(tag, script):
            yield len(layout.tags) - 1, target


def _anchor(markup: Markup, layout: Layout, start: int, end: int) -> str:
    # Text meant only for screen readers still names the link.
    text = "".join(layout.texts[start:end]).strip() or "".join(markup.texts[start:end])
    text = one_line(unescape(text) if "&" in text else text)
    if not text:
        tag = layout.tags[start]
        alts = " ".join(attribute(inner, "alt") for inner in [tag, *layout.tags[start + 1 : end]])
        text = one_line(alts) or one_line(attribute(tag, "title") or attribute(tag, "aria-label"))
    return text[:MAX_ANCHOR_LENGTH]


def _context(layout: Layout, line: Line, start: int, end: int, anchor: str) -> str:
    if len(line.text) <= MAX_CONTEXT_LENGTH:
        return one_line(line.text) if "\n" in line.text else line.text
    room = MAX_CONTEXT_LENGTH - len(anchor)
    before = unescape("".join(layout.texts[max(line.start, start - _REACH) : start])[-200:])
    after = unescape("".join(layout.texts[end : min(line.end, end + _REACH)])[:200])
    lead = min(len(before), max(room // 2, room - len(after)))
    head, tail = before[len(before) - lead :], after[: room - lead]
    # Half a word would count as a word of its own.
    if lead < len(before) and head[:1].isascii() and " " in head[:20]:
        head = head.partition(" ")[2]
    if len(tail) < len(after) and tail[-1:].isascii() and " " in tail[-20:]:
        tail = tail.rpartition(" ")[0]
    return one_line(head + anchor + tail)


def _merged(first: Link, second: Link) -> Link:
    """Join two sightings of a URL. One in the main text has the more telling context."""
    anchor = first.anchor
    if second.anchor not in anchor and len(anchor) + len(second.anchor) < MAX_ANCHOR_LENGTH:
        anchor = second.anchor if anchor in second.anchor else f"{anchor} {second.anchor}"
    better = (second.in_main_text, len(second.context)) > (first.in_main_text, len(first.context))
    chosen = second if better else first
    return Link(first.url, anchor, chosen.context, chosen.in_main_text)
