"""Reads a user's TOML file, forgiving the marks of a Chinese keyboard or a word processor."""

import re
import tomllib
from bisect import bisect_left
from functools import partial, reduce
from itertools import islice
from operator import getitem
from pathlib import Path
from typing import Any

from focuscrawl.config.keytable import KeyTable, Route
from focuscrawl.errors import CrawlError

# A line that may begin a table or a key. One that ends in a comma is an item of a list.
_STATEMENT = re.compile(r"""\s*(?:\[(?!.*,\s*$)|(?:[\w. -]|"[^"]*"|'[^']*')+=)""")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
# Texts and comments, which stay as they are; then what a Chinese keyboard or a word processor
# puts in place of TOML's marks, and keys, which TOML wants quoted unless they are ASCII.
_PIECE = re.compile(
    r'''(?s:"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5})|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*'''
    r"""|[“”](?P<double>[^“”"\n]*)[“”]|[‘’](?P<single>[^‘’'\n]*)[‘’]"""
    r"|(?<![\w-])(?P<key>[\w-]++)(?=[ \t]*[=＝])|(?P<mark>[^\w\0-\x7f])"
)
_PLAIN_MARKS = str.maketrans("，、＝［］【】｛｝\u00a0\u3000", ",,=[][]{}  ")
_HINTS = {
    "^```": "remove the Markdown fence",
    r'"[^"]*\\': "a backslash needs 'single quotes' around its text",
    "[“”‘’]": "TOML needs plain quotes, not full-width ones",
    r"^\s*\w+\s*[:：]": "TOML puts = after a key",
    r"^\s*\w+ \w[\w ]*=": "a key with a space in it needs quotes",
    r"=[\s\[]*[^\W\d][^\"']*$": "a text needs quotes",
    r"=\s*[\"'][^\"']*[\"']\s*,": "a list needs [brackets]",
}


def strict_toml(text: str) -> str:
    """Return the text with the marks and the quoted keys that a TOML parser expects."""
    return _PIECE.sub(_plain, text)


def read_toml(path: Path, text: str) -> KeyTable:
    text = strict_toml(text)
    lines = text.rstrip("\n").split("\n")
    try:
        return KeyTable(tomllib.loads(text), partial(_place, path, lines))
    except tomllib.TOMLDecodeError as error:
        place = _TOML_PLACE.search(str(error))
        number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
        hints = (hint for sign, hint in _HINTS.items() if re.search(sign, lines[number - 1]))
        problem = "; ".join([_TOML_PLACE.sub("", str(error)), *islice(hints, 1)])
        raise CrawlError(f"{path}:{number}: broken TOML: {problem}") from None


def _plain(piece: re.Match[str]) -> str:
    if piece["double"] is not None:
        return f'"{piece["double"]}"'
    if piece["single"] is not None:
        return f"'{piece['single']}'"
    if piece["key"] and not piece["key"].isascii():
        return f'"{piece["key"]}"'
    return piece[0].translate(_PLAIN_MARKS) if piece["mark"] else piece[0]


def _place(path: Path, lines: list[str], route: Route) -> str:
    """Name the line of a value. tomllib keeps none, so bisect for the shortest text that has it."""
    starts = [number for number, line in enumerate(lines) if _STATEMENT.match(line)]
    ends = [*starts[1:], len(lines)]

    def read_through(statement: int) -> tuple[Any, int]:
        for end in ends[statement:]:
            try:
                document: Any = tomllib.loads("\n".join(lines[:end]))
                return reduce(getitem, route, document), end
            except tomllib.TOMLDecodeError:
                continue  # inside a list or a text of several lines
            except LookupError:
                break
        return None, 0

    at = bisect_left(range(len(starts)), True, key=lambda n: read_through(n)[0] is not None)
    if at == len(starts):
        return str(path)
    value, end = read_through(at)
    if value and isinstance(value, list) and isinstance(route[-1], int):
        value = value[0]  # a list within a list is found by its first item
    quoted = (f'"{value}"', f"'{value}'")
    holding = (n for n in range(starts[at], end) if any(text in lines[n] for text in quoted))
    return f"{path}:{1 + next(holding, starts[at])}"
