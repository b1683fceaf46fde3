"""Writes rows as Parquet, one row group at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from focuscrawl.export import shapes
from focuscrawl.export.shapes import Shape
from focuscrawl.store.formats import Row

GROUP_SIZE = 64 * 2**20  # bytes, before compression
_BATCH = 64  # rows that are held as Python objects
_TYPES = {
    shapes.TEXT: pa.string(),
    shapes.WHOLE: pa.int64(),
    shapes.NUMBER: pa.float64(),
    shapes.TRUTH: pa.bool_(),
    shapes.MOMENT: pa.timestamp("ms", "UTC"),
    shapes.SCORES: pa.map_(pa.string(), pa.float64()),
}


def write_parquet(rows: Iterable[Row], columns: Mapping[str, Shape], output: BinaryIO) -> None:
    schema = pa.schema([(name, _type(shape)) for name, shape in columns.items()])
    sink = _Sink(output)
    writer = ParquetWriter(sink, schema, compression="zstd")
    try:
        fitted = (shapes.fitted(row, dict(columns)) for row in rows)
        for group in _groups(fitted, schema):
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
    return _TYPES[shape if isinstance(shape, str) else shapes.TEXT]


class _Sink:
    """A file that Arrow can neither close nor seek in."""

    closed = False

    def __init__(self, output: BinaryIO) -> None:
        self.output: BinaryIO | None = output

    def write(self, data: bytes) -> None:
        if self.output is not None:
            self.output.write(data)
