"""The types of a table's columns, and values brought into those types.

A shape is the name of a type, `[shape]` for a list, `{name: shape}` for an object with known
members, or None while no value has shown what it is.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeAlias

from focuscrawl.store.formats import Row, as_text

Shape: TypeAlias = "str | list[Shape] | dict[str, Shape] | None"

TEXT, WHOLE, NUMBER, TRUTH, MOMENT, SCORES = "text", "whole", "number", "truth", "moment", "scores"

# Every other field of a page is text. `published` too: it has the page's own precision and zone.
_PAGE_SHAPES: dict[str, Shape] = {
    "fetched_at": MOMENT,
    "topics": SCORES,
    "version": WHOLE,
    "cursor": WHOLE,
    "duplicates": [TEXT],
    "parts": [TEXT],
    "media": [{"url": TEXT, "kind": TEXT, "caption": TEXT, "archived": TEXT}],
}
_RECORD_SHAPES: dict[str, Shape] = {
    "_sources": [{"site": TEXT, "url": TEXT, "differs": TEXT}],
    "_version": WHOLE,
    "_cursor": WHOLE,
}
# An object with more members than this has data for its names. Readers also limit nesting.
_MOST_MEMBERS = 200
_DEEPEST = 12


def page_shapes(fields: Sequence[str]) -> dict[str, Shape]:
    return {name: _PAGE_SHAPES.get(name, TEXT) for name in fields}


def record_shapes(fields: Sequence[str], records: Iterable[Row]) -> dict[str, Shape]:
    """Give each field the narrowest type that holds all its values; text holds any."""
    shapes = {name: _RECORD_SHAPES.get(name) for name in fields}
    for record in records:
        for name, value in record.items():
            shapes[name] = _widened(shapes[name], value, 0)
    return shapes


def _widened(shape: Shape, value: Any, depth: int) -> Shape:
    if value is None or shape == TEXT:
        return shape
    if depth > _DEEPEST:
        return TEXT
    if isinstance(value, list) and (shape is None or isinstance(shape, list)):
        item = shape[0] if shape else None
        for member in value:
            item = _widened(item, member, depth + 1)
        return [item]
    if isinstance(value, dict) and (shape is None or isinstance(shape, dict)):
        members = dict(shape or {})
        for name, member in value.items():
            members[name] = _widened(members.get(name), member, depth + 1)
        return members if len(members) <= _MOST_MEMBERS else TEXT
    own = _plain_shape(value)
    if shape is None or shape == own:
        return own
    return NUMBER if shape in (WHOLE, NUMBER) and own in (WHOLE, NUMBER) else TEXT


def _plain_shape(value: Any) -> str:
    if isinstance(value, bool):
        return TRUTH
    if isinstance(value, int):
        return WHOLE if abs(value) < 2**63 else TEXT
    return NUMBER if isinstance(value, float) else TEXT


def fitted(value: Any, shape: Shape) -> Any:
    """Return `value` as its shape holds it. In text, what is no text is written as JSON."""
    if value is None:
        return None
    if isinstance(shape, list):
        return [fitted(member, shape[0]) for member in value]
    if isinstance(shape, Mapping) and shape:
        return {name: fitted(value.get(name), member) for name, member in shape.items()}
    if shape == MOMENT:
        return datetime.fromisoformat(value)
    if shape == NUMBER:
        return float(value)
    return value if shape in (WHOLE, TRUTH, SCORES) else as_text(value)
