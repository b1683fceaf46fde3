"""Erases records from a WARC file in place, so that every other record keeps its offset.

An erased record becomes a blank `metadata` record of the same size, and the file stays valid.
"""

import mmap
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

_GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_HEADER = _GZIP_MAGIC + bytes(6) + b"\xff"
_GZIP_OVERHEAD = len(_GZIP_HEADER) + 8
_BLOCK, _BLOCK_OVERHEAD = 2**16 - 1, 5  # of deflate's stored blocks
_CHUNK, _HEAD = 2**13, 2**16  # bytes that are unpacked at once, and that hold a record's headers
_FIELD = re.compile(rb"^(WARC-Target-URI|Focuscrawl-Parent-URI): (.*)\r$", re.MULTILINE)


class Extent(NamedTuple):
    """Where a record lies in its file, and whose it is."""

    offset: int
    size: int
    url: str  # empty if it has none, or is too damaged to tell
    parent: str  # the page of an attachment


def extents_in(path: Path) -> Iterator[Extent]:
    """Yield a file's records, also damaged ones, as a crash leaves them in `set-aside/`."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        offset = 0
        while offset < len(data):
            head, end = _member_at(data, offset)
            fields = dict(_FIELD.findall(head.partition(b"\n\r\n")[0]))
            urls = (
                fields.get(name, b"") for name in (b"WARC-Target-URI", b"Focuscrawl-Parent-URI")
            )
            yield Extent(offset, end - offset, *(url.decode(errors="replace") for url in urls))
            offset = end


def _member_at(data: mmap.mmap, offset: int) -> tuple[bytes, int]:
    """Return the start of a gzip member's content, and where the member ends."""
    unpacker, head, end = zlib.decompressobj(wbits=31), b"", offset
    try:
        while not unpacker.eof and (chunk := data[end : end + _CHUNK]):
            head += unpacker.decompress(chunk)[: _HEAD - len(head)]
            end += len(chunk)
    except zlib.error:
        pass
    if unpacker.eof:
        return head, end - len(unpacker.unused_data)
    following = data.find(_GZIP_MAGIC, offset + 1)
    return head, len(data) if following < 0 else following


def erase(path: Path, spans: Iterable[tuple[int, int]]) -> None:
    """Overwrite the records with these offsets and sizes. Doing so again does no harm."""
    with path.open("r+b") as file:
        for offset, size in spans:
            file.seek(offset)
            file.write(_blank_record(size))
        file.flush()
        os.fsync(file.fileno())


def _blank_record(size: int) -> bytes:
    """No compressor gives an exact size, so the gzip member is put together from stored blocks."""
    blocks = -(-(size - _GZIP_OVERHEAD) // (_BLOCK + _BLOCK_OVERHEAD))
    length = size - _GZIP_OVERHEAD - blocks * _BLOCK_OVERHEAD
    header = (
        f"WARC/1.1\r\nWARC-Type: metadata\r\nWARC-Record-ID: <{uuid4().urn}>\r\n"
        f"WARC-Date: {datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\r\n"
        "Content-Type: text/plain\r\nContent-Length: %010d\r\n\r\n"
    )
    padding = length - len(header % 0) - 4
    if padding < 0:  # only the stump of a record is so short
        return bytes(size)
    plain = (header % padding).encode() + b" " * padding + b"\r\n\r\n"
    pieces = [_GZIP_HEADER]
    for number in range(blocks):
        block = plain[number * _BLOCK : (number + 1) * _BLOCK]
        pieces += [
            struct.pack("<?HH", number == blocks - 1, len(block), len(block) ^ _BLOCK),
            block,
        ]
    return b"".join([*pieces, struct.pack("<II", zlib.crc32(plain), length % 2**32)])
