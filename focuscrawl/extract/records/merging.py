"""Merges what several pages say about the same thing into one record."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from focuscrawl.core.records import Fields


class RecordPart(NamedTuple):
    """The fields that one page gives for a record."""

    site: str
    url: str
    fields: Fields


def is_absent(value: Any) -> bool:
    return value is None or value == []


def merge(parts: Sequence[RecordPart], defaults: Fields) -> tuple[Fields, list[dict[str, Any]]]:
    """Return the fields and the sources. The first value wins, and lists are joined.

    A value that lost is not dropped: its source keeps it under `differs`.
    """
    fields: Fields = {}
    sources: dict[tuple[str, str], dict[str, Any]] = {}
    for site, url, given in parts:
        source = sources.setdefault((site, url), {"site": site, "url": url})
        for name, value in given.items():
            held = fields.setdefault(name, value)
            if held is None or (is_absent(held) and not is_absent(value)):
                fields[name] = value
            elif is_absent(value) or value == held:
                continue
            elif isinstance(held, list) and isinstance(value, list):
                known = set(map(canonical, held))
                fields[name] = held + [item for item in value if canonical(item) not in known]
            else:
                source.setdefault("differs", {}).setdefault(name, value)
    unfilled = {name: value for name, value in defaults.items() if is_absent(fields.get(name))}
    return fields | unfilled, list(sources.values())


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
