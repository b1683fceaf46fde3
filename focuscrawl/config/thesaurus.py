"""Thesaurus files: a group of synonyms on each line."""

import re
from collections.abc import Iterable
from pathlib import Path

from focuscrawl.config.textfile import read_text
from focuscrawl.errors import CrawlError
from focuscrawl.topics.model import Words

_SEPARATOR = re.compile(r"=>|[,，、;；\t|=]")
# Tongyici Cilin: a code, then = before synonyms, or # and @ before words that are not.
_CILIN = re.compile(r"[A-Z][a-z]\d\d[A-Z]\d\d([=#@])(.*)")


def read_thesaurus(path: Path, wanted: Iterable[str]) -> list[Words]:
    """Return the groups that hold one of the wanted words, in any of its forms."""
    from focuscrawl.topics.terms import Tokenizer

    lines = (line.strip() for line in read_text(path).split("\n"))
    groups = [group for line in lines if len(group := _group(line)) > 1]
    if not groups:
        raise CrawlError(f"{path}: has no line of synonyms with commas between them")
    term_for = Tokenizer().term_for
    terms = set(map(term_for, wanted))
    return [group for group in groups if not terms.isdisjoint(map(term_for, group))]


def _group(line: str) -> Words:
    if cilin := _CILIN.fullmatch(line):
        return tuple(cilin[2].split()) if cilin[1] == "=" else ()
    words = (part.strip().strip('"') for part in _SEPARATOR.split(re.split(r"(?:^|\s)#", line)[0]))
    return tuple(" ".join(word.split()) for word in words if word.strip())
