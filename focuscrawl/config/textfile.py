"""Reads a user's text file, whichever editor saved it."""

import os
from io import BytesIO, TextIOWrapper
from pathlib import Path

from focuscrawl.config.values import words
from focuscrawl.errors import CrawlError

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")


def expanded(path: str | Path) -> Path:
    # Unlike Path.expanduser, this does not raise on the name of an unknown user.
    return Path(path if "\0" in str(path) else os.path.expanduser(path))  # noqa: PTH111


def is_file(name: str | Path) -> bool:
    # Unlike Path.is_file, this does not raise on a URL that is too long for a file name.
    return os.path.isfile(expanded(name))  # noqa: PTH113


def file_names(value: str) -> tuple[str, ...]:
    """Split a value at commas, unless it is the name of one file."""
    return (value,) if is_file(value) else words(value) or (value,)


def read_bytes(path: Path) -> bytes:
    try:
        return expanded(path).read_bytes()
    except OSError as error:
        raise CrawlError(f"{path}: cannot read it: {error.strerror}") from error
    except ValueError:
        raise CrawlError(f"{str(path)!r} cannot be the name of a file") from None


def read_text(path: Path) -> str:
    """Return the text of a UTF-8, UTF-16 or GBK file, with plain line ends."""
    import chardet  # slow to load, and `--help` reaches this module

    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CrawlError(f"{path}: not a text file but an Office file; save it as CSV or text")
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    text = found["encoding"] and TextIOWrapper(BytesIO(data), found["encoding"], "replace").read()
    if text is None or "\0" in text:
        raise CrawlError(f"{path}: not a text file in UTF-8, UTF-16 or GBK; save it as UTF-8 text")
    return text
