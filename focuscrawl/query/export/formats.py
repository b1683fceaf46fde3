"""Writes rows as JSON Lines, CSV or XML, one row at a time.

Every value may be text from a stranger's page, so none of it may change how a file is read: it
cannot split a JSON line, run in a spreadsheet, or become XML markup.

Given no fields, JSON Lines and XML write each row's own.
"""

from __future__ import annotations

import codecs
import csv
import json
import logging
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from lxml.etree import _Element

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]

# Excel counts UTF-16 units, and spills what exceeds this into cells that are not escaped.
CELL_LIMIT = 32_767
CUT_MARK = " [cut to fit a spreadsheet cell; JSONL and XML hold the whole text]"

_REPLACEMENT = "\ufffd"
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LINE_BREAK = re.compile(r"[\x85\u2028\u2029]")
_NOT_CSV = re.compile(r"\x00")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Spreadsheets may skip blank and invisible characters, and East Asian ones fold wide signs.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*[-=+@－＝＋＠﹣﹦﹢﹫−]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# ASCII only: a character reference cannot stand in a name, and a feed may have any encoding.
_XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")


def write_jsonl(rows: Iterable[Row], fields: Sequence[str], output: BinaryIO) -> None:
    for row in rows:
        line = as_json({name: row.get(name) for name in fields or row})
        output.write(f"{line}\n".encode())


def write_csv(rows: Iterable[Row], fields: Sequence[str], output: BinaryIO) -> None:
    # Without the mark, Excel reads the file in the system's code page.
    output.write(codecs.BOM_UTF8)
    # Quoting all text keeps a cell whole in importers that also split at tabs and semicolons.
    writer = csv.writer(codecs.getwriter("utf-8")(output), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(csv_cell, fields))
    cut = 0
    for row in rows:
        cells = [csv_cell(row.get(name)) for name in fields]
        cut += sum(isinstance(cell, str) and cell.endswith(CUT_MARK) for cell in cells)
        writer.writerow(cells)
    if cut:
        logger.warning(
            "%d cell(s) were cut to Excel's %d characters; JSONL and XML hold the whole text",
            cut,
            CELL_LIMIT,
        )


def write_xml(
    rows: Iterable[Row], fields: Sequence[str], output: BinaryIO, item: str = "page"
) -> None:
    from lxml import etree

    # lxml's own stream writer would close the document after an error, so that it looked whole.
    output.write(f"<?xml version='1.0' encoding='utf-8'?>\n<{item}s>\n".encode())
    for row in rows:
        element = xml_row(item, ((name, row.get(name)) for name in fields or row))
        output.write(etree.tostring(element, encoding="utf-8") + b"\n")
    output.write(f"</{item}s>\n".encode())


WRITERS: dict[str, Callable[[Iterable[Row], Sequence[str], BinaryIO], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "xml": write_xml,
}


def csv_cell(value: Any) -> str | int | float:
    """A number as it is; anything else as text that fits one cell and is not a formula."""
    if _is_null(value):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = _NOT_CSV.sub(_REPLACEMENT, as_text(value))
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = f"'{text}"
    units = text[: CELL_LIMIT + 1].encode("utf-16-le")
    if len(units) <= 2 * CELL_LIMIT:
        return text
    # "ignore" drops the first half of a surrogate pair that the cut has split.
    return units[: 2 * (CELL_LIMIT - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK


def xml_row(tag: str, fields: Iterable[tuple[str, Any]]) -> _Element:
    """One row as an element, with a child for each field.

    A list holds `<value>` children, a dict holds `<entry key="...">`, and None is `null="true"`.
    A field whose name would not do for an element is `<field name="...">`.
    """
    from lxml import etree

    row = etree.Element(tag)
    for name, value in fields:
        if _XML_NAME.fullmatch(name):
            _add(row, name, value)
        else:
            _add(row, "field", value, name=_xml_text(name))
    return row


def _add(parent: _Element, tag: str, value: Any, **attributes: str) -> None:
    element = parent.makeelement(tag, attributes)
    parent.append(element)
    if _is_null(value):
        element.set("null", "true")
    elif isinstance(value, Mapping):
        for key, member in value.items():
            _add(element, "entry", member, key=_xml_text(key))
    elif isinstance(value, list | tuple):
        for member in value:
            _add(element, "value", member)
    else:
        element.text = _xml_text(value)


def _xml_text(value: Any) -> str:
    return _NOT_XML.sub(_REPLACEMENT, as_text(value))


def as_text(value: Any) -> str:
    """Text that UTF-8 can hold; anything else as JSON."""
    return _SURROGATE.sub(_REPLACEMENT, value) if isinstance(value, str) else as_json(value)


def as_json(value: Any) -> str:
    text = _SURROGATE.sub(_REPLACEMENT, json.dumps(_finite(value), ensure_ascii=False))
    # JSON allows these three in a string, but str.splitlines() and some editors break at them.
    return _LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(member) for member in value]
    return None if _is_null(value) else value


def _is_null(value: Any) -> bool:
    # JSON has no NaN or infinity, and a spreadsheet takes "-inf" for a formula.
    return value is None or (isinstance(value, float) and not math.isfinite(value))
