"""Reads a seed list: lines of text, or a table with a column of URLs."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from focuscrawl.config.addresses import ANY_SCHEME, SCHEME, checked_seed, seed_url, split_addresses
from focuscrawl.config.textfile import read_text
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

_DELIMITERS = "\t,;|，；"
_HEAD = 50  # rows that are looked at for the header and the delimiter
_URL_HEADING = re.compile(
    r"((seed|start|page|site|web)[ _-]?)?(url|uri|link|address)s?|seeds?|homepage|"
    r"(种子|网站|网页)?(网址|網址|链接|連結|url)(地址)?|种子",
    re.IGNORECASE,
)
_SITE_HEADING = re.compile(r"(web ?)?sites?|domains?|hosts?|网站|域名|地址", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#.*|^\s*//(?:\s.*)?$")
_BEFORE_URL = re.compile(r"^[^/]*?[(（\[\"'<:：=.\u4e00-\u9fff](?=https?://)", re.IGNORECASE)


class _Row(NamedTuple):
    place: str
    cells: list[str]


def read_list(path: Path) -> list[str]:
    lines = read_text(path).split("\n")
    is_table = path.suffix.lower() in (".csv", ".tsv")
    delimiter = max(_DELIMITERS, key=lambda mark: _fitness(lines[:_HEAD], mark))
    if is_table or any(_is_header(_cells(line, delimiter), 2) for line in lines[:_HEAD]):
        urls = list(_table(_rows(path, lines, delimiter), delimiter))
    else:
        urls = [url for at, line in enumerate(lines, 1) for url in _line(line, f"{path}:{at}")]
    if not urls:
        logger.warning("%s: holds no http or https URL", path)
    return urls


def _line(line: str, place: str) -> list[str]:
    line = _COMMENT.sub("", line).strip()
    words = [_unwrapped(word) for word in split_addresses(line, spaces_end=True)]
    if not words or _is_header(words, 1):
        return []
    if not any(map(ANY_SCHEME.match, words)) and not all(map(seed_url, words)):
        # A name among other words may be part of a title, so it needs a cell of its own.
        cells = filter(seed_url, re.split(rf"[{_DELIMITERS}]|\s\s|^[-*•]\s|^\d+[.)、]\s", line))
        return _seeds([next(cells, line)], place)
    # Beside a full URL, a bare name is the site's title, unless the line holds nothing else.
    sure = [word for word in words if ANY_SCHEME.match(word) or _is_plain_host(word, words)]
    return _seeds(sure or words, place)


def _is_plain_host(word: str, words: list[str]) -> bool:
    return word.islower() and all(map(seed_url, words))


def _unwrapped(word: str) -> str:
    """Take a URL out of Markdown, quotes or brackets, or from behind its label."""
    url = word if ANY_SCHEME.match(word) else _BEFORE_URL.sub("", word)
    url = re.split('["<>]', url)[0] if SCHEME.match(url) else url
    for opening, closing in ("()", "（）", "[]"):
        if url.count(closing) > url.count(opening):
            url = url.rpartition(closing)[0]
    return url


def _seeds(words: list[str], place: str) -> list[str]:
    urls = []
    for word in words:
        if url := checked_seed(word, place):
            urls.append(url)
            if "/" not in word and word != word.lower():  # ASP.NET may be only a title
                logger.warning("%s: took %r for the seed %s", place, word, url)
    return urls


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def _fitness(lines: list[str], delimiter: str) -> tuple[bool, int]:
    """A delimiter is likely if it sets a heading apart, or else if most rows have it."""
    rows = [cells for line in lines if len(cells := _cells(line, delimiter)) > 1]
    return any(_is_header(cells, 2) for cells in rows), len(rows)


def _is_header(cells: list[str], least_width: int) -> bool:
    if len(cells) < least_width or any(ANY_SCHEME.search(cell) or seed_url(cell) for cell in cells):
        return False
    return any(_URL_HEADING.fullmatch(cell) or _SITE_HEADING.fullmatch(cell) for cell in cells)


def _rows(path: Path, lines: list[str], delimiter: str) -> list[_Row]:
    # A comment is blanked before parsing, since it may hold a lone quote. `#,url` is a header.
    is_comment = re.compile(rf"\s*#(?!{re.escape(delimiter)})|sep=.$").match
    texts = ("\n" if is_comment(line) else f"{line}\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows, number = [], 1
    try:
        for cells in reader:
            if reader.line_num == len(lines) > number and cells[-1].endswith("\n"):
                raise CrawlError(f"{path}:{number}: a quote is opened and never closed")
            if any(map(str.strip, cells)):
                rows.append(_Row(f"{path}:{number}", [cell.strip() for cell in cells]))
            number = reader.line_num + 1
    except csv.Error as error:
        raise CrawlError(f"{path}:{number}: broken CSV: {error}") from None
    return rows


def _table(rows: list[_Row], delimiter: str) -> Iterator[str]:
    header, rows = _split_header(rows)
    widths = Counter(len(row.cells) for row in rows if any(map(seed_url, row.cells)))
    width = len(header) or max(widths, key=lambda size: (widths[size], -size), default=1)
    column = _url_column(header, rows)
    begun = bool(header)
    for place, cells in rows:
        if cells == header:
            continue
        sure = [cell for cell in cells if SCHEME.match(cell)]
        own = cells[column] if column < len(cells) else ""
        begun = begun or bool(sure or seed_url(own))
        if not begun:  # a title, or a header in words that we do not know
            continue
        if width == 1:  # with one column, a comma is part of the URL, quoted or not
            texts = [delimiter.join(cells)]
        elif header and any(cells[width:]) and _may_be_cut(own, delimiter):
            logger.warning("%s: skipped a row with too many cells; put its URL in quotes", place)
            continue
        elif header:
            texts = [own] if own else []
        else:
            texts = sure or [own]
        words = [word for text in texts for word in _addresses_in(text)]
        yield from _seeds(words or [delimiter.join(cells)], place)


def _split_header(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """Return the header and the rows below it. The last one counts: a title can look like one."""
    found = None
    for index, row in enumerate(rows[:_HEAD]):
        if _is_header(row.cells, 1):
            found = index
        elif any(map(SCHEME.match, row.cells)) or (
            found is not None and any(map(seed_url, row.cells))
        ):
            break
    return ([], rows) if found is None else (rows[found].cells, rows[found + 1 :])


def _url_column(header: list[str], rows: list[_Row]) -> int:
    votes: Counter[int] = Counter()
    for row in rows[:1000]:
        for index, cell in enumerate(row.cells):
            if seed_url(cell):
                votes[index] += 3 if SCHEME.match(cell) else 1 + cell.islower()
    named = [index for index in votes if any(map(_URL_HEADING.fullmatch, header[index:][:1]))]
    return max(named or votes, key=votes.__getitem__, default=0)


def _may_be_cut(url: str, delimiter: str) -> bool:
    return delimiter != "\t" and "/" in ANY_SCHEME.sub("", url) and not url.endswith("/")


def _addresses_in(cell: str) -> list[str]:
    words = [_unwrapped(word) for word in split_addresses(_COMMENT.sub("", cell))]
    if all(map(seed_url, words)):
        return words
    return [word for word in words if ANY_SCHEME.match(word)] or [cell]
