"""Writes the main text with a line for each table row, in which every cell keeps its column.

A merged cell is repeated in each row and column that it covers, so that a row can be read alone.
This comes after the lines are chosen, so bylines and links are still read from plain words.
"""

import re
from bisect import bisect_left
from itertools import compress, pairwise
from typing import NamedTuple

from focuscrawl.extract.html.layout import Layout, Line
from focuscrawl.extract.html.markup import one_line, unescape

# Two or more rows with no table inside them. A hidden row, or a menu's, may stand between.
_TABLE = re.compile(r"r[^rR]*+R(?:\.*+[r1-5][^rR]*+R)++")
_ROW = re.compile(r"[r1-5][^R]*+R")
_TWO_CELLS = re.compile(r"C[^CR]*+C")
_SPAN = re.compile(r' (col|row)span="\s*(\d{1,4})')
_MAX_CELL = 600  # characters; a row with a longer cell is page layout, and not data
_MAX_LINES = 8  # of one cell
_MAX_REPEATED = 80  # a longer merged cell is repeated as a ditto mark
_DITTO = "〃"
_MAX_COLUMNS = 100  # of one merged cell
_MAX_SWELLING = 20  # places in the grid for each cell of the markup


class _Row(NamedTuple):
    """A table row, with its range in the chosen lines."""

    first: int
    end: int
    tags: list[int]  # the position of each cell's start tag
    cells: list[str]  # their texts, which are empty if they are a page's columns


def write_text(layout: Layout, chosen: list[bool]) -> str:
    """Join the chosen lines."""
    lines = list(compress(layout.lines, chosen))
    texts, starts = [line.text for line in lines], [line.start for line in lines]
    for table in _TABLE.finditer(layout.letters):
        if bisect_left(starts, table.start()) == bisect_left(starts, table.end()):
            continue
        if not _TWO_CELLS.search(table[0]):  # a list
            continue
        found = _ROW.finditer(layout.letters, *table.span())
        rows = [_read_row(layout, row, lines, starts) for row in found]
        if any(len(row.cells) - row.cells.count("") > 1 for row in rows):
            for row, text in zip(rows, _written(layout.tags, rows), strict=False):
                if text and any(row.cells):
                    texts[row.first : row.end] = [text, *[""] * (row.end - row.first - 1)]
    return "\n".join(filter(None, texts))


def _read_row(layout: Layout, row: re.Match[str], lines: list[Line], starts: list[int]) -> _Row:
    start, stop = row.span()
    first, end = bisect_left(starts, start), bisect_left(starts, stop)
    edges = [start + 1]
    for cell in row[0][1:].split("C")[:-1]:
        edges.append(edges[-1] + len(cell) + 1)
    if end - first == 1 and lines[first].block == start:
        raw = ["".join(layout.texts[left:right]) for left, right in pairwise(edges)]
        return _Row(
            first, end, edges[:-1], [one_line(unescape(it) if "&" in it else it) for it in raw]
        )
    cells, at = [], first
    for edge in edges[1:]:
        own = lines[at : (at := bisect_left(starts, edge - 1, at, end))]
        cells.append(text := " ".join([line.text for line in own]))
        if len(own) > _MAX_LINES or len(text) > _MAX_CELL or "\n" in text:
            return _Row(first, end, edges[:-1], [""] * (len(edges) - 1))
    return _Row(first, end, edges[:-1], cells)


def _written(tags: list[str], rows: list[_Row]) -> list[str]:
    """Return the line of each row, without the columns that only make space."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    used = set()  # the columns in which some text begins
    banners = set()  # a heading or a note across the table is written once
    room = most = _MAX_SWELLING * sum([len(row.cells) for row in rows])
    for n, (row, places) in enumerate(zip(rows, grid, strict=True)):
        if len(row.cells) == 1 and not places:
            banners.add(n)
        column = 0
        for at, text in zip(row.tags, row.cells, strict=True):
            while column in places:
                column += 1
            if text:
                used.add(column)
                text = text.replace(" | ", r" \| ")
            if "span=" in tags[at]:
                spans = {side: int(count) for side, count in _SPAN.findall(tags[at])}
                columns = range(column, column + min(spans.get("col") or 1, _MAX_COLUMNS))
                covered = grid[n : n + (spans.get("row", 1) or len(grid))]
                if (room := room - len(columns) * len(covered)) < 0:
                    return []
                for below in covered:
                    below |= dict.fromkeys(columns, text if len(text) <= _MAX_REPEATED else _DITTO)
            places[column] = text
    if len(used) * len(rows) > most:
        return []
    order = sorted(used)
    lines = (" | ".join([places.get(column, "") for column in order]) for places in grid)
    return ["" if n in banners else it.replace("  ", " ").strip() for n, it in enumerate(lines)]
