"""Undoes a Content-Encoding, and tells a stream that ends too soon. Scrapy takes it for whole."""

import re
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP = b"\x1f\x8b"
_CODING = re.compile(rb"gzip|deflate|\bbr\b|zstd|compress", re.IGNORECASE)


class Unpacked(NamedTuple):
    """A decompressed body."""

    body: bytes  # longer than the limit, if there was more
    is_whole: bool


def unpack(body: bytes, encoding: bytes, limit: int) -> Unpacked | None:
    """Return None for what is unusual, and better left to Scrapy's more lenient readers."""
    if encoding and not _CODING.search(encoding):  # such as `utf-8` or `none`: browsers ignore it
        return Unpacked(body, True)
    read = _READERS.get(encoding.lower())
    if read is None or not body:
        return None
    if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b">" in body[:200]:
        return Unpacked(body, True)  # it was never packed
    try:
        return read(body, limit + 1)
    except (zlib.error, brotli.error, zstd.ZstdError):
        return None


def _inflate(body: bytes, most: int) -> Unpacked | None:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    content = stream.decompress(body, most)
    return None if stream.unused_data.startswith(_GZIP) else Unpacked(content, stream.eof)


def _unbrotli(body: bytes, most: int) -> Unpacked:
    stream, content = brotli.Decompressor(), bytearray()
    while len(content) < most and (part := stream.process(body, output_buffer_limit=2**16)):
        content += part
        body = b""
    return Unpacked(bytes(content), stream.is_finished())


def _unzstd(body: bytes, most: int) -> Unpacked | None:
    stream = zstd.ZstdDecompressor()
    content = stream.decompress(body, most)
    return None if stream.unused_data else Unpacked(content, stream.eof)


_READERS: dict[bytes, Callable[[bytes, int], Unpacked | None]] = {
    b"gzip": _inflate,
    b"x-gzip": _inflate,
    b"deflate": _inflate,
    b"br": _unbrotli,
    b"zstd": _unzstd,
}
