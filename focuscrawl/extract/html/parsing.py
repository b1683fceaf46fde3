"""Parses a page as a browser does, and returns the tree as a flat run of tags and texts.

Walking the parser's tree from Python costs twenty times the parse. Its serialised form is as good
and far cheaper to read: every element is closed, names are in lower case, values stand in double
quotes, and `<` and `>` are escaped in text and values alike.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice, pairwise
from typing import NamedTuple

from resiliparse.parse.html import HTMLTree

from focuscrawl.core.limits import MAX_CARRIED_DEPTH, MAX_MARKUP, MAX_TAGS, TAGS_PER_SLICE
from focuscrawl.extract.html.guards import defuse
from focuscrawl.extract.html.thinning import without_code, without_styling

# Comments, and the elements whose content is not markup. The end of the page ends them too.
_RAW = "|".join(
    f"{name}(?: [^>]*+|)>((?:[^<]++|<(?!/{name}>))*+)[^>]*+"
    for name in ("script", "style", "iframe", "noframes", "noembed", "xmp", "plaintext")
)
_NOT_MARKUP = re.compile(f"<(?:!--(?:[^>]++|(?<!--)>)*+|{_RAW})>?")
_TAG = re.compile(r"<([^>]*)>?")
_END_TAG = re.compile(r"</([^>]+)>")
_CUT = "<!--focuscrawl:cut-->"


class Markup(NamedTuple):
    """A parsed page."""

    tags: list[str]  # in document order, without their angle brackets
    texts: list[str]  # the text after each tag, escaped
    scripts: list[tuple[str, str]]  # the start tag and the content of each
    complete: bool  # false if a limit cut the page short
    source: str = ""  # as it came, with its long scripts


def parse(html: str, styled: bool = False) -> Markup:
    """Parse any text at all, in time that is linear in its length.

    `styled` keeps all emphasis and inline code, which plain text has no use for.
    """
    source = html
    html, scripts, held = without_code(html)
    html = html if styled else without_styling(html)
    count = html.count("<")
    html = defuse(html, count)
    page = _serialised(html) if count <= TAGS_PER_SLICE else "".join(_in_slices(html))
    complete = count <= MAX_TAGS and len(page) <= MAX_MARKUP

    def set_aside(found: re.Match[str]) -> str:
        if not (group := found.lastindex):
            return ""
        tag, content = found.string[found.start() + 1 : found.start(group) - 1], found[group]
        name = tag.partition(" ")[0]
        if name in ("xmp", "plaintext"):
            return f"<pre>{escape(content.partition('</plaintext>')[0], quote=False)}</pre>"
        if name == "script":
            scripts.append((tag, held.get(content, content) if held else content))
        return f"<{tag}>" if name == "iframe" else ""

    page = _NOT_MARKUP.sub(set_aside, page[:MAX_MARKUP])
    tokens = page.replace(">", "<").split("<")
    if len(tokens) != 2 * page.count(">") + 1:
        # A `<` in the name of a tag or an attribute has upset the quick way.
        tokens = _TAG.split(page)
    return Markup(tokens[1::2], tokens[2::2], scripts, complete, source)


def _serialised(html: str) -> str:
    tree = HTMLTree.parse(html)
    root = document.first_element_child if (document := tree.document) else None
    return root.html if root else ""


def _in_slices(html: str) -> Iterator[str]:
    """Parse a long page a slice at a time, each inside the elements that the last left open."""
    starts = islice(re.finditer("<", html), TAGS_PER_SLICE, MAX_TAGS + 1, TAGS_PER_SLICE)
    ends = [start.start() for start in starts]
    if len(ends) * TAGS_PER_SLICE < MAX_TAGS:
        ends.append(len(html))
    opening = closing = comment = ""
    length = 0
    for start, end in pairwise([0, *ends]):
        # A comment goes into the innermost open element, so only end tags can follow this one.
        done, cut, rest = _serialised(opening + comment + html[start:end] + _CUT).rpartition(_CUT)
        if not cut:
            done, rest = rest, ""
        resumed = opening.replace("<html><body>", "<html><head></head><body>") + comment
        if done.startswith(resumed):
            yield done[len(resumed) :]
        else:
            yield ("-->" if comment else "") + closing + done
        in_comment = done.rfind("<!--") > max(done.rfind("-->"), done.rfind("</script>"))
        comment = "<!--" if in_comment else ""
        names = _END_TAG.findall(rest)
        if len(names) > MAX_CARRIED_DEPTH:
            yield rest
            names = []
        opening = "".join(f"<{name}>" for name in reversed(names))
        closing = "".join(f"</{name}>" for name in names)
        length += len(done) - len(resumed) + len(rest)
        if length > 2 * MAX_MARKUP:
            break
    yield ("-->" if comment else "") + closing
