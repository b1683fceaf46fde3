"""Reads the files of Word, Excel and PowerPoint, old and new, and their like, with anydoc."""

import re
from collections.abc import Iterable, Iterator

import anydoc
from anydoc import Block, Document, Inline, Table

from focuscrawl.core.limits import MAX_CELLS, MAX_TEXT
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Link, Page, UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.extract.documents.containers import (
    LEVEL,
    LOWERED,
    RAISED,
    compound_properties,
    open_zip,
)
from focuscrawl.extract.documents.plaintext import Properties, document_page
from focuscrawl.extract.mediatypes import COMPOUND_FILE, OFFICE_KINDS, ZIP_FILE

_WORKBOOKS = ("xls", "xlsx", "ods")
_REPEATED = 200  # characters; a longer merged cell stands once

# As people type them: `10^6` must not read as 106, but `CO2` is searched for so.
_SHIFTS = str.maketrans({RAISED: "^", LOWERED: None, LEVEL: None})
_SPLIT_RUN = re.compile(f"{LEVEL}{RAISED}")


def open_office(body: bytes) -> tuple[str, Document, Properties]:
    """Return the file's kind by its bytes, its content, and what it says of itself."""
    is_zip, properties = body.startswith(ZIP_FILE), Properties()
    if is_zip:
        body, properties = open_zip(body)
    kind = anydoc.format_from_bytes(body)
    if kind not in OFFICE_KINDS:
        raise UnreadableError(Reason(Code.OTHER_ZIP if is_zip else Code.OLD_OFFICE))
    try:
        document = anydoc.to_document(body, kind)
    except anydoc.ResourceLimitError:
        raise UnreadableError(Reason(Code.LARGE_OFFICE)) from None
    except (anydoc.EncryptedError, anydoc.UnsupportedError):
        raise UnreadableError(Reason(Code.OLD_OFFICE)) from None
    except anydoc.ConvertError:
        raise UnreadableError(Reason(Code.DAMAGED_OFFICE)) from None
    grids = (table.grid for block in document.blocks if (table := block.table))
    if sum(len(row) for grid in grids for row in grid) > MAX_CELLS:
        raise UnreadableError(Reason(Code.LARGE_OFFICE))
    if body.startswith(COMPOUND_FILE):
        return "xls" if kind == "xlsx" else kind, document, compound_properties(body)
    return kind, document, properties


def all_blocks(document: Document) -> list[Block]:
    return [*document.blocks, *(block for note in document.notes for block in note.blocks)]


def read_office(body: bytes, url: str) -> Page:
    kind, document, properties = open_office(body)
    links: list[Link] = []
    lines, length = [], 0
    for line in _lines(all_blocks(document), links):
        lines.append(line)
        if (length := length + len(line) + 1) > MAX_TEXT + 1:
            break
    if not (text := "\n".join(lines)).strip():
        raise UnreadableError(Reason(Code.EMPTY_OFFICE))
    if kind in _WORKBOOKS and not properties.title:  # a sheet's name is mostly `Sheet1`
        rows = _lines((block for block in document.blocks if block.kind == "table"), [])
        properties = properties._replace(title=next(rows, "").strip("| "))
    return document_page(kind, text, url, properties, links, None)


def _lines(blocks: Iterable[Block], links: list[Link]) -> Iterator[str]:
    """Yield each paragraph and table row, and add their hyperlinks to `links`."""
    for block in blocks:
        if (content := block.content) is not None:
            anchors: list[tuple[str, str]] = []
            text = _text(content, anchors)
            links += [Link(address, anchor, text, True) for address, anchor in anchors]
            yield text
        elif table := block.table:
            yield from _rows(table, links)
        elif listed := block.list:
            for item in listed.items:
                label = f"{item.marker_label} " if item.marker_label else ""  # such as 第三条
                yield label + "\n".join(_lines(item.blocks, links))
        else:
            yield from [block.text] if block.text else _lines(block.blocks or (), links)


def _text(content: list[Inline], anchors: list[tuple[str, str]]) -> str:
    pieces = []
    for inline in content:
        if target := inline.target:
            pieces.append(_text(inline.content or [], anchors))
            if target.kind != "anchor":
                anchors.append((target.value, pieces[-1]))
        else:
            pieces.append("\n" if inline.kind == "line_break" else inline.text or "")
    return _SPLIT_RUN.sub("", "".join(pieces)).translate(_SHIFTS).replace("\t", " ").strip(" ")


def _rows(table: Table, links: list[Link]) -> Iterator[str]:
    """Every cell keeps its column, and a merged one is repeated, so a row can be read alone."""
    merged: dict[tuple[int | None, int | None], str] = {}
    is_layout = table.kind == "layout"
    for number, slots in enumerate(table.grid):
        own, texts = [], []
        for column, slot in enumerate(slots):
            if (cell := slot.cell) is None:
                texts.append(merged.get((slot.origin_row, slot.origin_col), ""))
                continue
            own.append("\n".join(_lines(cell.blocks, links)))
            texts.append(" ".join(own[-1].split()).replace(" | ", r" \| "))
            if len(texts[-1]) <= _REPEATED:
                merged[number, column] = texts[-1]
        if is_layout or (len(own) == 1 and set(texts) <= {"", texts[0]}):  # as a heading across it
            yield from own
        elif any(own):
            yield " | ".join(texts).replace("  ", " ").strip()
