"""Reads a user's text file, whichever editor saved it."""

import codecs
from pathlib import Path

from focuscrawl.errors import CrawlError


def read_text(path: Path) -> str:
    """Return the text of a UTF-8, UTF-16 or GBK file, with plain line ends."""
    try:
        data = path.expanduser().read_bytes()
    except OSError as error:
        raise CrawlError(f"{path}: cannot read it: {error.strerror}") from None
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise CrawlError(f"{path}: not a text file in UTF-8, UTF-16 or GBK; save it as UTF-8 text")


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if data.count(0) > len(data) // 8:  # UTF-16 with no mark: ASCII has a zero in every pair
        return ("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be",)
    return ("utf-8", "gb18030")
