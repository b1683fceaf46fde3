"""The sending side: what a transaction has for other shards is committed with it."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

from focuscrawl.core.frontier import Candidate
from focuscrawl.core.shards import shard_of
from focuscrawl.storage.outbox import Claim, put_message
from focuscrawl.storage.peers import PageRef, peers_of
from focuscrawl.storage.shards import TOP, ShardPlace
from focuscrawl.writer.queueing import rules_checksum
from focuscrawl.writer.shards.messages import (
    LinkEvidence,
    LinkGroup,
    SentFile,
    ShardMessage,
    encode_message,
    stored,
)

_SEEDS_AT_ONCE = 10_000


class Outbox:
    """Gathers a message for each shard. It is the frontier's `Elsewhere`."""

    def __init__(self, db: sqlite3.Connection, place: ShardPlace) -> None:
        self._db = db
        self._place, self.shard = place, place.number
        self._drafts: dict[int, ShardMessage] = defaultdict(ShardMessage)
        self.shard_of = lru_cache(maxsize=2**15)(partial(shard_of, shards=place.shards))

    def owns(self, url: str) -> bool:
        return self.shard_of(url) == self.shard

    def add(self, candidate: Candidate, parent: bytes | None, referrer: str | None) -> None:
        groups = self._drafts[self.shard_of(candidate.url)].groups
        if not groups or groups[-1].parent != parent or groups[-1].referrer != referrer:
            groups.append(LinkGroup(parent, referrer, []))
        groups[-1].links.append(stored(candidate))

    def reopen(self, candidate: Candidate) -> None:
        self._drafts[self.shard_of(candidate.url)].reopened.append(stored(candidate))

    def follow_links_of(self, parent: bytes) -> None:
        """Have the recrawl fetch those that turn out to be new."""
        for draft in self._drafts.values():
            if draft.groups and draft.groups[-1].parent == parent:
                draft.groups[-1].is_followed = True

    def add_evidence(
        self, topics: list[str], urls: Sequence[str], keys: Sequence[bytes], records: list[bytes]
    ) -> None:
        parts: dict[int, LinkEvidence] = defaultdict(lambda: LinkEvidence(topics, [], []))
        for url, key, record in zip(urls, keys, records, strict=True):
            part = parts[self.shard_of(url)]
            part.keys.append(key)
            part.records.append(record)
        for shard, part in parts.items():
            self._drafts[shard].evidence.append(part)

    def label(self, topic: str, url: str, yes: bool | None) -> None:
        self._drafts[self.shard_of(url)].labels.append((topic, url, yes))

    def claim(self, url: str, claims: Sequence[Claim]) -> None:
        self._drafts[self.shard_of(url)].claims += claims

    def send_file(self, shard: int, file: SentFile) -> None:
        self._drafts[shard].files.append(file)

    def announce(self, seeds: Sequence[str], have_requests: bool) -> None:
        """Seeds come in at the top, and every shard needs them all to tell what is in scope."""
        for start in range(0, len(seeds) if self._place.number == TOP else 0, _SEEDS_AT_ONCE):
            if start:
                self.flush()
            for shard in range(self._place.shards):
                draft = self._drafts[shard]
                urls = draft.start_urls if have_requests else draft.seeds
                urls += seeds[start : start + _SEEDS_AT_ONCE]

    def flush(self) -> None:
        """Call before the commit."""
        if peers := peers_of(self._db):
            for notice in peers.notices:
                self._drafts[PageRef.load(notice.yours).shard].notices.append(notice)
            for shard, about, url in peers.mentions:
                self._drafts[shard].mentions.append((about, url))
            peers.notices.clear()
            peers.mentions.clear()
        rules = rules_checksum(self._db) if self._drafts else 0
        while self._drafts:
            shard, message = self._drafts.popitem()
            message.rules = rules
            put_message(self._db, shard, encode_message(message))
