"""What travels through Redis, as JSON and plain bytes. Nothing is ever pickled."""

import json
import struct
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, NamedTuple
from zipfile import BadZipFile

from focuscrawl import __version__
from focuscrawl.config.given import UNSAVED, from_json, to_json
from focuscrawl.config.options import SPECS, Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Answer, Candidate, Lease, Outcome, Release, Robots, State
from focuscrawl.ledger.plan import Plan
from focuscrawl.pages.model import Link, Media, Page
from focuscrawl.relevance.judge import Judge
from focuscrawl.store.records import Capture, PageRecord
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import LinkMatch, LinkReadings, Match, Outline, Reading

_LENGTH = struct.Struct(">I")


class Report(NamedTuple):
    """A worker's account of one lease."""

    lease: Lease
    outcome: Outcome
    release: Release | None
    record: PageRecord | None


@contextmanager
def _readable(what: str) -> Iterator[None]:
    try:
        yield
    except (
        ValueError, LookupError, TypeError, AttributeError, EOFError, zlib.error, struct.error,
        BadZipFile,
    ) as error:  # fmt: skip
        raise CrawlError(f"Redis holds {what} that cannot be read ({error!r:.100})") from None


def _plain(value: object) -> object:
    if isinstance(value, array):
        return {"array": value.typecode, "of": value.tolist()}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]


def _arrays(data: dict[str, Any]) -> object:
    is_array = data.keys() == {"array", "of"} and isinstance(data["array"], str)
    return array(data["array"], data["of"]) if is_array else data


def encode_report(report: Report) -> bytes:
    record, body = report.record, b""
    if record is not None and record.capture is not None:
        body, record = (
            record.capture.body,
            replace(record, capture=replace(record.capture, body=b"")),
        )
    if record is not None and record.harvest is not None:  # or `_arrays` might take a site's data
        record = replace(record, harvest=json.dumps(record.harvest))  # type: ignore[arg-type]
    report = report._replace(lease=replace(report.lease, rules=""), record=record)
    head = json.dumps(report, default=_plain, ensure_ascii=False).encode(errors="replace")
    return zlib.compress(_LENGTH.pack(len(head)) + head + body, 1)


def decode_report(payload: bytes) -> Report:
    with _readable("a worker's report"):
        data = zlib.decompress(payload)
        end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
        lease, outcome, release, record = json.loads(data[_LENGTH.size : end], object_hook=_arrays)
        outcome |= {
            "state": State(outcome["state"]),
            "links": _candidates(outcome["links"]),
            "answer": Answer(outcome["answer"]),
            "robots": outcome["robots"] and Robots(**outcome["robots"]),
        }
        return Report(
            Lease(**lease),
            Outcome(**outcome),
            release and Release(**release),
            record and _record(record, data[end:]),
        )


def encode_proposal(candidates: Iterable[Candidate]) -> bytes:
    return json.dumps(list(candidates)).encode()


def decode_proposal(payload: bytes) -> tuple[Candidate, ...]:
    with _readable("a worker's request"):
        return _candidates(json.loads(payload))


def _candidates(rows: list[Any]) -> tuple[Candidate, ...]:
    return tuple(Candidate._make((*row[:-1], State(row[-1]))) for row in rows)


def _record(data: dict[str, Any], body: bytes) -> PageRecord:
    page, capture = data["page"], data["capture"]
    page["links"] = tuple(map(Link._make, page["links"]))
    page["media"] = tuple(map(Media._make, page["media"]))
    page["listings"] = tuple(page["listings"])
    if capture is not None:
        headers = tuple((k.encode("latin-1"), v.encode("latin-1")) for k, v in capture["headers"])
        capture = Capture(**capture | {"headers": headers, "body": body})
    return PageRecord(
        page=Page(**page),
        fetched_at=datetime.fromisoformat(data["fetched_at"]),
        reading=data["reading"] and _reading(data["reading"]),
        verdicts={name: Verdict(*cells) for name, cells in data["verdicts"].items()},
        dropped=data["dropped"],
        capture=capture,
        attached=data["attached"],
        harvest=data["harvest"] and json.loads(data["harvest"]),
    )


def _reading(data: dict[str, Any]) -> Reading:
    def tuples(cells: list[Any]) -> Iterator[Any]:
        return (tuple(cell) if isinstance(cell, list) else cell for cell in cells)

    links = data["links"]
    if links is not None:
        matches = {
            topic: {int(at): LinkMatch(*match) for at, match in found.items()}
            for topic, found in links["matches"].items()
        }
        links = LinkReadings(**links | {"matches": matches})
    outline = Outline._make(tuples(data["outline"]))
    return Reading(
        {name: Match._make(tuples(cells)) for name, cells in data["matches"].items()},
        outline._replace(weights=data["outline"][2].encode("latin-1")),
        links,
    )


def encode_plan(plan: Plan, owner: str) -> bytes:
    """`owner` is the id of the crawl's folder."""
    options = {name: getattr(plan.options, name) for name in SPECS if name not in UNSAVED}
    content = {
        "version": __version__,
        "owner": owner,
        "options": to_json(options | {"topic": plan.topics, "keywords": ()}),
        "seed_hosts": sorted(plan.seed_hosts),
        "closed": sorted(plan.closed),
        "holds": sorted(plan.holds),
    }
    return json.dumps(content).encode()


def owner_of(config: bytes) -> str:
    with _readable("a crawl's options"):
        return str(json.loads(config)["owner"])


def decode_plan(config: bytes) -> Plan:
    with _readable("a crawl's options"):
        content = json.loads(config)
        if content["version"] != __version__:
            theirs = content["version"]
            raise CrawlError(
                f"the control node runs focuscrawl {theirs}, but this is {__version__}"
            )
        # Which program to run is each machine's own choice, and never that of Redis.
        options = replace(Options(**from_json(content["options"])), browser=None)
        hosts, closed = frozenset(content["seed_hosts"]), frozenset(content["closed"])
        return Plan(
            options, options.topics, hosts, closed=closed, holds=frozenset(content["holds"])
        )


def decode_models(blobs: Mapping[bytes, bytes]) -> dict[str, Judge]:
    with _readable("a model"):
        return {name.decode(): Judge.from_bytes(blob) for name, blob in blobs.items()}
