"""A user's TOML file, which can say on which line a key is wrong."""

import re
import tomllib
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from focuscrawl.config import values
from focuscrawl.config.textfile import read_text
from focuscrawl.errors import CrawlError

T = TypeVar("T")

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


def _plain(piece: re.Match[str]) -> str:
    if piece["double"] is not None:
        return f'"{piece["double"]}"'
    if piece["single"] is not None:
        return f"'{piece['single']}'"
    if piece["key"] and not piece["key"].isascii():
        return f'"{piece["key"]}"'
    return piece[0].translate(_PLAIN_MARKS) if piece["mark"] else piece[0]


class TomlFile:
    def __init__(self, path: Path, keys: Sequence[str]) -> None:
        self.path = path
        self.text = _PIECE.sub(_plain, read_text(path))
        self.data = self._parse()
        for key in self.data:
            if key not in keys:
                hint = values.suggestion(key, keys) or f"; the keys are {', '.join(keys)}"
                raise self.error(key, f"unknown key {key!r}{hint}")

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            lines = self.text.rstrip("\n").split("\n")
            place = _TOML_PLACE.search(str(error))
            number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
            problem = _TOML_PLACE.sub("", str(error))
            hints = (hint for sign, hint in _HINTS.items() if re.search(sign, lines[number - 1]))
            problem = "; ".join([problem, *islice(hints, 1)])
            raise CrawlError(f"{self.path}:{number}: broken TOML: {problem}") from None

    def value(self, key: str, read: Callable[[str], T]) -> T | None:
        if key not in self.data:
            return None
        try:
            return read(str(self.data[key]))
        except ValueError as error:
            raise self.error(key, f"{key}: {error}") from None

    def texts(self, key: str) -> list[str]:
        value = self.data.get(key, [])
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise self.error(key, f"{key}: expected a list of texts in quotes")
        return texts

    def place(self, key: str, entry: str = "") -> str:
        """Name the line of a key, or of an `entry` in its list or table."""
        pattern = rf"^[ \t]*\[*[\"']?{re.escape(key)}[\"']?[ \t]*[=.\]]"
        found = re.search(pattern, self.text, re.MULTILINE)
        if found is None:
            return str(self.path)
        within = re.compile(rf"(?<![\w/.]){re.escape(entry)}(?=[\"']|[ \t]*=)")
        found = (entry and within.search(self.text, found.end())) or found
        number = self.text.count("\n", 0, found.start()) + 1
        return f"{self.path}:{number}"

    def error(self, key: str, problem: str, entry: str = "") -> CrawlError:
        return CrawlError(f"{self.place(key, entry)}: {problem}")
