"""Take out of a page, before it is parsed, markup that costs much and says nothing."""

import re
from functools import lru_cache

from focuscrawl.pages.hints import hides_inline
from focuscrawl.pages.limits import MAX_SCRIPT_LENGTH

_CODE = re.compile(r"<(script|style)(?: [^<>]*+)?>")
# A syntax highlighter's token. Such spans are most of the tags of a manual.
_HIGHLIGHT = re.compile(r'<span(?<![<&]<span) class="[a-z0-9]{1,3}">([^<]*+)(?<!&)</span>')
# Any styled run of text, with nothing before it that would join with it into a tag or an entity.
_NAMES = "|".join(f"{name}(?<![<&]<{name})" for name in ("span", "code", "em", "strong"))
# An empty branch is much quicker than `?` after a group.
_STYLED = re.compile(rf'<(({_NAMES})(?: class="[^"<>]{{0,100}}+"|))>([^<]*+)(?<!&)</\2>')


def without_styling(html: str) -> str:
    """Unwrap the inline elements that hold only text, unless their class says something."""
    pieces = _STYLED.split("".join(_HIGHLIGHT.split(html)))
    tags = pieces[1::4]
    if telling := set(filter(_is_telling, set(tags))):
        for n, tag in enumerate(tags):
            if tag in telling:
                pieces[4 * n + 3] = f"<{tag}>{pieces[4 * n + 3]}</{pieces[4 * n + 2]}>"
    del pieces[1::4], pieces[1::3]
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _is_telling(tag: str) -> bool:
    return hides_inline(tag) or "author" in tag or "byline" in tag


def without_code(html: str) -> tuple[str, list[tuple[str, str]]]:
    """Empty the long scripts and styles, which are half of a modern page, before anything else.

    This is only a short cut, so it passes over any that might be inside a comment or a value.
    """
    pieces, scripts = [], []
    done = position = 0
    while start := _CODE.search(html, position):
        position = html.find(f"</{start[1]}", start.end())
        if position < 0:
            break
        if position - start.end() <= MAX_SCRIPT_LENGTH:
            continue
        code = html[start.end() : position]
        after_tag = html[max(start.start() - 80, 0) : start.start()].rstrip().endswith(">")
        if after_tag and "-->" not in code and "</S" not in code:
            pieces.append(html[done : start.end()])
            done = position
            if "ld+json" in start[0]:
                scripts.append(('script type="application/ld+json"', code))
    return "".join([*pieces, html[done:]]), scripts
