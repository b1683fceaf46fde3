"""Extracts a page's links as a browser finds them, each with the words around it."""

from bisect import bisect_right
from functools import cached_property
from urllib.parse import unquote

from focuscrawl.core.limits import MAX_ANCHOR_LENGTH, MAX_CONTEXT_LENGTH, MAX_LINKS
from focuscrawl.core.page import Link, as_link
from focuscrawl.core.urls.canonical import Resolver, origin_of
from focuscrawl.core.urls.routes import route_of
from focuscrawl.extract.html.layout import Layout, Line
from focuscrawl.extract.html.markup import attribute, one_line, unescape
from focuscrawl.extract.html.viewers import viewed_file

_REACH = 30  # tags on either side of an anchor that its context may come from
_ROUTED_SHARE = 0.25  # of an app's anchors; on other pages a few such fragments open tabs

Reference = tuple[int, int, str]  # the positions of an element's start and end, and its address


class _Routes:
    """Resolves the links that have a hash route, which an app shows as a page of its own."""

    def __init__(self, layout: Layout, itself: str | None, resolver: Resolver) -> None:
        self._layout, self._resolver = layout, resolver
        document, _, self._own = (itself or "").partition("#")
        # No `base` makes a fragment lead elsewhere.
        self.in_place = resolver.resolve("#") in (document, None)

    def resolve(self, href: str) -> str | None:
        if self.in_place and href[0] == "#" and not self._is_app:
            return None
        # A manual's router spells the place of a heading as `#/setup?id=heading`.
        route, _, place = href.rpartition("?id=")
        url = self._resolver.resolve(href)
        return url and url + route_of(route if route and unquote(place) in self._headings else href)

    @cached_property
    def _is_app(self) -> bool:
        anchors = [self._layout.tags[at] for at, _ in self._layout.anchors]
        count = sum(' href="#/' in tag or ' href="#!' in tag for tag in anchors)
        is_routed = bool(self._layout.markup.scripts) and count >= _ROUTED_SHARE * len(anchors)
        return is_routed or bool(self._own)

    @cached_property
    def _headings(self) -> set[str]:
        return {attribute(tag, "id") for tag in self._layout.tags if tag[:1] == "h"}


def find_links(
    layout: Layout,
    main: list[bool],
    others: list[Reference],
    itself: str | None,
    resolver: Resolver,
) -> list[Link]:
    """Return the links in document order, each URL once, and at most one more than the limit.

    `main` says of each line whether it is main text, and `others` are the references that no
    `href` or `src` states. `itself` is the page's normalised URL, with its hash route.
    """
    own_site = f"{origin_of(itself)}/" if itself else "/"
    resolve = resolver.resolve
    routes = _Routes(layout, itself, resolver)
    in_place = routes.in_place
    tags, texts, lines = layout.tags, layout.texts, layout.lines
    line_ends = [line.end for line in lines]
    links: dict[str, Link] = {}
    for start, end, href in _references(layout, others):
        if "&" in href:
            href = unescape(href)
        if "#" not in href:
            target = resolve(href)
        elif "#/" in href or "#!" in href:
            target = routes.resolve(href)
        else:
            target = None if in_place and href[0] == "#" else resolve(href)
        if target is None or target == itself:
            continue
        tag = tags[start]
        endorsed = ' rel="' not in tag or "nofollow" not in attribute(tag, "rel").lower()
        # `nofollow` within a site means stay out. To another site it only withholds endorsement.
        if not endorsed and target.startswith(own_site):
            continue
        anchor = (texts[start] if end - start == 1 else "".join(texts[start:end])).strip()
        if not anchor or "&" in anchor or "  " in anchor or not anchor.isprintable():
            anchor = _anchor(layout, start, end)
        anchor = anchor[:MAX_ANCHOR_LENGTH]
        earlier = links.get(target)
        index = bisect_right(line_ends, start)
        if index < len(lines) and (line := lines[index]).start < end:
            if earlier and earlier.in_main_text and anchor in earlier.anchor:
                continue
            context, in_main = line.text, main[index]
            if len(context) > MAX_CONTEXT_LENGTH or "\n" in context:
                context = _context(layout, line, start, end, anchor)
        else:
            # A link on no line, such as a picture, is in the main text if that lies around it.
            context, in_main = anchor, 0 < index < len(main) and main[index - 1] and main[index]
        link = as_link((target, anchor, context, endorsed and in_main))
        links[target] = _merged(earlier, link) if earlier else link
        if len(links) > MAX_LINKS:
            break
    return list(links.values())


def _references(layout: Layout, others: list[Reference]) -> list[Reference]:
    """Return them all in document order, with their addresses escaped as in a tag."""
    tags = layout.tags
    found = [
        (start, end, tags[start].partition(' href="')[2].partition('"')[0])
        for start, end in layout.anchors
    ]
    more = list(others)
    for at in layout.positions("f"):
        if href := attribute(tags[at], "href" if tags[at].startswith("area") else "src"):
            more.append((at, at, viewed_file(href) or href))
    found += [(start, end, href.replace("&", "&amp;")) for start, end, href in more]
    return sorted(found) if more else found


def _anchor(layout: Layout, start: int, end: int) -> str:
    # Text meant only for screen readers still names the link.
    text = "".join(layout.texts[start:end]).strip() or "".join(layout.markup.texts[start:end])
    text = text and one_line(unescape(text) if "&" in text else text)
    if not text:
        tag = layout.tags[start]
        inner = [tag, *layout.tags[start + 1 : end]]
        alts = " ".join([attribute(it, "alt") for it in inner if ' alt="' in it])
        text = one_line(alts) or one_line(attribute(tag, "title") or attribute(tag, "aria-label"))
    return text


def _context(layout: Layout, line: Line, start: int, end: int, anchor: str) -> str:
    if len(line.text) <= MAX_CONTEXT_LENGTH:
        return one_line(line.text)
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
    """Join two links to one URL. One in the main text has the more telling context."""
    anchor = first.anchor
    if second.anchor not in anchor and len(anchor) + len(second.anchor) < MAX_ANCHOR_LENGTH:
        anchor = second.anchor if anchor in second.anchor else f"{anchor} {second.anchor}"
    better = (second.in_main_text, len(second.context)) > (first.in_main_text, len(first.context))
    chosen = second if better else first
    return as_link((first.url, anchor, chosen.context, chosen.in_main_text))
