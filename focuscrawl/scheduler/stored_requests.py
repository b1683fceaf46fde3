"""Converts a Scrapy request to the JSON text that the frontier keeps beside its URL, and back."""

import json
from collections.abc import Mapping
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK

from focuscrawl.errors import CrawlError
from focuscrawl.scheduler.values import (
    UnstorableError,
    class_name,
    class_named,
    from_plain,
    to_plain,
)

LARGEST = 8 * 2**20
_DEFAULTS = {"method": "GET", "encoding": "utf-8"}
_ADVICE = "Callbacks must be methods of the spider, and meta and cb_kwargs must hold data or items"


def dump_request(request: Request, spider: Spider, headers: Headers, meta: dict[str, Any]) -> str:
    """Store `request` with these headers and this meta. Raise CrawlError if that cannot be done."""
    parts = {name: getattr(request, name) for name in request.attributes}
    parts |= {"meta": meta, "body": request.body.decode("latin-1")}
    parts["headers"] = {
        name.decode("latin-1"): [value.decode("latin-1") for value in values]
        for name, values in headers.items()
    }
    if request.callback is NO_CALLBACK:
        del parts["callback"]
    stored = {"spider": spider.name}
    try:
        if type(request) is not Request:
            stored["class"] = class_name(type(request))
        for name, value in parts.items():
            if value and value != _DEFAULTS.get(name):
                stored[name] = _plain_part(name, value, spider)
        if len(text := json.dumps(stored, separators=(",", ":"))) > LARGEST:
            raise UnstorableError(f"it is larger than {LARGEST // 2**20} MiB")
    except UnstorableError as error:
        raise CrawlError(f"cannot queue {request}: {error}. {_ADVICE}") from None
    return text


def _plain_part(name: str, value: Any, spider: Spider) -> Any:
    """Convert one attribute. An error names the key at fault."""
    try:
        return to_plain(value, spider)
    except (UnstorableError, RecursionError) as error:
        if name in ("meta", "cb_kwargs"):
            for key, member in value.items():
                _plain_part(f"{name}[{key!r}]", member, spider)
        why = "it contains itself" if isinstance(error, RecursionError) else error
        raise UnstorableError(f"{name}: {why}") from None


def is_storable(value: Any, spider: Spider) -> bool:
    try:
        to_plain(value, spider)
    except (UnstorableError, RecursionError):
        return False
    return True


def load_request(text: str, spider: Spider) -> Request:
    """Raise CrawlError if another spider made the request, or this one has changed too much."""
    stored: Mapping[str, Any] = json.loads(text)
    try:
        if stored["spider"] != spider.name:
            raise UnstorableError(f"it is for the spider {stored['spider']}, so run that one")
        kind = class_named(stored["class"]) if "class" in stored else Request
        if not (isinstance(kind, type) and issubclass(kind, Request)):
            raise UnstorableError(f"the request class {stored['class']} is not loaded")
        parts = {
            name: from_plain(stored[name], spider) for name in kind.attributes if name in stored
        }
        parts["body"] = parts.get("body", "").encode("latin-1")
        parts["headers"] = {
            name.encode("latin-1"): [value.encode("latin-1") for value in values]
            for name, values in parts.get("headers", {}).items()
        }
        return kind(**parts)
    except (ValueError, TypeError, KeyError) as error:
        raise CrawlError(f"cannot send the queued request for {stored['url']}: {error}") from None
