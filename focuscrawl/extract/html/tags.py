"""Encodes each tag as one letter, so that regular expressions can read a page's structure.

.     means nothing for layout         a A   start and end of a link
x     starts a hidden inline element   h     starts a link that is hidden
|     line break                       b     starts the body
m     `meta`                           l e   `link` that may matter, and `base`
t     `time`                           f     frame or `area`
i     picture or other embedded file   v     starts a video or a sound, whose text is hidden
d D   plain `div`                      c C   plain table cell
r R   plain table row                  p P   preformatted text
0-5   starts another block, or one of those above that has a hint; the digit is its `Hint`
]     ends another block               s     starts an exponent, a subscript or a fraction
"""

import re
from itertools import accumulate

from focuscrawl.extract.html.hints import (
    HIDDEN_ELEMENTS,
    Hint,
    block_hint,
    hides_inline,
    opens_panel,
)

_BLOCKS = """address article aside blockquote caption center dd details dialog dir dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup html legend li
    main marquee menu nav noscript ol p section summary table ul"""
_CONTROLS = "button datalist input select textarea"
_VOID = "basefont bgsound col input keygen param track wbr"
_PAIRS = {
    **dict.fromkeys(_BLOCKS.split(), "0]"),
    **dict.fromkeys(_VOID.split(), ".."),
    **dict.fromkeys(("area", "frame", "iframe"), "f."),
    **dict.fromkeys(("img", "amp-img", "source", "embed", "object"), "i."),
    **dict.fromkeys(("video", "audio"), "v."),
    **dict.fromkeys(("td", "th"), "cC"),
    **dict.fromkeys(("br", "hr"), "|."),
    **dict.fromkeys(("pre", "listing"), "pP"),
    "a": "aA",
    "base": "e.",
    "body": "b]",
    "link": "l.",
    "meta": "m.",
    "time": "t.",
    "div": "dD",
    "tr": "rR",
}
_FIRST_LETTERS = {name: pair[0] for name, pair in _PAIRS.items()}
_FIRST_LETTERS |= {f"/{name}": pair[1] for name, pair in _PAIRS.items()}
_USEFUL_LINK = re.compile("canonical|alternate|sitemap|feed")
_MARK = "!"
_CLICKABLE = frozenset(f"{_BLOCKS} {_CONTROLS} a div font span td tr link meta param".split())
_PLAIN_ANCHORS = ('a href="/', 'a href="h')
_DEAD_HREF = re.compile(r' href="(?:#*+!?"|(?i:javascript):(?:;|"|void\(0|(.)))')  # or has code
_NOTATION = frozenset(("sup", "sub", "msup", "msub", "msubsup", "mfrac"))
_SHIFTED = re.compile(r"vertical-align: ?su(?:per|b)\b")
_MAX_CACHED = 20_000
_MAX_CACHED_LENGTH = 300


class _Letters(dict[str, str]):
    """Caches the letter of each tag, since the pages of a site repeat the same ones."""

    def __missing__(self, tag: str) -> str:
        name, _, attributes = tag.partition(" ")
        letter = _FIRST_LETTERS.get(name, "x")
        if letter == "a":
            if ' href="' not in tag or (' href="#' in tag and _is_toggle(tag)):
                letter = "."
            elif tag.count('"') > 2 and hides_inline(tag):
                letter = "h"
        elif letter in "0dcr":
            hint = block_hint(name, attributes and tag)
            if hint > (Hint.CONTENT if name == "tr" else Hint.NONE):
                letter = "012345"[hint]
        elif letter == "x":
            letter = _inline_letter(name, tag)
        elif letter == "l" and not _USEFUL_LINK.search(tag.lower()):
            letter = "."
        if name in _CLICKABLE and not tag.startswith(_PLAIN_ANCHORS):
            letter += _MARK * _may_lead(name, tag)
        if len(tag) <= _MAX_CACHED_LENGTH:
            if len(self) >= _MAX_CACHED:
                self.clear()
            self[tag] = letter
        return letter


_LETTERS = _Letters()


def _inline_letter(name: str, tag: str) -> str:
    if name != tag and hides_inline(tag):
        return "x"
    if name in HIDDEN_ELEMENTS:
        return "." if name == "button" and opens_panel(tag) else "x"
    return "s" if name in _NOTATION or ("-align" in tag and _SHIFTED.search(tag)) else "."


def _is_toggle(tag: str) -> bool:
    return opens_panel(tag) and (" aria-" in tag or 'toggle="' in tag)


def _may_lead(name: str, tag: str) -> bool:
    """Say whether a tag may name an address in some other way than a plain anchor does."""
    if name == "a" and ' href="' in tag:
        if ' href="h' in tag or not (href := _DEAD_HREF.search(tag)):
            return False
        if href[1]:
            return True
    if name == "link":
        return ' rel="next' in tag
    if name == "meta":
        return "pdf_url" in tag[:40]
    if name in ("select", "datalist", "textarea") or "onclick" in tag or ".pdf" in tag:
        return True
    return " data-" in tag and (" data-href" in tag or " data-link=" in tag or " data-url" in tag)


def letters_of(tags: list[str]) -> tuple[str, list[int]]:
    """Return a string with the letter of each tag at its position, and those that `_may_lead`.

    They are marked in the cache, since a search of each page for them would cost far more.
    """
    runs = "".join(map(_LETTERS.__getitem__, tags)).split(_MARK)
    return "".join(runs), [end - 1 for end in accumulate(map(len, runs[:-1]))]
