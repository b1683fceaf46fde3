"""Reads what a page says of itself in JSON-LD."""

import json
from html import unescape
from typing import Any, NamedTuple

from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import one_line

_MAX_JSON = 200_000
_NOT_THE_WORK = frozenset(("WebSite", "WebPage", "ImageObject", "VideoObject", "Comment"))

Thing = dict[str, Any]


class Described(NamedTuple):
    """The facts of the page's main work. A fact that is not given is empty."""

    types: frozenset[str]  # of all things at the top level
    headline: str
    authors: str
    published: str
    modified: str


def read_json_ld(layout: Layout) -> Described:
    scripts = (code for tag, code in layout.markup.scripts if "ld+json" in tag)
    things = [thing for code in scripts if len(code) < _MAX_JSON for thing in _things(code)]
    things.sort(key=lambda thing: not _NOT_THE_WORK.isdisjoint(_types(thing)))
    named = {
        str(thing["@id"]): thing["name"] for thing in things if {"@id", "name"} <= thing.keys()
    }

    def first(key: str) -> str:
        return next(filter(None, (_text(thing.get(key)) for thing in things)), "")

    return Described(
        types=frozenset(name for thing in things for name in _types(thing)),
        headline=first("headline"),
        authors=next(filter(None, (_authors(thing, named) for thing in things)), ""),
        published=first("datePublished") or first("dateCreated"),
        modified=first("dateModified"),
    )


def _things(code: str) -> list[Thing]:
    # What stands around the JSON is a CDATA mark, a comment or a semicolon.
    start, end = code.find("{"), code.rfind("}") + 1
    try:
        found = json.loads(f"[{code[start:end]}]", strict=False)
    except (ValueError, RecursionError):
        return []
    inner = (
        _listed(thing.get(key)) for thing in _objects(found) for key in ("@graph", "mainEntity")
    )
    return _objects([*found, *(thing for things in inner for thing in things)])


def _authors(thing: Thing, named: Thing) -> str:
    names = (
        _text(it.get("name") or named.get(str(it.get("@id"))) if isinstance(it, dict) else it)
        for it in _listed(thing.get("author"))
    )
    return ", ".join(dict.fromkeys(filter(None, names)))


def _types(thing: Thing) -> list[str]:
    return [name for name in _listed(thing.get("@type")) if isinstance(name, str)]


def _text(value: object) -> str:
    texts = [it for it in _listed(value) if isinstance(it, str)]
    return one_line(unescape(", ".join(texts)))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(values: list[Any]) -> list[Thing]:
    return [value for value in values if isinstance(value, dict)]
