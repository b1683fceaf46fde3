"""Reasons as values: logic looks at their codes, and only people read their sentences."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from string import Formatter
from typing import Any

from focuscrawl.core.messages import Code

__all__ = ["NO_REASON", "Code", "Reason", "has_code"]

_MOST_WORDS = 100  # of a sentence that is parsed; this bounds nesting and backtracking
_COMPACT = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda it: (it.code, *it.params)
)


@dataclass(frozen=True, init=False)
class Reason:
    """Why something is as it is: a code with its parameters. `str` words it in English."""

    code: Code
    params: "tuple[str | int | float | Reason, ...]"

    def __init__(self, code: Code, *params: "str | float | Reason") -> None:
        vars(self).update(code=code, params=params)

    def __str__(self) -> str:
        return self.code.english.format(*self.params)

    @cached_property
    def stored(self) -> str:
        """The form for databases and the wire: `seed[]`, `http[404]` or `gone[["http",404]]`."""
        return self.code + _COMPACT.encode(self.params)

    def __conform__(self, protocol: object) -> str:
        """Let sqlite3 bind a reason."""
        return self.stored

    @staticmethod
    @lru_cache(maxsize=1024)
    def load(stored: str) -> "Reason":
        """Read the stored form, or the sentence that a folder of format 1 or 2 has in its place."""
        code, bracket, rest = stored.partition("[")
        try:
            return _nested([code, *json.loads(bracket + rest)])
        except ValueError:
            return Reason.parse(stored)

    @staticmethod
    def parse(sentence: str) -> "Reason":
        """Return the reason that is worded so in English. Any other sentence is free text."""
        for code, pattern, readers in _patterns() if sentence.count(" ") < _MOST_WORDS else ():
            if found := pattern.fullmatch(sentence):
                pairs = zip(readers, found.groups(), strict=True)
                reason = Reason(code, *(read(text) for read, text in pairs))
                if str(reason) == sentence:
                    return reason
        return Reason(Code.TEXT, sentence)

    @staticmethod
    def of(cause: object) -> "Reason":
        """Return the reason in an exception or a message that need not be ours."""
        if isinstance(cause, BaseException) and cause.args and isinstance(cause.args[0], Reason):
            return cause.args[0]
        return cause if isinstance(cause, Reason) else Reason.parse(str(cause))


NO_REASON = Reason(Code.TEXT, "")


def has_code(reason: Reason | None, *codes: Code) -> bool:
    return reason is not None and reason.code in codes


def _nested(cells: list[Any]) -> Reason:
    code, *params = cells
    return Reason(Code(code), *(_nested(it) if isinstance(it, list) else it for it in params))


@cache
def _patterns() -> list[tuple[Code, re.Pattern[str], list[Callable[[str], Any]]]]:
    """The English templates as patterns, those with the most words of their own first."""
    parsed = {code: list(Formatter().parse(code.english)) for code in Code}
    patterns = []
    for code in sorted(parsed, key=lambda it: -sum(len(part[0]) for part in parsed[it])):
        source, readers = "", []
        for words, place, spec, conversion in parsed[code]:
            source += re.escape(words)
            if place is not None:
                group, read = _parameter(spec, conversion)
                source += f"({group})"
                readers.append(read)
        patterns.append((code, re.compile(source, re.DOTALL), readers))
    return patterns


def _parameter(spec: str | None, conversion: str | None) -> tuple[str, Callable[[str], Any]]:
    if conversion:
        return ".+?", Reason.parse
    if not spec:
        return "(?:(?!; ).)+?", str  # it ends where a second reason begins
    if spec.endswith("d"):
        return r"\d[\d,]{0,20}", lambda text: int(text.replace(",", ""))
    return r"[-+]?\d+(?:\.\d+)?", float
