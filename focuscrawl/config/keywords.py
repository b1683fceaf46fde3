"""Reads keywords, typed with commas between them or given in a list file."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from focuscrawl.config import values
from focuscrawl.config.table import HEAD, Row, cells_of, delimiter_of, rows_of
from focuscrawl.config.textfile import expanded, is_file, read_text
from focuscrawl.core.topic import Words
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

_PATH = re.compile(r"(?:~|\.\.?)?/\w")
_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".list", ".lst", ".xls", ".xlsx")
_NAME = r"(?:key ?words?|关键[词字]|關鍵[詞字])"
_HEADING = re.compile(
    rf"(?:[中英]文|(?:chinese|english) )?{_NAME}(?:[ _]?[(（]?(?:zh|cn|en|[中英]文)[)）]?|[:：])?",
    re.IGNORECASE,
)
_WORD_HEADING = re.compile(r"words?|terms?|phrases?|词|词语|词条", re.IGNORECASE)
_WEIGHT_HEADING = re.compile(r"weights?|权重|權重", re.IGNORECASE)
_OTHER_HEADING = re.compile(r"#|id|no\.?|notes?|category|序号|备注|类别|分类|", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_LINE_START = re.compile(rf"^\s*(?:[-*•]\s|{_NAME}\s*[:：])", re.IGNORECASE)
_NUMBERING = re.compile(r"^\s*(\d+)(?:[.)](?!\d)|[、）])")
_SMALL_NUMBER = re.compile(r"\d\d?|\d+\.\d")  # not 996, 2024 or 802.11
_QUOTES = "\"'`“”‘’„«»＂＇[]「」『』《》【】 "
_STOPS = ".。．!！?？…:："  # only at the end, since .NET begins with one
_HAN = "\u3400-\u9fff"
_BREAK = re.compile(
    rf"""["”」』》】] [ ]* (?:[和与及或]|and|or) [ ]* ["“「『《【]
    | [\t|。"“”„«»＂「」『』《》【】]
    | (?<=’) [ ]* (?=‘) | (?<=\S') [ ]+ (?=')  # a single quote may be an apostrophe
    | (?: (?<=[{_HAN}]) | (?<=[a-z]{{3}}) ) \. [ ]+  # a full stop, but not that of St. or U.S.
    # Chinese has no phrases with spaces, though "C++ 线程" is one.
    | (?<=[{_HAN}]) [ ]+ (?=.*[{_HAN}])
    """,
    re.VERBOSE,
)
_QUERY_SYNTAX = re.compile(r"\s(?:AND|OR|NOT)\s|^-\w")


def read_keywords(texts: Iterable[str], place: str, folder: Path = Path()) -> Words:
    """Return the keywords in `texts`, and in the lists that they name, relative to `folder`."""

    def is_list(name: str) -> bool:
        return _names_list(name) and is_file(folder / expanded(name))

    entries = [e for text in texts for e in ([text] if is_list(text) else values.words(text))]
    found: list[str] = []
    for entry in entries:
        if is_list(entry) or (_names_list(entry) and len(entries) == 1):
            found += _read_list(folder / expanded(entry))
        elif entry.lower().endswith(".toml") and is_file(folder / expanded(entry)):
            raise CrawlError(
                f"{place}: {entry} is no list of keywords; give topic files to --topic"
            )
        else:
            if _names_list(entry):  # robots.txt may well be a keyword
                logger.warning("%s: no file is named %r, so it is a keyword", place, entry)
            found += _checked([entry], place)
    return tuple(dict.fromkeys(found))


def split_words(texts: Iterable[str], place: str | None = None) -> Words:
    """Cut at every kind of comma, between Chinese words and between quoted ones.

    Quotes around a word, and full stops after it, fall away. What has no letter or digit is
    skipped, with a warning if it has a `place`: GBK that was read as UTF-8 can look like that.
    """
    found: list[str] = []
    for text in texts:
        parts = values.words(_BREAK.sub(",", text.replace("\u3000", " ")))
        words = [part.lstrip(_QUOTES).rstrip(_QUOTES + _STOPS) for part in parts]
        found += filter(_has_letter_or_digit, words)
        # An entry of quotes alone has left no word, so the uncut entries are checked too.
        for entry in dict.fromkeys((*values.words(text), *words)):
            if place and entry and not _has_letter_or_digit(entry):
                advice = "if it is a garbled word, save the file as UTF-8"
                logger.warning("%s: skipped %r, with no letter or digit; %s", place, entry, advice)
    return tuple(dict.fromkeys(found))


def _has_letter_or_digit(word: str) -> bool:
    return any(map(str.isalnum, word))


def _names_list(text: str) -> bool:
    return text.lower().endswith(_LIST_ENDINGS) or bool(_PATH.match(text))


def _checked(texts: list[str], place: str) -> Words:
    words = split_words(texts, place)
    for word in filter(_QUERY_SYNTAX.search, words):
        advice = "a topic file has `require` and `exclude`"
        logger.warning("%s: %r is taken as written; %s", place, word, advice)
    return words


def _read_list(path: Path) -> list[str]:
    lines = read_text(path).split("\n")
    numbers = [found[1] for line in lines if (found := _NUMBERING.match(line))]
    if numbers[:1] == ["1"]:  # or 996、加班 would lose its first word
        lines = [_NUMBERING.sub("", line) for line in lines]
    delimiter = delimiter_of(lines, lambda cells: bool(_columns(cells)))
    words = _table(path, lines, delimiter)
    if words is None:
        words = list(_lines(path, lines))
    if not words:
        raise CrawlError(f"{path}: holds no keyword")
    return words


def _lines(path: Path, lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if re.fullmatch("sep=.", line):
            continue
        words = _checked([_LINE_START.sub("", _COMMENT.sub("", line))], f"{path}:{number}")
        if len(words) > 1 and (figure := next(filter(_SMALL_NUMBER.fullmatch, words), None)):
            problem = f"{figure} looks like a weight or a row number, not a keyword"
            advice = "head the column of keywords `keyword`, or give each keyword its own line"
            raise CrawlError(f"{path}:{number}: {problem}; {advice}")
        if not (len(words) == 1 and _HEADING.fullmatch(words[0])):
            yield from words


def _columns(header: list[str]) -> list[int]:
    named = [at for at, cell in enumerate(header) if _HEADING.fullmatch(cell)]
    if named or not any(map(_WEIGHT_HEADING.fullmatch, header)):
        return named
    return [at for at, cell in enumerate(header) if _WORD_HEADING.fullmatch(cell)]


def _is_header(cells: list[str], path: Path) -> bool:
    """In a text file, `keyword, ranking` is two keywords."""
    kinds = (_HEADING, _WORD_HEADING, _WEIGHT_HEADING, _OTHER_HEADING)
    is_known = all(any(kind.fullmatch(cell) for kind in kinds) for cell in cells)
    return bool(_columns(cells)) and (is_known or path.suffix.lower() in (".csv", ".tsv"))


def _table(path: Path, lines: list[str], delimiter: str) -> list[str] | None:
    """Return the keywords below a header, if the file has one."""
    if not any(_is_header(cells_of(line, delimiter), path) for line in lines[:HEAD]):
        return None  # before it is parsed, since a lone quote is no fault in plain lines
    rows = rows_of(path, lines, delimiter)
    headers = [at for at, row in enumerate(rows[:HEAD]) if _is_header(row.cells, path)]
    if not headers or (headers[0] == len(rows) - 1 and len(rows[-1].cells) == 1):
        return None  # a last line `keyword` heads nothing
    # A title can look like a header, but has fewer cells.
    at = max(headers, key=lambda index: sum(map(bool, rows[index].cells)))
    header = rows[at]
    if at and len(header.cells) == 1:
        logger.warning("%s: took this for the header, and passed over what is above", header.place)
    if any(map(_WEIGHT_HEADING.fullmatch, header.cells)):
        logger.warning("%s: weights are not read here; a topic file has [weights]", header.place)
    body = (row for row in rows[at + 1 :] if row.cells != header.cells)
    return [word for row in body for word in _checked(_keyword_cells(row, header), row.place)]


def _keyword_cells(row: Row, header: Row) -> list[str]:
    if len(header.cells) == 1:
        return [_LINE_START.sub("", _COMMENT.sub("", row.text))]
    if any(row.cells[len(header.cells) :]):
        raise CrawlError(f"{row.place}: has more cells than the header; put quotes around a cell")
    return [cell for at in _columns(header.cells) for cell in row.cells[at : at + 1]]
