"""Reads seeds: typed URLs, and seed lists, which are lines of text or tables with a URL column."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from focuscrawl.config.addresses import ANY_SCHEME, SCHEME, checked_seed, seed_url, split_addresses
from focuscrawl.config.table import DELIMITERS, HEAD, Row, cells_of, delimiter_of, rows_of
from focuscrawl.config.textfile import expanded, is_file, read_text

logger = logging.getLogger(__name__)

_LIST_FILE = re.compile(r"[~./].*|.*\.(txt|csv|tsv|list|lst|urls|toml|json|xlsx?)", re.IGNORECASE)
_URL_HEADING = re.compile(
    r"((seed|start|page|site|web)[ _-]?)?(url|uri|link|address)s?|seeds?|homepage|"
    r"(种子|网站|网页)?(网址|網址|链接|連結|url)(地址)?|种子",
    re.IGNORECASE,
)
_SITE_HEADING = re.compile(r"(web ?)?sites?|domains?|hosts?|网站|域名|地址", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#.*|^\s*//(?:\s.*)?$")
_BEFORE_URL = re.compile(r"^[^/]*?[(（\[\"'<:：=.\u4e00-\u9fff](?=https?://)", re.IGNORECASE)
_ONE_URL = re.compile(r"https?://[\w.~%/?&=:+-]+", re.ASCII)
_NEXT_WORD = re.compile(r" +(\S+)")
_PROSE = re.compile(r"\s|[^\0-\x7f]")  # seldom in a URL, often in a title or a note


def read_seeds(value: str, place: str = "--seeds", folder: Path = Path()) -> tuple[str, ...]:
    """Return the URLs that one value names, skipping bad ones. Paths are relative to `folder`."""
    urls: list[str] = []
    for part in _split(value, folder):
        if _names_file(part, folder):
            urls += read_list(folder / expanded(part))
        elif url := checked_seed(part, place):
            urls.append(url)
    return tuple(urls)


def _names_file(text: str, folder: Path) -> bool:
    looks_like_file = not ANY_SCHEME.search(text) and _LIST_FILE.fullmatch(text)
    return bool(looks_like_file) or is_file(folder / expanded(text))


def _split(value: str, folder: Path) -> list[str]:
    if is_file(folder / expanded(value)):
        return [value]
    # A file's name may hold spaces, so files are picked out before the rest is cut at them.
    parts, addresses = [], ""
    for piece in re.split("(?<=[,，、])", value):
        name = piece.strip(",，、 ")
        may_be_in_url = ANY_SCHEME.search(addresses) and not is_file(folder / expanded(name))
        if _names_file(name, folder) and not may_be_in_url:
            parts += [*split_addresses(addresses), name]
            addresses = ""
        else:
            addresses += piece
    return parts + split_addresses(addresses)


def read_list(path: Path) -> list[str]:
    lines = read_text(path).split("\n")
    delimiter = delimiter_of(lines, lambda cells: _is_header(cells, 2), seed_url)
    head = [cells_of(_COMMENT.sub("", line), delimiter) for line in lines[:HEAD]]
    if path.suffix.lower() in (".csv", ".tsv") or _is_table(head):
        urls = list(_table(rows_of(path, lines, delimiter), delimiter))
    else:
        urls = [url for at, line in enumerate(lines, 1) for url in _line(line, f"{path}:{at}")]
    if not urls:
        logger.warning("%s: holds no http or https URL", path)
    return urls


def _is_table(rows: list[list[str]]) -> bool:
    """Whether a text file has a header, or a name before each URL and a cell after it."""
    listed = [cells for cells in rows if any(map(ANY_SCHEME.search, cells))]
    framed = [c for c in listed if not ANY_SCHEME.search(c[0]) and any(map(SCHEME.match, c[1:-1]))]
    return 0 < len(framed) == len(listed) or any(_is_header(cells, 2) for cells in rows)


def _line(line: str, place: str) -> list[str]:
    if _ONE_URL.fullmatch(line):  # as most lines of a long list are
        return _seeds([line], place)
    line = _COMMENT.sub("", line).strip()
    words = [_unwrapped(word) for word in split_addresses(line, spaces_end=True)]
    if not words or _is_header(words, 1):
        return []
    has_only_urls = all(map(seed_url, words))
    if not any(map(ANY_SCHEME.match, words)) and not has_only_urls:
        # A name among other words may be part of a title, so it needs a cell of its own.
        cells = filter(seed_url, re.split(rf"[{DELIMITERS}]|\s\s|^[-*•]\s|^\d+[.)、]\s", line))
        return _seeds([next(cells, line)], place)
    # Beside a full URL, a bare name is the site's title, unless the line holds nothing else.
    sure = [word for word in words if ANY_SCHEME.match(word) or (has_only_urls and word.islower())]
    for word in sure:
        following = _NEXT_WORD.match(line.partition(word)[2])
        _warn_of_note(word, place, has_more=following is not None and following[1] not in sure)
    return _seeds(sure or words, place)


def _warn_of_note(url: str, place: str, has_more: bool) -> None:
    """Report a URL whose end may be a note that was set off by a comma."""
    tail = re.search(rf"[{DELIMITERS}、][^/=]*$", url)
    if tail and (has_more or _PROSE.search(tail[0])):
        advice = "if it is a note, put a space before it"
        logger.warning("%s: took %r for a part of the URL; %s", place, tail[0][:200], advice)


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


def _is_header(cells: list[str], least_width: int) -> bool:
    if len(cells) < least_width or any(ANY_SCHEME.search(cell) or seed_url(cell) for cell in cells):
        return False
    return any(_URL_HEADING.fullmatch(cell) or _SITE_HEADING.fullmatch(cell) for cell in cells)


def _table(rows: list[Row], delimiter: str) -> Iterator[str]:
    header, rows = _split_header(rows)
    column = _url_column(header, rows)
    width = len(header) or _usual_width(rows, column, delimiter)
    begun = bool(header)
    for row in rows:
        place, cells = row.place, row.cells
        sure = [cell for cell in cells if SCHEME.match(cell)]
        own = cells[column] if column < len(cells) else ""
        begun = begun or bool(sure or seed_url(own))
        if cells == header or not begun:  # a title, or a header in words that we do not know
            continue
        if width == 1 and not row.text.lstrip().startswith('"'):
            yield from _line(row.text, place)  # with one column, a comma may be part of the URL
        elif any(cells[width:]) and _may_be_cut(row, column, delimiter):
            logger.warning("%s: skipped a row with too many cells; put its URL in quotes", place)
        else:
            texts = [own] if header else sure or [own]
            words = [word for text in texts for word in _addresses_in(text)]
            yield from _seeds(words or [delimiter.join(cells)], place)


def _usual_width(rows: list[Row], column: int, delimiter: str) -> int:
    """Count the columns of a table with no header, and report it if that is a guess."""
    rows = [row for row in rows if any(map(seed_url, row.cells))]
    # The rows whose URL plainly ends show how many cells there should be.
    plain = [row for row in rows if not _may_be_cut(row, column, delimiter)]
    widths = Counter(len(row.cells) for row in plain or rows)
    width = max(widths, key=lambda size: (widths[size], -size), default=1)
    if rows and not plain:
        place, cells, _ = min(rows, key=lambda row: abs(len(row.cells) - width))
        problem = f"with no header, {delimiter!r} is taken to end the URL {cells[column][:200]}"
        logger.warning("%s: %s; add a header, or put the URLs in quotes", place, problem)
    return width


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the header and the rows below it. The last one counts: a title can look like one."""
    found = None
    for index, row in enumerate(rows[:HEAD]):
        if _is_header(row.cells, 1):
            found = index
        elif any(map(SCHEME.match, row.cells)) or (
            found is not None and any(map(seed_url, row.cells))
        ):
            break
    return ([], rows) if found is None else (rows[found].cells, rows[found + 1 :])


def _url_column(header: list[str], rows: list[Row]) -> int:
    votes: Counter[int] = Counter()
    for row in rows[:1000]:
        for index, cell in enumerate(row.cells):
            if seed_url(cell):
                votes[index] += 3 if SCHEME.match(cell) else 1 + cell.islower()
    named = [index for index in votes if any(map(_URL_HEADING.fullmatch, header[index:][:1]))]
    return max(named or votes, key=votes.__getitem__, default=0)


def _may_be_cut(row: Row, column: int, delimiter: str) -> bool:
    """Whether the cell after the row's URL could be the rest of that URL."""
    url, after = [*row.cells[column : column + 2], "", ""][:2]
    if delimiter == "\t" or not after or ANY_SCHEME.match(after):
        return False
    if f"{url}{delimiter}{after}" not in row.text:  # there are quotes, or a space
        return False
    if "?" in url or (delimiter == ";" and "=" in after):
        return not re.search(r"\s", after)
    is_complete = "/" not in ANY_SCHEME.sub("", url) or url.endswith(("/", ".html", ".htm"))
    return not is_complete and not _PROSE.search(after)


def _addresses_in(cell: str) -> list[str]:
    words = [_unwrapped(word) for word in split_addresses(_COMMENT.sub("", cell))]
    if all(map(seed_url, words)):
        return words
    return [word for word in words if ANY_SCHEME.match(word)] or [cell]
