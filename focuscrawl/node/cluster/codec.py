"""Encodes what a cluster's nodes send each other through Redis. Nothing is ever pickled.

Reports and proposals are MessagePack, checked against their types' annotations as they are read.
The crawl's options are JSON, so that a node of any version can read which version wrote them.
"""

import json
import sys
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple
from zipfile import BadZipFile

import msgspec
from isal import isal_zlib
from msgspec import msgpack

from focuscrawl import __version__
from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import SPECS, Options
from focuscrawl.config.overrides import UNSAVED, from_json, to_json
from focuscrawl.core.frontier import Candidate, Lease, Outcome, Release
from focuscrawl.core.records import Extracted
from focuscrawl.core.urls.forgotten import ForgetRules
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster.link_table import LinkTable
from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.writer.placed import Triage

_MALFORMED = (
    msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError, EOFError,
    OverflowError, RecursionError, zlib.error, isal_zlib.error, BadZipFile,
)  # fmt: skip


class Report(NamedTuple):
    """A worker's account of one lease."""

    lease: Lease
    outcome: Outcome
    release: Release | None
    record: FetchedPage | None
    triage: Triage | None = None

    def media_links(self) -> list[Candidate]:
        """The links that --attachments may claim, which only the folder's writer can decide."""
        media = {it.url for it in self.record.page.media} if self.record else ()
        return [link for link in self.outcome.links if link.url in media] if media else []


# Extracted records travel beside their report as JSON, since their numbers can exceed 64 bits.
_ReportEntry = tuple[Report, LinkTable, str | None]


class _Stamp(msgspec.Struct):
    version: str
    owner: str  # the id of the crawl's folder


class _SharedConfig(_Stamp):
    options: dict[str, Any]
    seed_hosts: frozenset[str]
    closed: frozenset[str]
    suppressions: frozenset[str]
    benched: frozenset[str]
    forgotten: ForgetRules


@contextmanager
def _readable(what: str) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:  # type: ignore[misc]  # isal mistypes its error class
        raise CrawlError(f"Redis holds {what} that cannot be read ({error!r:.100})") from None


def _to_plain(value: Any) -> object:
    """Take what msgspec does not know: an `array`, or one of NumPy's numbers."""
    return (value.typecode, value.tolist()) if isinstance(value, array) else value.item()


def _to_compact(value: Any) -> object:
    if isinstance(value, array) and sys.byteorder == "little":
        return value.typecode, value.tobytes()
    return _to_plain(value)


def _to_array(kind: type, cells: Any) -> object:
    numbers = array(*cells)
    if sys.byteorder == "big" and isinstance(cells[1], bytes):
        numbers.byteswap()
    return numbers


def _pack(message: object, kind: Any) -> bytes:
    try:
        return msgpack.encode(message, enc_hook=_to_compact)
    except UnicodeEncodeError:  # half a surrogate pair, which becomes a question mark
        text = json.dumps(msgspec.to_builtins(message, enc_hook=_to_plain), ensure_ascii=False)
        plain = json.loads(text.encode(errors="replace"))
        return _pack(msgspec.convert(plain, kind, dec_hook=_to_array, str_keys=True), kind)


_decode_entry = msgpack.Decoder(_ReportEntry, dec_hook=_to_array).decode
# Only the folder's writer may set these fields of a page, so a worker's values are dropped.
_WRITERS_OWN = {"place": None, "parts": (), "replayed": False, "is_part": False}


def encode_report(report: Report) -> bytes:
    lease, outcome, release, record, triage = report
    table = LinkTable.of(record.page.links if record else (), outcome.links)
    text = json.dumps(record.extracted) if record and record.extracted is not None else None
    if record:
        record = replace(record, page=replace(record.page, links=()), extracted=None)
    lease, outcome = replace(lease, rules="", request=None), replace(outcome, links=())
    entry = (Report(lease, outcome, release, record, triage), table, text)
    return isal_zlib.compress(_pack(entry, _ReportEntry), 1)


def decode_report(payload: bytes) -> Report:
    with _readable("a worker's report"):
        data = isal_zlib.decompress(payload)
        (lease, outcome, release, record, triage), table, text = _decode_entry(data)
        # These are frozen, but not yet shared, and a copy of each would double the time.
        change = object.__setattr__
        change(outcome, "links", table.candidates())
        if record is not None:
            change(record.page, "links", table.links())
            change(record, "extracted", text and msgspec.convert(json.loads(text), Extracted))
            for name, value in _WRITERS_OWN.items():
                change(record, name, value)
        return Report(lease, outcome, release, record, triage)


def encode_proposal(candidates: Iterable[Candidate]) -> bytes:
    return _pack(list(candidates), list[Candidate])


def decode_proposal(payload: bytes) -> tuple[Candidate, ...]:
    with _readable("a worker's request"):
        return msgpack.decode(payload, type=tuple[Candidate, ...])


def encode_config(config: CrawlConfig, owner: str) -> bytes:
    options = {name: getattr(config.options, name) for name in SPECS if name not in UNSAVED}
    options = to_json(options | {"topic": config.topics, "keywords": ()})
    sets = (config.seed_hosts, config.closed, config.suppressions, config.benched, config.forgotten)
    # Sorted, so that equal configs have equal digests.
    return msgspec.json.encode(_SharedConfig(__version__, owner, options, *sets), order="sorted")


def owner_of(data: bytes) -> str:
    with _readable("a crawl's options"):
        return msgspec.json.decode(data, type=_Stamp).owner


def decode_config(data: bytes) -> CrawlConfig:
    with _readable("a crawl's options"):
        theirs = msgspec.json.decode(data, type=_Stamp).version
        if theirs != __version__:
            raise CrawlError(
                f"the control node runs focuscrawl {theirs}, but this is {__version__}"
            )
        shared = msgspec.json.decode(data, type=_SharedConfig)
        # Which program to run is each machine's own choice, and never that of Redis.
        options = replace(Options(**from_json(shared.options)), browser=None)
        learnt = (shared.closed, shared.suppressions, shared.benched, shared.forgotten)
        return CrawlConfig(options, options.topics, shared.seed_hosts, {}, *learnt)


def decode_models(blobs: Mapping[bytes, bytes]) -> dict[str, Classifier]:
    with _readable("a model"):
        return {name.decode(): Classifier.from_bytes(blob) for name, blob in blobs.items()}
