"""Defines the index's schema, and makes its documents. Text is not stored in the index."""

import re
from collections.abc import Iterator

from tantivy import Document, Schema, SchemaBuilder

from focuscrawl.core.urls.canonical import host_of
from focuscrawl.fetch.networks import parse_address
from focuscrawl.query.search.model import FACETS
from focuscrawl.query.search.sources import Searchable
from focuscrawl.query.search.tokens import indexable, is_traditional

# Raise it with any change here or in `tokens`: an index of another version is rebuilt.
VERSION = 1
TOKENIZER = "folded"

_MOST_CHARACTERS = 1_000_000  # of one text, to bound the memory that indexing it takes
_DAY = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)


def _schema() -> Schema:
    builder = SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name=TOKENIZER)
    for name in ("key", "domain", "script", *FACETS):
        builder.add_text_field(
            name, name == "key", fast=name in FACETS, tokenizer_name="raw", index_option="basic"
        )
    for name in ("day", "cursor"):
        builder.add_integer_field(name, fast=True)
    return builder.build()


SCHEMA = _schema()


def document_of(entry: Searchable) -> Document:
    document = Document()
    document.add_text("title", indexable(entry.title))
    document.add_text("text", indexable(entry.text[:_MOST_CHARACTERS]))
    document.add_integer("cursor", entry.cursor)
    for name, value in _labels(entry):
        document.add_text(name, value)
    if day := _DAY.match(entry.published or ""):
        document.add_text("year", day[1])
        document.add_integer("day", int("".join(day.groups("01"))))
    return document


def _labels(entry: Searchable) -> Iterator[tuple[str, str]]:
    yield "key", entry.key
    yield "kind", entry.kind
    yield from (("topic", topic) for topic in entry.topics)
    # A page is also found on the sites of the duplicates that were folded into it.
    for host in {host_of(url) for url in (entry.url, *entry.duplicates)}:
        yield "site", host
        yield from (("domain", domain) for domain in _domains(host))
    if entry.language:
        yield "language", entry.language.lower().partition("-")[0]
    if is_traditional(entry.text):
        yield "script", "traditional"


def _domains(host: str) -> list[str]:
    labels = [host] if parse_address(host) else host.split(".")
    return [".".join(labels[first:]) for first in range(len(labels))]
