"""Who a page says wrote it."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from focuscrawl.pages.bylines import author_in, is_name
from focuscrawl.pages.layout import Layout
from focuscrawl.pages.limits import MAX_AUTHOR_LENGTH
from focuscrawl.pages.markup import one_line
from focuscrawl.pages.metadata import Metadata
from focuscrawl.pages.parsing import Markup

_META_NAMES = ("citation_author", "article:author", "dc.creator", "dcterms.creator", "byl")
_MARKED = re.compile('="author"|author-name|byline-name')
_BY = re.compile(r"^(?:\w+ )?by:? ", re.IGNORECASE)
_MAX_JSON = 200_000


def find_author(markup: Markup, layout: Layout, about: Metadata, near: list[int]) -> str | None:
    """Return the names, or None. `near` has the lines around the headline and the text's ends."""
    site = about.meta.get("og:site_name")
    for claim in filter(None, _claims(markup, layout, about, near)):
        name = one_line(claim[:MAX_AUTHOR_LENGTH])
        name = _BY.sub("", name)
        if name != site and is_name(name):
            return name
    return None


def _claims(markup: Markup, layout: Layout, about: Metadata, near: list[int]) -> Iterator[str]:
    for tag, script in markup.scripts:
        if "ld+json" in tag and '"author"' in script and len(script) < _MAX_JSON:
            yield unescape(_in_json(script))
    yield from (about.meta[name] for name in _META_NAMES if name in about.meta)
    lines = [layout.lines[n] for n in near]
    yield from filter(None, (author_in(line.text) for line in lines))
    # This comes late, since a template often has its maker's name here.
    yield about.meta.get("author", "")
    for line in lines:
        if len(line.text) >= 40:
            continue
        tags = " ".join(layout.tags[line.start : min(line.end, line.start + 10)])
        is_marked = ("author" in tags or "byline" in tags) and _MARKED.search(tags)
        if is_marked and not any(map(str.isdigit, line.text)):
            yield line.text


def _in_json(script: str) -> str:
    """Return the authors of the first thing in JSON-LD that has any."""
    try:
        data = json.loads(script, strict=False)
    except (ValueError, RecursionError):
        return ""
    things = [thing for item in _objects(data) for thing in [item, *_objects(item.get("@graph"))]]
    named = {str(thing["@id"]): thing.get("name") for thing in things if "@id" in thing}
    for thing in things:
        authors = thing.get("author")
        names = [
            author.get("name") or named.get(str(author.get("@id")))
            if isinstance(author, dict)
            else author
            for author in (authors if isinstance(authors, list) else [authors])
        ]
        if written := [name for name in names if name and isinstance(name, str)]:
            return ", ".join(dict.fromkeys(written))
    return ""


def _objects(value: object) -> list[dict[str, Any]]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)
    ]
