"""Reads CSV and its kin, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import CrawlError

DELIMITERS = "\t,;|，；"
HEAD = 50  # rows that are looked at for the header and the delimiter


class Row(NamedTuple):
    """One row of a table. `place` is its file and line, for messages."""

    place: str
    cells: list[str]
    text: str  # its first line, as written


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def delimiter_of(
    lines: list[str],
    is_header: Callable[[list[str]], bool],
    is_wanted: Callable[[str], object] = bool,
) -> str:
    """Guess the delimiter: one that sets a heading apart, or else a wanted cell in most rows."""

    def fitness(delimiter: str) -> tuple[bool, int]:
        rows = [cells for line in lines[:HEAD] if len(cells := cells_of(line, delimiter)) > 1]
        return any(map(is_header, rows)), sum(any(map(is_wanted, cells)) for cells in rows)

    return max(DELIMITERS, key=fitness)


def rows_of(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    """Return the rows that are neither empty nor comments."""
    # A comment is blanked before parsing, since it may hold a lone quote. `#,url` is a header.
    is_comment = re.compile(rf"\s*#(?!{re.escape(delimiter)})|sep=.$").match
    texts = ("\n" if is_comment(line) else f"{line}\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows, number = [], 1
    try:
        for cells in reader:
            if reader.line_num == len(lines) > number and cells[-1].endswith("\n"):
                raise CrawlError(f"{path}:{number}: a quote is opened and never closed")
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(f"{path}:{number}", stripped, lines[number - 1]))
            number = reader.line_num + 1
    except csv.Error as error:
        raise CrawlError(f"{path}:{number}: broken CSV: {error}") from None
    return rows
