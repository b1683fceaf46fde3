"""Writes simplified HTML in Markdown's syntax, with markdownify.

The overrides keep a stranger's text from being read as markup, and lay out tables and formulas.
"""

import re
from textwrap import indent
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from focuscrawl.extract.html.markup import preformatted
from focuscrawl.extract.markdown.tables import Cell, pipe_table

_MARKUP = re.compile(r"[`*\[\]$~]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|<(?![\s=])|&(?=#?\w+;)")
_BLOCK_MARK = re.compile(
    r"^\s*+(?:\d{1,9}(?=[.)](?:\s|$))|(?=[>|]|[-=:][-=:|\s]*+$|(?:#+|[-+])(?:\s|$)))"
)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_BACKTICKS = re.compile("`+")
_TAG_OR_LINK = re.compile(r"<(?=[a-zA-Z/!?])|\](?=[(\[:])")
_IN_LINE = ("a", "b", "i", "del", "code", "sup", "sub", "img", "tex-inline")
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_BLANK_LINES = re.compile(r"\n{3,}")
_EMPTY_LINE = "\ufdef"  # a noncharacter, which keeps those of code from being collapsed
_LAYOUT_CELL = 1_500  # characters, in several lines


def escaped(text: str, starts_line: bool = True) -> str:
    """Escape what Markdown would read as markup in one line of text, and nothing else."""
    text = _MARKUP.sub(r"\\\g<0>", text)
    return _BLOCK_MARK.sub(r"\g<0>\\", text, count=1) if starts_line and text.strip() else text


def paragraphs(text: str) -> str:
    """Return plain text as Markdown, with a paragraph for each line."""
    return "\n\n".join(escaped(line.strip()) for line in preformatted(text).splitlines())


def markdown_of(html: str) -> str:
    """Convert what `simplify.simplified` returns."""
    converter = _Converter(heading_style=ATX, bullets="-")
    markdown = converter.convert_soup(BeautifulSoup(html, "html.parser"))
    return _blocks(markdown).replace(_EMPTY_LINE, "")


class _Converter(MarkdownConverter):
    """markdownify calls `convert_<tag>` with each element and the Markdown of its content."""

    def process_text(self, node: Any, parent_tags: Any = ()) -> str:
        if "pre" in parent_tags:
            return str(node)
        text, before, after = _SPACES.sub(" ", node), node.previous_sibling, node.next_sibling
        if not {"code", "tex-inline", "tex-display"}.isdisjoint(parent_tags):
            return text
        is_inside = node.parent is not None and node.parent.name in _IN_LINE
        starts_line = not is_inside and (before is None or before.name not in _IN_LINE)
        if not is_inside and (after is None or after.name not in _IN_LINE):
            text = text.rstrip()
        text = text.lstrip() if starts_line else text
        text = escaped(text, starts_line and _HEADINGS.isdisjoint(parent_tags))
        return f"{text[:-1]}\\!" if text.endswith("!") and after and after.name == "a" else text

    def convert_div(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return "\n\n"

    def convert_hN(self, level: int, element: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify would drop those in a cell, and a whole page may be in one."""
        text = re.sub(r"(?<!\S)#+$", r"\\\g<0>", _SPACES.sub(" ", text).strip())
        return f"\n\n{'#' * level} {text}\n\n" if text else ""

    def convert_br(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        before, after = element.previous_sibling, element.next_sibling
        return "  \n" if _is_words(before) and _is_words(after) else "\n\n"

    def convert_a(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return _wrapped(text, "[", f"]({_destination(element['href'])})")

    def convert_img(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return f"![{escaped(str(element['alt']), False)}]({_destination(element['src'])})"

    def convert_b(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return _emphasis(element, text, "**")

    def convert_i(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return _emphasis(element, text, "*")

    def convert_del(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return _emphasis(element, text, "~~")

    def convert_sup(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return _wrapped(text, f"<{element.name}>", f"</{element.name}>")

    convert_sub = convert_sup

    def convert_pre(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        code = element.get_text().rstrip().lstrip("\n")
        if "\n" not in code and not {"td", "th"}.isdisjoint(parent_tags) and not element["lang"]:
            return f"\n\n{self.convert_code(element, code, set())}\n\n"  # type: ignore[attr-defined]
        element["is_block"] = "yes"
        code = "\n".join(line or _EMPTY_LINE for line in code.splitlines())
        fence = "`" * max([2, *map(len, _BACKTICKS.findall(code))]) + "`"
        return f"\n\n{fence}{element['lang']}\n{code}\n{fence}\n\n" if code else ""

    def convert_tex_inline(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return f"${_harmless_tex(text)}$"

    def convert_tex_display(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        if element.parent is not None and element.parent.name in _IN_LINE:
            return f"${_harmless_tex(text)}$"
        return f"\n\n$${_harmless_tex(text)}$$\n\n"

    def convert_li(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify counts the earlier items at each one, and ignores `value`."""
        marker, parent = "- ", element.parent
        if parent is not None and parent.name == "ol":
            number = int(str(element.get("value", parent.get("next", parent.get("start", "1")))))
            marker, parent["next"] = f"{number}. ", str(number + 1)
        return f"\n{marker}{indent(_blocks(text), ' ' * len(marker)).lstrip()}\n" if text else ""

    def convert_ul(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        text, parent, before = text.strip(), element.parent, element.find_previous_sibling()
        if before is not None and before.name == "li":  # as editors write a nested list
            return f"\n{indent(text, '    ')}\n"
        # Only a list that starts at 1 can follow a line of text directly.
        is_tight = parent is not None and parent.name == "li" and text.startswith(("- ", "1. "))
        return f"\n{text}\n\n" if is_tight else f"\n\n{text}\n\n"

    convert_ol = convert_ul

    def convert_blockquote(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify would drop one in a cell too."""
        lines = (f"> {line}" if line else ">" for line in _blocks(text).split("\n"))
        return "\n".join(["\n", *lines, "\n"])

    def convert_td(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """The table is converted after its cells, so each keeps its Markdown for it."""
        element["markdown"] = text.strip()
        return f"\n\n{text.strip()}\n\n"

    convert_th = convert_caption = convert_td

    def convert_tr(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """A table that only lays out the page is written as its cells' blocks, which is `text`."""
        rows = [
            [_cell(cell) for cell in row.find_all(("td", "th"), recursive=False)]
            for row in element.find_all("tr", recursive=False)
        ]
        if _is_layout(element, rows) or not (table := pipe_table(rows)):
            return f"\n\n{text}\n\n"
        element["is_block"] = "yes"
        captions = (it["markdown"] for it in element.find_all("caption", recursive=False))
        return "\n\n".join(["", *map(str, captions), table, ""])


def _blocks(markdown: str) -> str:
    return _BLANK_LINES.sub("\n\n", markdown.strip())


def _cell(element: Tag) -> Cell:
    columns, rows = (int(str(element.get(name, "1"))) for name in ("colspan", "rowspan"))
    return Cell(str(element["markdown"]), element.name == "th", columns, rows)


def _is_layout(table: Tag, rows: list[list[Cell]]) -> bool:
    """Say whether its cells hold what a Markdown table cannot, or are a page's columns."""
    if table.find(is_block=True):
        return True
    cells = [cell for row in rows for cell in row]
    if any(cell.is_header for cell in cells):
        return False
    longest = max((len(cell.text) for cell in cells if "\n" in cell.text), default=0)
    return longest > (_LAYOUT_CELL if len(rows) > 1 else 0) or bool(table.find(("h1", "h2", "h3")))


def _is_words(node: Any) -> bool:
    return node is not None and (
        node.name in _IN_LINE or (node.name is None and bool(node.strip()))
    )


def _wrapped(text: str, opening: str, closing: str) -> str:
    core = text.strip()
    return text.replace(core, f"{opening}{core}{closing}", 1) if core else text


def _emphasis(element: Any, text: str, mark: str) -> str:
    """Marks between a letter and punctuation do not count, as is usual in Chinese. Tags do."""
    sides = ((element.previous_sibling, -1, 0), (element.next_sibling, 0, -1))
    for node, outer, inner in sides:
        if node is None or not text or text[inner].isspace():
            continue
        if node.name in ("b", "i", "del") or (
            node.name is None and node[outer].isalnum() and not text[inner].isalnum()
        ):
            return _wrapped(text, f"<{element.name}>", f"</{element.name}>")
    return _wrapped(text, mark, mark)


def _destination(url: object) -> str:
    return re.sub(r"[\s()<>\\`|$]", lambda found: quote(found[0]), str(url))


def _harmless_tex(tex: str) -> str:
    """TeX ignores these spaces, and a reader that knows no formulas then finds no tag or link."""
    return _TAG_OR_LINK.sub(r"\g<0> ", tex.strip()).replace("`", "‘")
