"""What a page says about itself: its title, its language and its wishes for robots."""

import re
from typing import NamedTuple

from focuscrawl.pages.directives import robots_directives
from focuscrawl.pages.layout import Layout
from focuscrawl.pages.limits import MAX_TITLE_LENGTH
from focuscrawl.pages.markup import attribute, one_line, unescape
from focuscrawl.pages.parsing import Markup

_ROBOTS = ("robots", "focuscrawl")
_NAME = re.compile(r' (?:name|property|itemprop|http-equiv)="([^"]*)')
# A bare hyphen or underscore between ASCII characters is part of a name.
_SEPARATOR = re.compile(r" ?[|｜] ?| [-–—·»] |(?<=[^\0-\x7f])[-_—－]+|[-_—－]+(?=[^\0-\x7f])")


class Metadata(NamedTuple):
    title: str
    headline: int | None  # the line that shows the title
    language: str
    nofollow: bool
    noindex: bool
    meta: dict[str, str]  # the first content under each name, which is in lower case


def read_metadata(markup: Markup, layout: Layout) -> Metadata:
    """Gather the page's claims about itself."""
    meta: dict[str, str] = {}
    wishes: list[str] = []
    for position in layout.positions("m"):
        tag = layout.tags[position]
        for name in map(str.lower, _NAME.findall(tag)):
            content = attribute(tag, "content")
            meta.setdefault(name, content)
            if name.strip() in _ROBOTS:
                wishes.append(content)
    noindex, nofollow = robots_directives(wishes, _ROBOTS[1])
    title, headline = _title(markup, layout, meta)
    return Metadata(
        title=title[:MAX_TITLE_LENGTH],
        headline=headline,
        language=attribute(layout.tags[0], "lang") or meta.get("content-language", ""),
        nofollow=nofollow,
        noindex=noindex,
        meta=meta,
    )


def _title(markup: Markup, layout: Layout, meta: dict[str, str]) -> tuple[str, int | None]:
    """Prefer the headline that the title element repeats, since that has no site name on it."""
    written = _title_element(markup)[:MAX_TITLE_LENGTH]
    shared = one_line(meta.get("og:title") or meta.get("articletitle") or "")[:MAX_TITLE_LENGTH]
    if shared == meta.get("og:site_name"):
        shared = ""
    lines = layout.lines
    tags = layout.tags
    h1s = [n for n, line in enumerate(lines) if tags[line.block][:2] == "h1"]
    repeats = [n for n, line in enumerate(lines) if line.text in written]
    repeats = [n for n in repeats if _is_own_part(lines[n].text, written)]
    repeats += [n for n in h1s if lines[n].text == shared]
    if repeats:
        in_h1 = set(h1s)
        headline = max(repeats, key=lambda n: (n in in_h1, len(lines[n].text), not lines[n].linked))
        return lines[headline].text, headline
    # A linked `h1` is the site's logo.
    first_h1 = next((n for n in h1s if lines[n].linked < 0.5), None)
    if shared and shared in written and _is_own_part(shared, written):
        return shared, first_h1
    shown = "" if first_h1 is None else one_line(lines[first_h1].text)
    return written or shared or shown, first_h1


def _title_element(markup: Markup) -> str:
    in_picture = False
    for tag, text in zip(markup.tags, markup.texts, strict=True):
        if tag.startswith(("svg", "/svg")):
            in_picture = tag[0] != "/"
        elif not in_picture and (tag == "title" or tag[:6] == "title "):
            return one_line(unescape(text))
    return ""


def _is_own_part(text: str, title: str) -> bool:
    """Say whether `text` is the longest part of `title`, which names the page and not the site."""
    before, _, after = title.partition(text)
    if before and not _SEPARATOR.search(before[-3:]):
        return False
    if after and not _SEPARATOR.match(text[-1] + after, 1):
        return False
    others = [*_SEPARATOR.split(before + text[0]), *_SEPARATOR.split(text[-1] + after)]
    return len(text) >= max(map(len, others))
