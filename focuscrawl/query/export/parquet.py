"""Writes rows as Parquet, one row group at a time, and infers the types of records' columns.

A shape is an Arrow type, `[shape]` for a list, `{name: shape}` for an object with known members, or
None while no value has shown what it is. Arrow's own inference fails on a column of mixed types.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from focuscrawl.query.export.formats import Row, as_text

GROUP_SIZE = 64 * 2**20  # bytes, before compression
_BATCH = 64  # rows that are held as Python objects

Shape: TypeAlias = "pa.DataType | list[Shape] | dict[str, Shape] | None"

TEXT, INTEGER, FLOAT, BOOLEAN = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TIMESTAMP, SCORES = pa.timestamp("ms", "UTC"), pa.map_(TEXT, FLOAT)

# Every other field of a page is text. `published` too: it has the page's own precision and zone.
_PAGE_SHAPES: dict[str, Shape] = {
    "fetched_at": TIMESTAMP,
    "topics": SCORES,
    "version": INTEGER,
    "cursor": INTEGER,
    "duplicates": [TEXT],
    "parts": [TEXT],
    "media": [{"url": TEXT, "kind": TEXT, "caption": TEXT, "archived": TEXT}],
}
_RECORD_SHAPES: dict[str, Shape] = {
    "_sources": [{"site": TEXT, "url": TEXT, "differs": TEXT}],
    "_version": INTEGER,
    "_cursor": INTEGER,
}
# An object with more members than this uses its keys as data. Readers also limit nesting.
_MOST_MEMBERS = 200
_DEEPEST = 12


def write_parquet(rows: Iterable[Row], columns: dict[str, Shape], output: BinaryIO) -> None:
    schema = pa.schema([(name, _type(shape)) for name, shape in columns.items()])
    sink = _Sink(output)
    writer = ParquetWriter(sink, schema, compression="zstd")
    try:
        for group in _groups((_coerced(row, columns) for row in rows), schema):
            writer.write_table(group)
    except BaseException:
        sink.output = None  # a footer would make the rows so far look like all of them
        with suppress(OSError):
            writer.close()
        raise
    writer.close()


def _groups(rows: Iterator[Row], schema: Any) -> Iterator[Any]:
    batches, size = [], 0
    while batch := list(islice(rows, _BATCH)):
        batches.append(pa.RecordBatch.from_pylist(batch, schema))
        size += batches[-1].nbytes
        if size >= GROUP_SIZE:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


def _type(shape: Shape) -> Any:
    if isinstance(shape, list):
        return pa.list_(_type(shape[0]))
    if isinstance(shape, dict) and shape:
        return pa.struct([(name, _type(member)) for name, member in shape.items()])
    return shape if isinstance(shape, pa.DataType) else TEXT


class _Sink:
    """Wraps the output, so that Arrow can neither close it nor seek in it."""

    closed = False

    def __init__(self, output: BinaryIO) -> None:
        self.output: BinaryIO | None = output

    def write(self, data: bytes) -> None:
        if self.output is not None:
            self.output.write(data)


def page_shapes(fields: Sequence[str]) -> dict[str, Shape]:
    return {name: _PAGE_SHAPES.get(name, TEXT) for name in fields}


def record_shapes(fields: Sequence[str], records: Iterable[Row]) -> dict[str, Shape]:
    """Give each field the narrowest type that holds all its values; text holds any."""
    shapes = {name: _RECORD_SHAPES.get(name) for name in fields}
    for record in records:
        for name, value in record.items():
            shapes[name] = _widened(shapes[name], value, 0)
    return shapes


def _widened(shape: Shape, value: Any, depth: int) -> Shape:
    if value is None or shape is TEXT:
        return shape
    if depth > _DEEPEST:
        return TEXT
    if isinstance(value, list) and (shape is None or isinstance(shape, list)):
        item = shape[0] if shape else None
        for member in value:
            item = _widened(item, member, depth + 1)
        return [item]
    if isinstance(value, dict) and (shape is None or isinstance(shape, dict)):
        members = dict(shape or {})
        for name, member in value.items():
            members[name] = _widened(members.get(name), member, depth + 1)
        return members if len(members) <= _MOST_MEMBERS else TEXT
    own = _plain_shape(value)
    if shape is None or shape is own:
        return own
    return FLOAT if shape in (INTEGER, FLOAT) and own in (INTEGER, FLOAT) else TEXT


def _plain_shape(value: Any) -> Shape:
    if isinstance(value, bool):
        return BOOLEAN
    if isinstance(value, int):
        return INTEGER if abs(value) < 2**63 else TEXT
    return FLOAT if isinstance(value, float) else TEXT


def _coerced(value: Any, shape: Shape) -> Any:
    """Convert `value` to its shape. In a text column, other values are written as JSON."""
    if value is None:
        return None
    if isinstance(shape, list):
        return [_coerced(member, shape[0]) for member in value]
    if isinstance(shape, dict) and shape:
        return {name: _coerced(value.get(name), member) for name, member in shape.items()}
    if shape is TIMESTAMP:
        return datetime.fromisoformat(value)
    if shape is FLOAT:
        return float(value)
    return as_text(value) if _type(shape) is TEXT else value
