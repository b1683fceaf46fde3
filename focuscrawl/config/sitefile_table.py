"""A table of a site file, in TOML or XML, which can say on which line a value is wrong."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError

T = TypeVar("T")
Route = tuple[str | int, ...]  # the keys and list positions that lead to a value

_STATEMENT = re.compile(r"""\s*(?:\[|(?:[\w. -]|"[^"]*"|'[^']*')+=)""")


class Table:
    def __init__(self, data: dict[str, Any], place: Callable[[Route], str], route: Route = ()):
        self.data = data
        self._place = place
        self._route = route

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def error(self, problem: str, *keys: str | int) -> CrawlError:
        route = (*self._route, *keys)
        name = ".".join(key for key in route if isinstance(key, str))
        return CrawlError(f"{self._place(route)}: {f'{name}: ' if name else ''}{problem}")

    def only(self, keys: Sequence[str], outer: Sequence[str] = ()) -> None:
        """Refuse other keys. Those of `outer` belong at the top of the file."""
        for key in self.data:
            if key not in keys:
                hint = suggestion(key, keys) or f"; the keys are {', '.join(keys)}"
                if key in outer:
                    hint = "; it belongs at the top of the file, above the first table"
                raise self.error(f"unknown key {key!r}{hint}", key)

    def value(self, key: str, read: Callable[[str], T]) -> T | None:
        return self._read(self.data[key], read, key) if key in self.data else None

    def values(self, key: str, read: Callable[[str], T]) -> tuple[T, ...]:
        """Read a list. A single value is a list of one."""
        given = self.data.get(key, [])
        if not isinstance(given, list):
            return (self._read(given, read, key),)
        return tuple(self._read(item, read, key, index) for index, item in enumerate(given))

    def _read(self, value: Any, read: Callable[[str], T], *keys: str | int) -> T:
        if isinstance(value, list | dict):
            found = "a list" if isinstance(value, list) else "a table"
            raise self.error(f"expected a single value, not {found}", *keys)
        try:
            return read(str(value).lower() if isinstance(value, bool) else str(value).strip())
        except ValueError as error:
            raise self.error(str(error), *keys) from None

    def is_table(self, key: str) -> bool:
        return isinstance(self.data.get(key), dict)

    def table(self, key: str) -> "Table":
        return self._table(self.data.get(key, {}), key)

    def tables(self, key: str) -> Iterator["Table"]:
        given = self.data.get(key, [])
        if isinstance(given, list):
            yield from (self._table(item, key, index) for index, item in enumerate(given))
        else:
            yield self._table(given, key)

    def _table(self, value: Any, *keys: str | int) -> "Table":
        if value != "" and not isinstance(value, dict):  # an empty XML element is an empty table
            raise self.error("expected a table of keys and values", *keys)
        return Table(value or {}, self._place, (*self._route, *keys))


def toml_line(text: str, route: Route) -> int:
    """Return the line of a value. tomllib keeps none, so see how much of the text it takes."""
    lines = text.split("\n")
    starts = [number for number, line in enumerate(lines) if _STATEMENT.match(line)]
    start = starts[0] if starts else 0
    for end in [*starts[1:], len(lines)]:
        try:
            value: Any = tomllib.loads("\n".join(lines[:end]))
            for key in route:
                value = value[key]
        except tomllib.TOMLDecodeError:
            continue  # inside a list or a text of several lines
        except LookupError:
            start = end
            continue
        quoted = (f'"{value}"', f"'{value}'")
        return 1 + next((n for n in range(start, end) if any(q in lines[n] for q in quoted)), start)
    return 1
