"""Strips markup that is slow to parse and says nothing, before the page is parsed."""

import re

from focuscrawl.core.limits import MAX_READ_SCRIPT, MAX_SCRIPT_LENGTH
from focuscrawl.extract.html.hints import hides_inline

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
    if kept := set(filter(_has_hint, set(tags))):
        for n, tag in enumerate(tags):
            if tag in kept:
                pieces[4 * n + 3] = f"<{tag}>{pieces[4 * n + 3]}</{pieces[4 * n + 2]}>"
    del pieces[1::4], pieces[1::3]
    return "".join(pieces)


def _has_hint(tag: str) -> bool:
    return hides_inline(tag) or "author" in tag or "byline" in tag


def without_code(html: str) -> tuple[str, list[tuple[str, str]], dict[str, str]]:
    """Empty the long scripts and styles, which are half of a modern page, before anything else.

    This is only a short cut, so it passes over any that might be inside a comment or a value.
    Also return the JSON-LD, and each script that may hold links under the comment left for it.
    """
    pieces, scripts = [], []
    held: dict[str, str] = {}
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
            elif start[1] == "script" and (len(code) <= MAX_READ_SCRIPT or "xml" in start[0]):
                pieces.append(f"/*focuscrawl:{len(held)}*/")
                held[pieces[-1]] = code
    return "".join([*pieces, html[done:]]), scripts, held
