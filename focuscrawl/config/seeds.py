"""Seeds, from the command line and from seed lists."""

import csv
import logging
import os
import re
import unicodedata
from pathlib import Path

from focuscrawl.config.textfile import read_text
from focuscrawl.pages.urls import normalize

logger = logging.getLogger(__name__)

_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(localhost|\[[0-9a-f:]+\]|\d+(\.\d+){3}|([\w-]+\.)+[^\W\d_][\w-]+)(:\d+)?([/?#]\S*)?",
    re.IGNORECASE,
)
_LIST_FILE = re.compile(r"[~./].*|.*\.(txt|csv|tsv|list|lst|urls|toml|json|xlsx?)", re.IGNORECASE)
# A comma can be part of a URL, so it separates only where a new URL or a space follows.
_BETWEEN_URLS = re.compile(r"[,，、;；\s]+(?=[a-z]+://)|[,，、;；]\s+|\n", re.IGNORECASE)


def read_seeds(value: str) -> tuple[str, ...]:
    """Return the URLs that one `--seeds` value names. A bad one is reported and skipped."""
    urls: list[str] = []
    for part in _split(value):
        if _is_file(part) or (not _ANY_SCHEME.match(part) and _LIST_FILE.fullmatch(part)):
            urls += _read_list(Path(part))
        elif url := checked_seed(part, "--seeds"):
            urls.append(url)
    return tuple(urls)


def checked_seed(text: str, place: str) -> str | None:
    url = seed_url(text)
    if url is None:
        logger.warning("%s: skipped the seed %r: not an http or https URL", place, text[:200])
    return url


def seed_url(text: str) -> str | None:
    """Return the URL that a person means by `text`, as an address bar would."""
    text = text.strip().strip("\"'<>\u200b")
    if not _SCHEME.match(text):
        text = unicodedata.normalize("NFKC", text)  # a colon or digits typed in full width
    if _SCHEME.match(text):
        return normalize(text)
    return normalize(f"http://{text}") if _BARE_HOST.fullmatch(text) else None


def _is_file(text: str) -> bool:
    # Unlike Path.is_file, this does not raise on a URL that is too long for a file name.
    return os.path.isfile(text)  # noqa: PTH113


def _split(value: str) -> list[str]:
    if _is_file(value):
        return [value]
    parts = []
    for part in _BETWEEN_URLS.split(value):
        parts += [part] if _ANY_SCHEME.match(part) else re.split("[,，、]", part)
    return [part.strip() for part in parts if part.strip()]


def _read_list(path: Path) -> list[str]:
    is_table = path.suffix.lower() in (".csv", ".tsv")
    urls: list[str] = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        cells = _cells(line) if is_table or not _SCHEME.match(line) else _first_column(line)
        # A cell with a scheme is surely a URL; a bare name may be only the site's title.
        sure = [cell for cell in cells if _SCHEME.match(cell)]
        found = [url for cell in sure or cells if (url := seed_url(cell))]
        urls += found if sure else found[:1]
        is_heading = is_table and not urls and not sure
        if cells and not found and not is_heading:
            checked_seed(line, f"{path}:{number}")
    return urls


def _first_column(line: str) -> list[str]:
    return [re.split(r"\t|[,;]\s", part)[0] for part in _BETWEEN_URLS.split(line)]


def _cells(line: str) -> list[str]:
    unquoted = re.sub(r'"[^"]*"', "", line)
    delimiter = next((mark for mark in "\t;,|，" if mark in unquoted), ",")
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells if cell.strip()]
