"""Reads a thesaurus file, which has a group of synonyms on each line."""

import logging
import re
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from focuscrawl.config.keywords import split_words
from focuscrawl.config.table import HEAD, cells_of, delimiter_of, rows_of
from focuscrawl.config.textfile import read_text
from focuscrawl.core.topic import Words
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

_SEPARATOR = re.compile(r"=>|[,，、;；\t|=＝：]|:(?!:)(?<!::)")
_SYNONYM_HEADING = re.compile(r"(?:synonyms?|同义词|同義詞|近义词)[ _]?\d*$", re.IGNORECASE)
_HEADING = re.compile(
    rf"{_SYNONYM_HEADING.pattern}|(?:(?:key)?words?|terms?|alias(?:es)?|translations?|english|"
    r"chinese|词语?|关键词|主题词|别名|[中英]文)[ _]?\d*$",
    re.IGNORECASE,
)
# Tongyici Cilin: a code, then = before synonyms, or # and @ before words that are not.
_CILIN = re.compile(r"[A-Z][a-z]\d\d[A-Z]\d\d([=#@])(.*)")


def read_thesaurus(path: Path, wanted: Iterable[str]) -> list[Words]:
    """Return the groups that hold one of the wanted words, in any of its forms."""
    lines = _without_other_columns(path, read_text(path).split("\n"))
    groups = [group for line in lines if len(group := _group(line.strip(), path)) > 1]
    if not groups:
        raise CrawlError(f"{path}: has no line of synonyms with commas between them")
    if not (useful := groups_with(wanted, groups)):
        logger.warning("%s: none of its lines holds a word of the topic", path)
    return useful


def groups_with(wanted: Iterable[str], groups: Iterable[Words]) -> list[Words]:
    from focuscrawl.relevance.text.terms import Tokenizer  # slow to load, and seldom needed

    term_for = Tokenizer().term_for
    terms = set(map(term_for, wanted))
    return [group for group in groups if not terms.isdisjoint(map(term_for, group))]


def _without_other_columns(path: Path, lines: list[str]) -> list[str]:
    """Under a header, a column of notes or numbers holds no synonyms."""
    delimiter = delimiter_of(lines, _is_header)
    if not any(_is_header(cells_of(line, delimiter)) for line in lines[:HEAD]):
        return lines
    table = list(dropwhile(lambda row: not _is_header(row.cells), rows_of(path, lines, delimiter)))
    if not table:
        return lines
    header, *rows = table
    others = {at: cell for at, cell in enumerate(header.cells) if cell and not _HEADING.match(cell)}
    if others:
        names = ", ".join(others.values())
        logger.warning("%s: passed over the columns %s, as no synonyms", header.place, names)
    return [",".join(c for at, c in enumerate(row.cells) if at not in others) for row in rows]


def _is_header(cells: list[str]) -> bool:
    """`word, term` and `English, 英文` are synonyms, so it takes the word "synonym" too."""
    headings = [cell for cell in cells if _HEADING.match(cell)]
    return len(headings) > 1 and any(map(_SYNONYM_HEADING.match, headings))


def _group(line: str, path: Path) -> Words:
    if cilin := _CILIN.fullmatch(line):
        return tuple(cilin[2].split()) if cilin[1] == "=" else ()
    parts = _SEPARATOR.split(re.split(r"(?:^|\s)#", line)[0])
    return split_words((" ".join(part.split()) for part in parts), str(path))
