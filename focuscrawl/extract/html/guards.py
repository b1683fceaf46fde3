"""Defuses the markup on which a browser's parsing rules take quadratic time or memory.

The parser compares each attribute of a tag with the earlier ones, looks through a `select` at each
option, and copies every unclosed formatting element (`a`, `b`, `font`...) into each later
paragraph. These guards cannot tell markup from the inside of a script or a comment, so they only
rename and insert: on a false alarm they remove nothing.
"""

import re
from collections.abc import Iterator

from focuscrawl.core.limits import MAX_ATTRIBUTES, MAX_URL_LENGTH, TAGS_PER_SLICE

_FLAGS = re.ASCII | re.IGNORECASE
_NAMES = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING = re.compile(rf"<(?:{_NAMES})(?=[\s/>])", _FLAGS)
_FORMATTING_END = re.compile(rf"</(?:{_NAMES})(?=[\s/>])", _FLAGS)
_SELECT = re.compile(r"<(/?)select(?=[\s/>])", _FLAGS)
# A quick filter for `select`, and for formatting tags that have attributes.
_MAYBE_COSTLY = re.compile(
    r"<(?:[bcefinstuBCEFINSTU](?![pPdDrRhH])[a-zA-Z]{0,5}+[\s/][^>]*|[sS](?i:elect))", re.ASCII
)
# What may be copied, were no formatting element ever closed.
_MAX_COPIES = 500_000
_MAX_COPIED_LENGTH = 25_000_000
# A page within these bounds cannot cost much, whatever is in it.
_SHORT = 30_000
_FEW_TAGS = 1_400

# Nearly every tag is short, and its first `>` is surely its end. This finds the others.
_UNUSUAL = re.compile(
    r"""<[a-zA-Z](?![^>']{0,500}+(?<=[^=\s]")>|[^>"']{0,500}+>|[^>']{0,500}(?<=[^=\s]") ?/>)""",
    re.ASCII,
)
# The same at twice the speed, but blind to a `>` in single quotes, which the second one finds.
_PLAINLY_UNUSUAL = re.compile(
    r"""<[a-zA-Z](?![^>]{0,500}+>(?:(?<=[^=\s]">)|(?<=[^=\s]"/>)|(?<=[^=\s]" />))"""
    r"""|[^>"']{0,500}+>)""",
    re.ASCII,
)
_IN_SINGLE_QUOTES = re.compile(r"""'(?<=[=\s]')[^'>]*+(?<=["/])>""", re.ASCII)
_TAG = re.compile(
    r"<([^\s/>]++)(?:[\s/]*+[^\s/>][^\s/>=]*+"
    rf"""(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+){{0,{MAX_ATTRIBUTES}}}+[\s/]*+""",
    re.ASCII,
)


def defuse(html: str, tags: int) -> str:
    """Return `html`, changed only if it is huge or hostile. `tags` is how many it has."""
    if len(html) <= _SHORT and tags <= _FEW_TAGS and tags * len(html) <= _MAX_COPIED_LENGTH:
        return html
    pieces = []
    done = 0
    for position, insertion in sorted(_insertions(html)):
        pieces += [html[done:position], insertion]
        done = position
    html = "".join([*pieces, html[done:]])

    candidates = set(_MAYBE_COSTLY.findall(html))
    costly = list(filter(_FORMATTING.match, candidates))
    # Of identical tags the parser copies three at most.
    if (
        tags > TAGS_PER_SLICE
        or 3 * tags * len(costly) > _MAX_COPIES
        or 3 * tags * sum(map(len, costly)) > _MAX_COPIED_LENGTH
    ):
        html = _FORMATTING_END.sub("</span", _FORMATTING.sub("<span", html))
    if tags > 2_000 and any(tag[:7].lower() == "<select" for tag in candidates):
        html = _SELECT.sub(r"<\1datalist", html)
    return html


def _insertions(html: str) -> Iterator[tuple[int, str]]:
    """Yield the text that ends a crowded tag, or renames a long one that would be copied."""
    budget = 8 * len(html) + 100_000
    starts = {unusual.start() for unusual in _PLAINLY_UNUSUAL.finditer(html)}
    for value in _IN_SINGLE_QUOTES.finditer(html):
        since = html.rfind(">", 0, value.start()) + 1
        starts.update(unusual.start() for unusual in _UNUSUAL.finditer(html, since, value.end()))
    for position in sorted(starts):
        tag = _TAG.match(html, position)
        assert tag is not None
        start, end = tag.span()
        budget -= end - start
        if budget < 0:
            # Only tags that begin inside one another get here. The rest is not read as markup.
            yield start, "<noembed>"
            return
        if html[end : end + 1] not in ">":
            yield end, ">"
        if tag[1] in ("a", "A"):
            if end - start > MAX_URL_LENGTH + 500:
                yield tag.end(1), "rea"  # an `area` is still a link
        elif end - start > 500 and _FORMATTING.match(html, start):
            yield tag.end(1), "-long"
