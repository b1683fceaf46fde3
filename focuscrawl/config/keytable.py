"""Typed access to the keys of a topic file or a site file, with errors that name the line."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError

T = TypeVar("T")
Route = tuple[str | int, ...]  # the keys and list positions that lead to a value


class KeyTable:
    """One table of a TOML or XML file. `place` gives the file and line of a route."""

    def __init__(self, data: dict[str, Any], place: Callable[[Route], str], route: Route = ()):
        self.data = data
        self._place = place
        self._route = route

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def place(self, *keys: str | int) -> str:
        return self._place((*self._route, *keys))

    def error(self, problem: str, *keys: str | int) -> CrawlError:
        """Return an error that names the line and the key."""
        name = ".".join(key for key in (*self._route, *keys) if isinstance(key, str))
        return self.error_at(f"{name}: {problem}" if name else problem, *keys)

    def error_at(self, problem: str, *keys: str | int) -> CrawlError:
        return CrawlError(f"{self.place(*keys)}: {problem}")

    def only(self, keys: Sequence[str], outer: Sequence[str] = ()) -> None:
        """Refuse other keys. Those of `outer` belong at the top of the file."""
        for key in self.data:
            if key not in keys:
                hint = suggestion(key, keys) or f"; the keys are {', '.join(keys)}"
                if key in outer:
                    hint = "; it belongs at the top of the file, above the first table"
                error = self.error if self._route else self.error_at
                raise error(f"unknown key {key!r}{hint}", key)

    def value(self, key: str, read: Callable[[str], T]) -> T | None:
        return self._read(self.data[key], read, key) if key in self.data else None

    def _entries(self, key: str) -> list[tuple[Any, Route]]:
        """Return the items of a list, each with its route. A single value is a list of one."""
        given = self.data.get(key, [])
        if not isinstance(given, list):
            return [(given, (key,))]
        return [(item, (key, index)) for index, item in enumerate(given)]

    def values(self, key: str, read: Callable[[str], T]) -> tuple[T, ...]:
        return tuple(self._read(item, read, *route) for item, route in self._entries(key))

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

    def table(self, key: str) -> "KeyTable":
        return self._table(self.data.get(key, {}), key)

    def tables(self, key: str) -> Iterator["KeyTable"]:
        return (self._table(item, *route) for item, route in self._entries(key))

    def _table(self, value: Any, *keys: str | int) -> "KeyTable":
        if value != "" and not isinstance(value, dict):  # an empty XML element is an empty table
            raise self.error("expected a table of keys and values", *keys)
        return KeyTable(value or {}, self._place, (*self._route, *keys))
