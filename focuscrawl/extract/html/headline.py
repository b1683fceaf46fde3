"""Finds a page's title as a reader sees it: its headline, without the site's name.

The headline helps to find the main text, so it is first sought among the lines that the head's
titles repeat. Once the text is known, a heading just above it can take its place.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product, starmap
from typing import NamedTuple

from focuscrawl.core.limits import MAX_TITLE_LENGTH
from focuscrawl.core.page import TitleSources
from focuscrawl.extract.html.layout import Layout, Line
from focuscrawl.extract.html.markup import one_line, unescape
from focuscrawl.extract.titles import SEPARATOR, parts_of, without_ends

_HEADINGS = ("h1", "h2", "h3", "h4")
_NO_LETTERS = re.compile(r"[\W_]+")
_WORDS = re.compile(r"[^\W\d\u3000-\u9fff]{4,}|[\u3400-\u9fff]{2}")
_HOME = re.compile(r' href="(?:(?:https?:)?//[^/"]+/?|/)(?:index\.\w+)?"| rel="home"')
_TITLE_CLASS = re.compile(r"tit\b|title|headline|subject|biaoti|\bbt\b", re.IGNORECASE)
_LOGO_CLASS = re.compile(r"logo|navbar-brand|site[-_]?(?:title|name)", re.IGNORECASE)
_DATELINE = re.compile(
    r"(?:19|20)\d\d[-/.年]\d|\d,? (?:19|20)\d\d\b|(?:来源|作者)[:：]|^[Bb]y [A-Z]"
)
_PERMALINK = re.compile(r"(?<![CF])[#¶]$")
_MAX_HEADLINE = 250  # characters
_MAX_CANDIDATES = 40
_ABOVE = 15  # lines between a headline and its text
_PROSE = 150  # bytes
_LABEL = 50  # bytes of a title that may only name a site or a section


class Title(NamedTuple):
    """A page's title, and where it comes from."""

    text: str
    line: int | None  # the line that shows it, or else the first `h1`
    is_shown: bool
    element: str  # the text of the `title` element
    site_names: frozenset[str]  # as `_letters`


def find_title(layout: Layout, element: str, shared: Sequence[str], sites: Iterable[str]) -> Title:
    """`shared` has the titles that are declared for other programs, and `sites` name the site."""
    lines, tags = layout.lines, layout.tags
    claims = list(dict.fromkeys(filter(None, [element, *shared])))
    written, letters = "\n".join(claims), "\n".join(map(_letters, claims))
    headings = [n for n, line in enumerate(lines) if tags[line.block][:2] in ("h1", "h2")]
    del headings[_MAX_CANDIDATES:]
    found = {n for n in headings if _letters(lines[n].text) in letters}
    found.update([n for n, line in enumerate(lines) if line.text in written][:_MAX_CANDIDATES])
    shown = ((n, {lines[n].text, _whole(layout, n)}) for n in sorted(found))
    repeats = [n for n, texts in shown if any(starmap(_is_part, product(texts, claims)))]
    logos = [lines[n].text for n in repeats if _is_logo(layout, lines[n])]
    names = frozenset(filter(None, map(_letters, [*sites, *logos])))

    own = [n for n in repeats if _letters(lines[n].text) not in names]
    h1s = [n for n in headings if _is_h1(layout, n) and _may_head(layout, n, names)]
    best = max(own, key=lambda n: _score(layout, n, own, element, shared), default=None)
    if best is not None and not _names_page(layout, best, element, names):
        best = None
    text = _declared(element, shared, names) if best is None else lines[best].text
    if best is None or not _is_h1(layout, best):
        others = (n for n in h1s if n not in own)
        best = next(_rewordings(layout, others, " ".join([text, *shared])), best)
    if best is not None:
        return Title(_without_extras(layout, best, shared), best, True, element, names)
    return Title(text, next((n for n in h1s if lines[n].linked < 0.5), None), False, element, names)


def settle_title(layout: Layout, title: Title, main: list[bool]) -> tuple[Title, TitleSources]:
    """Let a heading above the main text replace a title that only names a site or a section."""
    if title.line is not None and True in main and True not in main[title.line :]:
        title = title._replace(is_shown=False)  # below the text, it heads a teaser
    above = _heading_above(layout, title, main)
    heading = "" if above is None else _whole(layout, above)
    if above is not None and _outranks(layout, above, title):
        title, heading = title._replace(text=heading, line=above, is_shown=True), ""
    title = title._replace(text=title.text[:MAX_TITLE_LENGTH])
    return title, TitleSources(title.element, heading, title.is_shown)


def _whole(layout: Layout, n: int) -> str:
    """Return a line, or all the lines of its heading, without the sign of a permalink."""
    line = layout.lines[n]
    reach = 2 if layout.element(line.block) in _HEADINGS else 0
    near = layout.lines[max(n - reach, 0) : n + reach + 1]
    text = " ".join(other.text for other in near if other.block == line.block)
    return one_line(text[:-1] if line.linked and _PERMALINK.search(text) else text)


def _without_extras(layout: Layout, n: int, shared: Sequence[str]) -> str:
    """Return a heading without a kicker or a subtitle, if its markup and a declared title agree."""
    line, whole = layout.lines[n], _whole(layout, n)
    pieces = (one_line(unescape(text)) for text in layout.texts[line.start : line.end][:20])
    own = (it for it in pieces if it in shared and len(it) > max(_LABEL, len(whole)) / 2)
    return next(own, whole)


@lru_cache(maxsize=256)
def _letters(text: str) -> str:
    """Return what stays the same when quotation marks, dashes and capitals are restyled."""
    return _NO_LETTERS.sub("", text[:MAX_TITLE_LENGTH]).casefold()


def _words(text: str) -> set[str]:
    return set(_WORDS.findall(text.casefold()))


def _is_h1(layout: Layout, n: int) -> bool:
    return layout.tags[layout.lines[n].block][:2] == "h1"


def _is_part(text: str, title: str) -> bool:
    """Say whether `text` is the title, or a run of its parts."""
    return bool(wanted := _letters(text)) and wanted in _runs(title)


@lru_cache(maxsize=16)
def _runs(title: str) -> set[str]:
    parts = list(map(_letters, parts_of(title)[:12]))
    return {"".join(parts[a : b + 1]) for b in range(len(parts)) for a in range(b + 1)}


def _is_logo(layout: Layout, line: Line) -> bool:
    own = " ".join(layout.tags[line.start : min(line.end, line.start + 6)])
    is_named = _LOGO_CLASS.search(layout.tags[line.block]) and len(line.text) < _LABEL
    return bool(is_named or (line.linked > 0.5 and _HOME.search(own)))


def _may_head(layout: Layout, n: int, names: frozenset[str]) -> bool:
    line = layout.lines[n]
    letters = _letters(line.text)
    return 1 < len(letters) < _MAX_HEADLINE and letters not in names and not _is_logo(layout, line)


def _is_styled_as_title(layout: Layout, line: Line) -> bool:
    tag = layout.tags[line.block]
    return tag[:2] in _HEADINGS or bool(_TITLE_CLASS.search(tag[:200]))


def _score(layout: Layout, n: int, rivals: list[int], element: str, shared: Sequence[str]) -> float:
    """Weigh a line that the head's titles repeat. A site's name comes before the page's own."""
    line = layout.lines[n]
    letters = _letters(line.text)
    is_styled = _is_styled_as_title(layout, line)
    longest = max(len(layout.lines[other].text) for other in rivals)
    is_followed = any(
        n < other <= n + 3 * _ABOVE
        and layout.lines[other].text != line.text
        and layout.element(layout.lines[other].block) in _HEADINGS
        and not _has_prose(layout.lines[n + 1 : other])
        for other in rivals
    )
    return (
        2 * is_styled
        + _is_h1(layout, n)
        + 2 * len(line.text) / longest
        + 1.5 * _letters(element).startswith(letters)
        + 1.5 * any(it != element and _letters(it) == letters for it in shared)
        - (line.linked > 0.5) * (0.5 if is_styled else 2)
        - is_followed
    )


def _has_prose(lines: list[Line]) -> bool:
    return any(len(line.text.encode()) > _PROSE for line in lines)


def _names_page(layout: Layout, n: int, element: str, names: frozenset[str]) -> bool:
    """Say whether a shown part of the title is the page's own, though another part is longer."""
    line = layout.lines[n]
    others = [it for it in SEPARATOR.split(element) if _letters(it) not in names]
    longest = max(others, key=len, default="")
    if not longest.isascii():  # in Chinese, a space parts them too
        longest = max(re.split(r"(?<=[\u3400-\u9fff]) (?=[^\0-\x7f])", longest), key=len)
    if len(_letters(line.text)) >= len(_letters(longest)) or line.text not in element:
        return True
    if not _is_styled_as_title(layout, line):
        return (
            line.linked < 0.5
            and element.startswith(line.text)
            and _is_discussed(layout, n, line.text)
        )
    if layout.tags[line.block] != "h1" and element.startswith(line.text):
        return True
    return _is_discussed(layout, n, line.text) or not _is_discussed(layout, n, longest)


def _is_discussed(layout: Layout, n: int, title: str) -> bool:
    """Say whether the prose below a line uses half of the words of a title."""
    below = (line.text for line in layout.lines[n + 1 : n + 2 * _ABOVE] if len(line.text) > 40)
    prose, words = " ".join(below)[:3000].casefold(), _words(title)
    return 2 * sum(word in prose for word in words) >= len(words) > 0


def _rewordings(layout: Layout, h1s: Iterable[int], title: str) -> Iterator[int]:
    """Yield the `h1`s that word a title in another way, as editors do for search engines."""
    for n in h1s:
        words = _words(_whole(layout, n))
        if len(words & _words(title)) >= max(2, len(words) / 3):
            yield n


def _declared(element: str, shared: Sequence[str], names: frozenset[str]) -> str:
    """Return the best of the head's titles, without the names that the site is known by."""
    stripped = (without_ends(it, lambda part: _letters(part) in names) for it in [element, *shared])
    titles = [it for it in stripped if it and _letters(it) not in names]
    if not titles:
        return element
    title = next((it for it in titles[1:] if it != titles[0] and _is_part(it, element)), titles[0])
    first, *rest = (part.encode() for part in SEPARATOR.split(title))
    is_headline = len(first) > max(_LABEL / 2, 1.5 * max(map(len, rest), default=0))
    return first.decode() if is_headline and title == element else title


def _heading_above(layout: Layout, title: Title, main: list[bool]) -> int | None:
    """Return the best heading between the title's line and the text's first paragraph."""
    if True not in main:
        return None
    lines, first = layout.lines, main.index(True)
    end = next((n for n in range(first, first + 2) if _has_prose(lines[n : n + 1])), first + 2)
    start = title.line + 1 if title.is_shown and title.line is not None else 0
    found = [
        n
        for n in range(max(start, first - _ABOVE), min(end, len(lines)))
        if lines[n].linked < 0.5
        and _is_styled_as_title(layout, lines[n])
        and lines[n].text not in title.text
        and not _DATELINE.search(lines[n].text[:12])
        and _may_head(layout, n, title.site_names)
    ]
    return max(
        found, key=lambda n: (_is_h1(layout, n), _is_dated(layout, n), n <= first, n), default=None
    )


def _is_dated(layout: Layout, n: int) -> bool:
    below = layout.lines[n + 1 : n + 3]
    return any(len(it.text) < 100 and it.linked < 0.5 and _DATELINE.search(it.text) for it in below)


def _outranks(layout: Layout, n: int, title: Title) -> bool:
    is_h1, is_dated = _is_h1(layout, n), _is_dated(layout, n)
    if not title.text or _letters(title.text) in title.site_names:
        return is_h1 or is_dated or not title.text
    is_label = len(title.text.encode()) <= _LABEL
    if title.is_shown and title.line is not None:
        if not is_label or _has_prose(layout.lines[title.line : n]):
            return False
        if not _is_h1(layout, title.line) and is_h1:
            return True
        # A menu lies between a site's name and a headline, but not before a subtitle.
        menu = sum(line.linked > 0.8 for line in layout.lines[title.line + 1 : n])
        return (is_h1 or is_dated) and (menu >= 3 or layout.lines[title.line].linked > 0.5)
    if is_dated and (is_h1 or is_label):
        return True
    own = layout.lines[n].text
    return is_h1 and (_is_discussed(layout, n, own) or not _is_discussed(layout, n, title.text))
