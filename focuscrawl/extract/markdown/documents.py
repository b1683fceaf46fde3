"""Makes Markdown of Office files, PDFs and Markdown files.

Each goes by way of HTML, so that its links, tables and escapes come out as those of a web page.
"""

import re
from collections.abc import Iterable
from html import escape, unescape

import anydoc
from anydoc import Block, Cell, Inline, List, Table
from markdown_it import MarkdownIt

from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.documents.containers import LEVEL, LOWERED, RAISED
from focuscrawl.extract.documents.office import all_blocks, open_office
from focuscrawl.extract.html.markup import attribute
from focuscrawl.extract.html.parsing import parse
from focuscrawl.extract.markdown.formulas import DISPLAY, INLINE
from focuscrawl.extract.markdown.simplify import picture, simplified
from focuscrawl.extract.markdown.syntax import markdown_of

_SHIFTED = re.compile(f"([{RAISED}{LOWERED}])([^{LEVEL}]*+){LEVEL}?")
_STYLES = {"bold": "b", "italic": "i", "strike": "del", "code": "code"}
_PDF_TAGS = re.compile(r"&lt;(/?(?:u|sup|sub|br))&gt;")  # those that anydoc writes
_TAG = re.compile("<[^>]*>")
_LETTERS = re.compile(r"[^\W\d_]+")  # a list's numbers are no text in HTML
_RUN = 4
_LEAST_SHARE = 0.95


def office_markdown(body: bytes, url: str) -> str | None:
    """Return None for a file with too many tags as HTML. So do the next two."""
    return _converted(_blocks(all_blocks(open_office(body)[1])), url)


def tidied_markdown(source: str, url: str) -> str | None:
    return _converted(_rendered(source), url)


def pdf_markdown(body: bytes, page: Page) -> str | None:
    """Guess headings, lists and tables from the layout. Return None if text is lost or jumbled."""
    try:
        guessed = anydoc.to_markdown_bytes(body, "pdf", ocr="reject")  # nothing is sent anywhere
    except anydoc.ConvertError:
        return None
    html = _PDF_TAGS.sub(r"<\1>", _rendered(guessed))
    wanted, found = _runs(page.text), _runs(unescape(_TAG.sub("", html)))
    return _converted(html, page.url) if len(wanted & found) >= _LEAST_SHARE * len(wanted) else None


def _runs(text: str) -> set[str]:
    """Return the runs of a few letters, which tell of their order too."""
    letters = "".join(_LETTERS.findall(text))
    return {letters[start : start + _RUN] for start in range(len(letters))}


def _rendered(markdown: str) -> str:
    reader = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return str(reader.render(markdown))


def _converted(html: str, url: str) -> str | None:
    markup, resolver = parse(html, styled=True), Resolver(normalize(url))
    if not markup.complete:
        return None
    pictures = {
        position: picture(address, tag)
        for position, tag in enumerate(markup.tags)
        if tag.startswith("img ") and (address := resolver.resolve(attribute(tag, "src")))
    }
    return markdown_of(simplified(markup.tags, markup.texts, pictures, resolver))


def _blocks(blocks: Iterable[Block]) -> str:
    return "".join(map(_block, blocks))


def _block(block: Block) -> str:
    if (content := block.content) is not None:
        return _element(f"h{min(block.level, 6)}" if block.level else "p", _inlines(content))
    if table := block.table:
        return _table(table)
    if listed := block.list:
        return _list(listed)
    if block.kind == "math":
        return _element("p", _element(DISPLAY, escape(block.text or "")))
    if block.kind == "code_block":
        return f'<pre lang="{escape(block.lang or "")}">{escape(block.text or "")}</pre>'
    return "<hr>" if block.kind == "rule" else _element("blockquote", _blocks(block.blocks or ()))


def _list(listed: List) -> str:
    """A label that Markdown cannot count, such as 第三条, stands as text after a bullet."""
    items = listed.items
    labels = [f"<p>{escape(item.marker_label)} " if item.marker_label else "" for item in items]
    contents = (_blocks(item.blocks) for item in items)
    html = "".join(
        _element("li", label + content.removeprefix("<p>" if label else ""))
        for label, content in zip(labels, contents, strict=True)
    )
    is_counted = listed.marker != "bullet" and not any(labels)
    return f'<ol start="{listed.start}">{html}</ol>' if is_counted else _element("ul", html)


def _table(table: Table) -> str:
    rows = [[cell for slot in row if (cell := slot.cell)] for row in table.grid]
    if table.kind == "layout":
        return "".join(_blocks(cell.blocks) for row in rows for cell in row)
    cells = (
        _element("tr", "".join(_cell(cell, n == 0) for cell in row)) for n, row in enumerate(rows)
    )
    return _element("table", "".join(cells))


def _cell(cell: Cell, is_header: bool) -> str:
    name, content = "th" if is_header else "td", _blocks(cell.blocks)
    if content.count("<p>") == 1 and content.startswith("<p>") and content.endswith("</p>"):
        content = content[3:-4]  # which halves the tags of a spreadsheet
    if cell.col_span == cell.row_span == 1:
        return _element(name, content)
    return f'<{name} colspan="{cell.col_span}" rowspan="{cell.row_span}">{content}</{name}>'


def _inlines(content: list[Inline]) -> str:
    return "".join(map(_inline, content))


def _inline(inline: Inline) -> str:
    if target := inline.target:
        html = _inlines(inline.content or [])
        return html if target.kind == "anchor" else f'<a href="{escape(target.value)}">{html}</a>'
    if source := inline.source:
        alt = escape(inline.alt or "")
        return f'<img src="{escape(source.url)}" alt="{alt}">' if source.url else ""
    if inline.kind == "line_break":
        return "<br>"
    html = escape(inline.text or "").replace("\n", "<br>")
    if inline.kind == "math":
        return _element(INLINE, html)
    html = _SHIFTED.sub(lambda run: _element("sup" if run[1] == RAISED else "sub", run[2]), html)
    if style := inline.style:
        for quality, name in _STYLES.items():
            html = _element(name, html) if getattr(style, quality) else html
    return html


def _element(name: str, content: str) -> str:
    return f"<{name}>{content}</{name}>"
