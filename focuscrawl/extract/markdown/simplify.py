"""Rewrites a page's content as the little HTML that Markdown can say.

Wrappers become paragraph breaks, emphasis and links never span a break or nest in their like,
addresses are absolute, and an element with no content is left out.
"""

import re
from collections.abc import Mapping
from html import escape
from itertools import accumulate
from urllib.parse import quote

from focuscrawl.core.urls.canonical import Resolver
from focuscrawl.extract.html.markup import attribute, one_line
from focuscrawl.extract.markdown.elements import ends_of, name_of
from focuscrawl.extract.markdown.formulas import DISPLAY, INLINE

_STYLES = {
    **dict.fromkeys(("b", "strong"), "b"),
    **dict.fromkeys(("i", "em"), "i"),
    **dict.fromkeys(("del", "s", "strike"), "del"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    **dict.fromkeys(("sup", "tex-sup"), "sup"),
    **dict.fromkeys(("sub", "tex-sub"), "sub"),
    **{name: name for name in ("a", INLINE, DISPLAY)},
}
_INNERMOST = ("code", INLINE, DISPLAY)
_GRID = ("tr", "td", "th")
_STRUCTURE = re.compile("h[1-6]|[ou]l|li|blockquote|table|caption|t[rdh]")
_BLOCK = re.compile(
    "address|article|aside|body|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form"
    f"|header|hgroup|legend|main|menu|nav|p|section|summary|{_STRUCTURE.pattern}"
)
_NUMBERED = re.compile(r' (colspan|rowspan|start|value)="\s*(\d{1,9})\s*"')
_LINE_NUMBERS = re.compile(
    r' class="(?:[^"]* )?(?:linenos?|(?:rouge-)?gutter|pre-numbering|lnt?)[" ]'
)
_LANGUAGE = re.compile(
    r'(?:^(?:pre|code)\b.*? lang="| data-lang(?:uage)?="|[" ]brush: ?'
    r'|[" ](?:(?:mw-highlight-)?lang(?:uage)?|(?:highlight-)?source|highlight)-'
    r'|[" ](?:sourceCode|hljs|highlight) )([a-zA-Z][\w+#]{0,19}(?:-c)?)(?=[" ;])'
)
_NO_LANGUAGE = ("default", "none", "notranslate", "undefined", "nohighlight", "en", "zh")
_UNSEEN = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u200b\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_WRAPPERS = 6  # levels around a block of code that may name its language
_MAX_DEPTH = 40  # the converter recurses
_BREAK = "<div></div>"


class _Output:
    """Collects HTML, and opens and closes the inline styles as each piece of content needs."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.styles: dict[str, tuple[str, int]] = {}  # by name: the start tag, and where it ends
        self._open: list[str] = []

    def block(self, html: str) -> None:
        self._close(0)
        if html != _BREAK or self.pieces[-1:] != [_BREAK]:
            self.pieces.append(html)

    def inline(self, html: str) -> None:
        names = sorted(self.styles, key=_INNERMOST.__contains__)
        wanted = [self.styles[name][0] for name in names]
        shared = 0
        while shared < min(len(wanted), len(self._open)) and wanted[shared] == self._open[shared]:
            shared += 1
        self._close(shared)
        if not html.isspace():
            self.pieces += [f"<{tag}>" for tag in wanted[shared:]]
            self._open = wanted
        self.pieces.append(html)

    def _close(self, kept: int) -> None:
        while len(self._open) > kept:
            self.pieces.append(f"</{name_of(self._open.pop())}>")


def simplified(
    tags: list[str], texts: list[str], pictures: Mapping[int, str], resolver: Resolver
) -> str:
    """Return the HTML of what is not blank in `texts`, and of the `img` tags in `pictures`."""
    ends = ends_of(tags)
    texts = [_UNSEEN.sub("", text).replace("&nbsp;", " ") for text in texts]
    has_content = (bool(text.strip()) or n in pictures for n, text in enumerate(texts))
    before = [0, *accumulate(has_content)]
    output = _Output()
    blocks: list[tuple[int, str]] = []  # the open ones: each one's start, and its name if written
    written: list[str] = []
    position = 0
    while position < len(tags):
        tag, end = tags[position], ends[position]
        name = name_of(tag)
        is_empty = before[end] == before[position]
        if blocks and position >= ends[blocks[-1][0]]:
            output.block(f"</{written.pop()}>" if blocks.pop()[1] else _BREAK)
        elif end > position and _LINE_NUMBERS.search(tag) and _is_digits(texts[position:end]):
            position = end
        elif name == "pre" and not is_empty:
            around = [tags[start] for start, _ in reversed(blocks[-_WRAPPERS:])]
            output.block(_code_block(tags, texts, ends, position, around))
            position = end
        elif name in _STYLES and end > position:
            if opening := _style(name, tag, position, resolver):
                output.styles.setdefault(_STYLES[name], (opening, end))
        elif name.startswith("/") and name[1:] in _STYLES:
            output.styles = {key: it for key, it in output.styles.items() if it[1] > position}
        elif position in pictures:
            output.inline(pictures[position])
        elif name in ("br", "hr"):
            if 0 < before[position] < before[-1]:
                output.block(f"<{name}>")
        elif _BLOCK.fullmatch(name) and end > position:
            # An empty cell holds its column's place.
            is_wanted = not is_empty or (name in _GRID and written[-1:] in (["table"], ["tr"]))
            has_room = len(written) < _MAX_DEPTH and not (written and written[-1][0] == "h")
            if is_wanted and has_room and _STRUCTURE.fullmatch(name):
                numbers = "".join(f' {key}="{value}"' for key, value in _NUMBERED.findall(tag))
                output.block(f"<{name}{numbers}>")
                blocks.append((position, name))
                written.append(name)
            else:
                output.block(_BREAK)
                blocks.append((position, ""))
                position = end - 1 if is_empty else position
        if text := texts[position]:
            output.inline(text)
        position += 1
    output.block(_BREAK)
    return "".join(output.pieces)


def picture(url: str, tag: str) -> str:
    """Return the `img` tag for a picture, given its absolute address and its tag as written."""
    alt = one_line(attribute(tag, "alt") or attribute(tag, "title"))
    return f'<img src="{escape(url)}" alt="{escape(alt)}">'


def _style(name: str, tag: str, position: int, resolver: Resolver) -> str:
    """Return an inline element's start tag. Neighbours with the same one are merged."""
    if name in (INLINE, DISPLAY):
        return f'{name} n="{position}"'
    return _link(tag, resolver) if name == "a" else _STYLES[name]


def _link(tag: str, resolver: Resolver) -> str:
    """Return the start tag of a link to a web or mail address, or nothing for any other."""
    href = attribute(tag, "href").strip()
    if href.lower().startswith(("mailto:", "tel:")):
        url: str | None = quote(href, safe=":@?=&%+,")
    elif href and not href.startswith("#") and (url := resolver.resolve(href)):
        fragment = quote(href.partition("#")[2], safe="%/?:@!$&'()*+,;=")
        url += f"#{fragment}" if fragment and "#" not in url else ""
    else:
        url = None
    return f'a href="{escape(url)}"' if url else ""


def _is_digits(texts: list[str]) -> bool:
    return len(texts) < 10_000 and all(word.isdigit() for text in texts for word in text.split())


def _code_block(
    tags: list[str], texts: list[str], ends: list[int], start: int, around: list[str]
) -> str:
    naming = (tag for tag in tags[start + 1 : start + 4] if name_of(tag) == "code")
    found = (name for tag in (*naming, tags[start], *around) for name in _LANGUAGE.findall(tag))
    language = next((name.lower() for name in found if name.lower() not in _NO_LANGUAGE), "")
    code, position = ["\n"], start
    while position < ends[start]:
        tag = tags[position]
        if _LINE_NUMBERS.search(tag) and _is_digits(texts[position : ends[position]]):
            position = ends[position] if position > start else position
        elif name_of(tag) == "br" or (
            _BLOCK.fullmatch(name_of(tag).lstrip("/")) and code[-1][-1] != "\n"
        ):
            code.append("\n")
        if texts[position]:
            code.append(texts[position])
        position += 1
    return f'<pre lang="{language}">{"".join(code)}</pre>'
