"""The links of a page, as a browser finds them, each with the words around it."""

from bisect import bisect_right

from focuscrawl.pages.layout import Layout, Line
from focuscrawl.pages.limits import MAX_ANCHOR_LENGTH, MAX_CONTEXT_LENGTH, MAX_LINKS
from focuscrawl.pages.markup import attribute, one_line, unescape
from focuscrawl.pages.model import Link, as_link
from focuscrawl.pages.parsing import Markup
from focuscrawl.pages.redirects import Redirect, clicked_address
from focuscrawl.pages.urls import Resolver, origin_of

_REACH = 30  # tags on either side of an anchor that its context may come from


def find_links(
    markup: Markup,
    layout: Layout,
    main: list[bool],
    redirects: list[Redirect],
    itself: str | None,
    resolver: Resolver,
) -> list[Link]:
    """Return the links in document order, each URL once, and at most one more than the limit.

    `main` says of each line whether it is main text, and `itself` is the page's normalised URL.
    """
    own_site = f"{origin_of(itself)}/" if itself else "/"
    resolve = resolver.resolve
    in_place = resolve("#") in (itself, None)  # no `base` makes a fragment lead elsewhere
    tags, texts, lines = layout.tags, layout.texts, layout.lines
    line_ends = [line.end for line in lines]
    links: dict[str, Link] = {}
    for start, end, href in _references(layout, redirects):
        if in_place and href[:1] == "#":
            continue
        target = resolve(unescape(href) if "&" in href and start < end else href)
        if target is None and href.startswith("javascript:"):
            target = resolve(clicked_address(unescape(href)) or "about:")
        if target is None or target == itself:
            continue
        tag = tags[start]
        vouched = ' rel="' not in tag or "nofollow" not in attribute(tag, "rel").lower()
        # A site may keep robots from its own pages. Of another's it can only withhold its word.
        if not vouched and target.startswith(own_site):
            continue
        anchor = (texts[start] if end - start == 1 else "".join(texts[start:end])).strip()
        if not anchor or "&" in anchor or "  " in anchor or not anchor.isprintable():
            anchor = _anchor(markup, layout, start, end)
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
        link = as_link((target, anchor, context, vouched and in_main))
        links[target] = _merged(earlier, link) if earlier else link
        if len(links) > MAX_LINKS:
            break
    return list(links.values())


def _references(layout: Layout, redirects: list[Redirect]) -> list[tuple[int, int, str]]:
    """Return the positions of each element's start and end, and its address, escaped in an `a`."""
    tags = layout.tags
    found = [
        (start, end, tags[start].partition(' href="')[2].partition('"')[0])
        for start, end in layout.anchors
    ]
    for at in layout.positions("f"):
        if href := attribute(tags[at], "href" if tags[at].startswith("area") else "src"):
            found.append((at, at, href))
    found += [(at, at, href) for at, href, _ in redirects]
    return sorted(found) if len(found) > len(layout.anchors) else found


def _anchor(markup: Markup, layout: Layout, start: int, end: int) -> str:
    # Text meant only for screen readers still names the link.
    text = "".join(layout.texts[start:end]).strip() or "".join(markup.texts[start:end])
    text = one_line(unescape(text) if "&" in text else text)
    if not text:
        tag = layout.tags[start]
        alts = " ".join(attribute(inner, "alt") for inner in [tag, *layout.tags[start + 1 : end]])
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
    """Join two sightings of a URL. One in the main text has the more telling context."""
    anchor = first.anchor
    if second.anchor not in anchor and len(anchor) + len(second.anchor) < MAX_ANCHOR_LENGTH:
        anchor = second.anchor if anchor in second.anchor else f"{anchor} {second.anchor}"
    better = (second.in_main_text, len(second.context)) > (first.in_main_text, len(first.context))
    chosen = second if better else first
    return as_link((first.url, anchor, chosen.context, chosen.in_main_text))
