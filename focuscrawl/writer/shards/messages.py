"""What one commit of a shard tells another shard. It is stored as MessagePack."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, field, msgpack

from focuscrawl.core.capture import Capture
from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.outbox import Claim
from focuscrawl.storage.peers import About, Notice

StoredCandidate = tuple[str, float, int, str, str, int, State, str | None]


class LinkGroup(Struct, array_like=True):
    """The URLs that one page or redirect has led to."""

    parent: bytes | None
    referrer: str | None
    links: list[StoredCandidate]
    is_followed: bool = False  # by the recrawl that found them


class LinkEvidence(Struct, array_like=True):
    """What the sender's pages add to the evidence for some URLs."""

    topics: list[str]
    keys: list[bytes]
    records: list[bytes]  # for each key, packed, with a place for each of `topics`


class SentFile(NamedTuple):
    """An attachment, on its way to the shard of its page."""

    named: bytes  # the key of the URL by which that page names it
    capture: Capture
    fetched_at: datetime


class ShardMessage(Struct, omit_defaults=True):
    """Everything for one shard, from one commit."""

    rules: int = 0  # a checksum of those by which the sender has placed and scoped the URLs
    seeds: list[str] = field(default_factory=list)
    start_urls: list[str] = field(default_factory=list)  # seeds whose requests are in `groups`
    groups: list[LinkGroup] = field(default_factory=list)
    reopened: list[StoredCandidate] = field(default_factory=list)
    evidence: list[LinkEvidence] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    files: list[SentFile] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    mentions: list[tuple[About, str]] = field(default_factory=list)
    labels: list[tuple[str, str, bool | None]] = field(default_factory=list)  # topic, URL, answer


encode_message = msgpack.Encoder().encode
decode_message = msgpack.Decoder(ShardMessage).decode


def stored(it: Candidate) -> StoredCandidate:
    place = (it.url, float(it.priority), it.depth)
    return (*place, it.reason.stored, it.lane, it.redirects, it.state, it.request)


def loaded(links: list[StoredCandidate]) -> list[Candidate]:
    return [
        Candidate(url, priority, depth, Reason.load(reason), lane, redirects, state, request)
        for url, priority, depth, reason, lane, redirects, state, request in links
    ]
