"""Learns a record rule from a few values of a JSON answer."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from focuscrawl.core.site import Field, Rule, Selector
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.values import vulnerability_ids

Steps = tuple[str | int, ...]


def learn_json(page: Document, name: str, values: Sequence[tuple[str, str]]) -> Rule:
    """The row is the innermost list item that holds the first sample of every field."""
    leaves = list(_leaves(page.data))
    places: dict[str, list[Steps]] = {}
    for field, value in values:
        found = [steps for steps, text in leaves if text == value.strip()]
        if not found:
            raise CrawlError(f"{field}: no value of the JSON answer is {value[:200]!r}")
        places.setdefault(field, found)
    if not places:
        raise CrawlError("a JSON answer has nothing to click; give sample values")
    items = [{item for steps in found for item in _items(steps)} for found in places.values()]
    row = min(set.intersection(*items), key=lambda item: (-len(item), str(item)), default=())
    ids = {field for field, value in values if vulnerability_ids(value) == [value]}
    fields = []
    for number, (field, found) in enumerate(places.items()):
        steps = next(steps[len(row) :] for steps in found if steps[: len(row)] == row)
        selector = Selector(json=_path(steps, every=False))
        fields.append(
            Field(field, selector, type="cve" if field in ids else None, required=not number)
        )
    each = Selector(json=_path(row, every=True)) if row else None
    return Rule(name, tuple(fields), each, key=tuple(sorted(ids))[:1])


def _leaves(data: Any) -> Iterator[tuple[Steps, str]]:
    waiting: list[tuple[Steps, Any]] = [((), data)]
    while waiting:
        steps, value = waiting.pop()
        if isinstance(value, dict | list):
            pairs = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += reversed([((*steps, key), item) for key, item in pairs])
        else:
            yield steps, value.strip() if isinstance(value, str) else json.dumps(value)


def _items(steps: Steps) -> Iterator[Steps]:
    return (steps[: end + 1] for end, step in enumerate(steps) if isinstance(step, int))


def _path(steps: Steps, *, every: bool) -> str:
    path = ""
    for step in steps:
        if isinstance(step, int):
            path += "[]" if every else f"[{step}]"
        else:
            is_plain = re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII)
            path += f".{step if is_plain else json.dumps(step, ensure_ascii=False)}"
    return path.removeprefix(".") or "@"
