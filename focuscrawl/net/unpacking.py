"""Undoes a Content-Encoding, and tells a stream that ends too soon. Scrapy takes it for whole."""

import re
import zlib
from typing import NamedTuple

_GZIP = b"\x1f\x8b"
_CODING = re.compile(rb"gzip|deflate|\bbr\b|zstd|compress", re.IGNORECASE)


class Unpacked(NamedTuple):
    body: bytes  # one byte longer than the limit, if there was more
    is_whole: bool


def unpack(body: bytes, encoding: bytes, limit: int) -> Unpacked | None:
    """Return None for what is unusual, and better left to Scrapy's more lenient readers."""
    if encoding and not _CODING.search(encoding):  # such as `utf-8` or `none`: browsers ignore it
        return Unpacked(body, True)
    if encoding.lower() not in (b"gzip", b"x-gzip", b"deflate") or not body:
        return None
    if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b">" in body[:200]:
        return Unpacked(body, True)  # it was never packed
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        content = stream.decompress(body, limit + 1)
    except zlib.error:
        return None
    return None if stream.unused_data.startswith(_GZIP) else Unpacked(content, stream.eof)
