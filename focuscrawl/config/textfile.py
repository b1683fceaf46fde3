"""Reads a user's text file, whichever editor saved it."""

import codecs
import os
import re
import unicodedata
from pathlib import Path

from focuscrawl.errors import CrawlError


def expanded(path: str | Path) -> Path:
    # Unlike Path.expanduser, this does not raise on the name of an unknown user.
    return Path(path if "\0" in str(path) else os.path.expanduser(path))  # noqa: PTH111


def is_file(name: str) -> bool:
    # Unlike Path.is_file, this does not raise on a URL that is too long for a file name.
    return os.path.isfile(expanded(name))  # noqa: PTH113


def read_text(path: Path) -> str:
    """Return the text of a UTF-8, UTF-16 or GBK file, with plain line ends."""
    try:
        data = expanded(path).read_bytes()
    except OSError as error:
        raise CrawlError(f"{path}: cannot read it: {error.strerror}") from None
    except ValueError:
        raise CrawlError(f"{str(path)!r} cannot be the name of a file") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CrawlError(f"{path}: not a text file but an Office file; save it as CSV or text")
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
    if 0 in data:  # UTF-16 with no mark has a zero in each ASCII character, such as a line end
        encoding = max("utf-16-le", "utf-16-be", key=lambda name: _usual_characters(data, name))
        if data.count(0) > len(data) // 8 or re.search("[\r\n]", data.decode(encoding, "replace")):
            return (encoding,)
    if _is_garbled_as_utf8(data):
        return ("gb2312", "utf-8")
    # Western accents stand alone among ASCII letters, and GBK would swallow the letter after each.
    runs = re.findall(rb"[\x80-\xff]+", data)
    is_western = 2 * sum(len(run) == 1 for run in runs) > len(runs)
    return ("utf-8",) if is_western else ("utf-8", "gb18030")


def _usual_characters(data: bytes, encoding: str) -> int:
    """Count ASCII twice, and common Chinese once."""
    usual = data.decode(encoding, "replace").encode("gb2312", "ignore").decode("gb2312")
    return len(usual) + sum(map(str.isascii, usual))


def _is_garbled_as_utf8(data: bytes) -> bool:
    """A few words of GBK, such as 状态, are valid UTF-8 too, for a jumble of alphabets."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return False
    return max(text, default="") < "\u0800" and any(
        len({unicodedata.name(character, "").partition(" ")[0] for character in word}) > 1
        for word in re.findall("[\u0100-\u07ff]{2,}", text)
    )
