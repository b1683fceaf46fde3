"""One letter for each tag, so that regular expressions can read the structure of a page.

.     means nothing for layout         a A   start and end of a link
x     starts a hidden inline element   h     starts a link that is hidden
|     line break                       b     starts the body
m     `meta`                           l e   `link` that may matter, and `base`
t     `time`                           f     frame or `area`
i     picture or other embedded file   v     starts a video or a sound, whose text is hidden
d D   plain `div`                      c C   plain table cell
r R   plain table row                  p P   preformatted text
0-5   starts another block, or one of those above that has a hint; the digit is its `Hint`
]     ends another block
"""

import re

from focuscrawl.pages.hints import HIDDEN_ELEMENTS, block_hint, hides_inline

_BLOCKS = """address article aside blockquote caption center dd details dialog dir dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup html legend li
    main marquee menu nav noscript ol p section summary table ul"""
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
_TELLING_LINK = re.compile("canonical|alternate|sitemap|feed")
_MAX_REMEMBERED = 20_000
_MAX_REMEMBERED_LENGTH = 300


class _Letters(dict[str, str]):
    """Remembers the tags it has judged, since the pages of a site repeat the same ones."""

    def __missing__(self, tag: str) -> str:
        name, _, attributes = tag.partition(" ")
        letter = _FIRST_LETTERS.get(name, "x")
        if letter == "a":
            if ' href="' not in tag:
                letter = "."
            elif tag.count('"') > 2 and hides_inline(tag):
                letter = "h"
        elif letter in "0dcr":
            if hint := block_hint(name, attributes and tag):
                letter = "012345"[hint]
        elif letter == "x":
            letter = "x" if name in HIDDEN_ELEMENTS or (attributes and hides_inline(tag)) else "."
        elif letter == "l" and not _TELLING_LINK.search(tag.lower()):
            letter = "."
        if len(tag) <= _MAX_REMEMBERED_LENGTH:
            if len(self) >= _MAX_REMEMBERED:
                self.clear()
            self[tag] = letter
        return letter


_LETTERS = _Letters()


def letters_of(tags: list[str]) -> str:
    """Return a string with the letter of each tag at the tag's position."""
    return "".join(map(_LETTERS.__getitem__, tags))
