"""Writes a table's cells as a Markdown table, which has no merged cells and no blocks."""

import re
from typing import NamedTuple

_BLOCK_MARK = re.compile(r"^(?:#+ |(\d*)\\(?=[-+.)=:#>|]))")
_MAX_COLUMNS = 1_000  # as in browsers
_REPEATED = 200  # characters; a longer merged cell stands once
_MAX_SWELLING = 20  # places in the grid for each cell


class Cell(NamedTuple):
    """A table's cell, with its content as Markdown."""

    text: str
    is_header: bool
    columns: int
    rows: int


def pipe_table(rows: list[list[Cell]]) -> str | None:
    """Return the table, or None if it has one column or is nearly all gaps.

    A merged cell is repeated in each place that it covers, so that each row can be read by itself.
    """
    grid = _grid(rows)
    titles = []
    while grid and len(grid[0]) > 1 and all(cell is grid[0][0] for cell in grid[0]):
        titles.append(grid.pop(0)[0].text)
    columns: list[tuple[Cell, ...]] = []
    for column in zip(*grid, strict=True):
        # A column in which no cell with content begins is only a spacer.
        left = columns[-1] if columns else [None] * len(column)
        if any(cell.text and cell is not other for cell, other in zip(column, left, strict=True)):
            columns.append(column)
    if len(columns) < 2:
        return None
    lines, seen = [], set()
    for row in zip(*columns, strict=True):
        is_one_cell, texts = all(cell is row[0] for cell in row), []
        for cell in row:
            is_repeat = id(cell) in seen and (is_one_cell or len(cell.text) > _REPEATED)
            texts.append("" if is_repeat else _one_line(cell.text))
            seen.add(id(cell))
        lines.append(texts)
    # Few tables mark their header, so the first row is one, unless it is a name and its value.
    kinds = [cell.is_header for cell in grid[0] if cell.text]
    if not kinds[-1] and (kinds[0] or len(grid) == 1):
        lines.insert(0, [""] * len(columns))
    lines.insert(1, ["---"] * len(columns))
    return "\n\n".join([*titles, "\n".join(f"| {' | '.join(line)} |" for line in lines)])


def _one_line(markdown: str) -> str:
    """Nothing starts a block in a cell, so the marks and the escapes for that can go."""
    lines = (_BLOCK_MARK.sub(r"\1", line.strip()) for line in markdown.split("\n"))
    return "<br>".join(filter(None, lines)).replace("|", r"\|")


def _grid(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Place the cells as a browser does, in rows of one length. Blank rows are left out."""
    room = 10_000 + _MAX_SWELLING * sum(map(len, rows))
    places: list[dict[int, Cell]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            covered = range(column, column + min(max(cell.columns, 1), _MAX_COLUMNS))
            for below in places[number : number + (cell.rows or len(rows))]:
                below.update(dict.fromkeys(covered, cell))
                if (room := room - len(covered)) < 0:
                    return []
            column = covered.stop
    places = [row for row in places if any(cell.text for cell in row.values())]
    width = max((max(row) + 1 for row in places), default=0)
    if width * len(places) > 10_000 + _MAX_SWELLING * sum(map(len, rows)):
        return []
    gap = Cell("", False, 1, 1)
    return [[row.get(column, gap) for column in range(width)] for row in places]
