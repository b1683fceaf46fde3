"""One holder's view of the frontier that a cluster shares.

1. Every call renews the holder's leases. One that is silent for `lease_time` loses them.
2. Every call may be repeated after an error from the connection. For that, each request for
   leases names those in hand, and Redis takes back any other that it has down for this holder.
   So a holder asks for leases regularly, if only for none, and from one thread.
3. A frontier belongs to one epoch. After a rebuild or a flush every call raises CrawlGoneError
   and changes nothing, until `join` succeeds.
4. Reasons, URLs that were never in scope, and the paths and memos of finished URLs are left to the
   folder's tables.
"""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec
from redis import ConnectionError as RedisConnectionError
from redis import Redis, ResponseError

from focuscrawl.core.frontier import (
    ASK_AGAIN,
    Candidate,
    Lease,
    Offers,
    Outcome,
    Release,
    Released,
    Score,
    Sent,
    Snooze,
    SubresourceLease,
    Terms,
)
from focuscrawl.core.urls.canonical import host_of, origin_of
from focuscrawl.frontier.redis import script, wire
from focuscrawl.frontier.redis.bell import Bell
from focuscrawl.frontier.redis.bits import BloomBits
from focuscrawl.frontier.redis.keys import prefix_of, server_of
from focuscrawl.frontier.redis.messages import (
    ClusterStats,
    CompletedStep,
    CrawlGoneError,
    Exchange,
    ProposedStep,
    UrlHistory,
)
from focuscrawl.frontier.redis.script import Op, op, present

Step = Sent | Released | CompletedStep | ProposedStep | Candidate

_URLS_PER_CALL = 1000


class RedisFrontier:
    """Implements `core.frontier.Frontier` on Redis. A worker batches its calls in `exchange`."""

    def __init__(
        self,
        client: Redis,
        name: str,
        holder: str | None = None,
        lease_time: float = 60.0,
        *,
        clock: Callable[[], float] | None = None,
    ) -> None:
        """Only a `holder` takes leases. `clock` stands in for Redis's own in tests."""
        if client.get_encoder().decode_responses:
            raise ValueError("the Redis client must not decode responses")
        self.lease_time = lease_time
        self.duplicates = 0
        self.terms: Terms | None = None  # with these, each exchange also reads `offered`
        self.offered = Offers()
        self.epoch: str | None = None
        self.was_cut_off = False  # set it after an outage, so that no lease expires for it
        self._client = server_of(client, name)
        self._name, self._prefix = name, prefix_of(name)
        self._clock = clock
        self._script = self._client.register_script(script.source())
        self._holder = holder
        # A process that starts again under the same name must not renew the dead one's leases.
        self._id = None if holder is None else secrets.token_hex(8)
        self.bell = Bell(self._client, self._prefix + "bell", self._id or "")
        self._bloom: BloomBits | None = None
        self._in_hand: set[int] = set()
        self._long_rules = lru_cache(maxsize=256)(self._fetch_rules)

    def join(self) -> str:
        """Adopt the crawl's present epoch, and return it. The first call does this by itself."""
        found: Any = self._client.hmget(self._prefix + "meta", ["epoch", "bloom_shape"])
        epoch, shape = (bytes(value or b"").decode() for value in found)
        if not epoch:
            raise CrawlGoneError(self._name)
        if epoch != self.epoch:
            self._in_hand.clear()
        self.epoch, self._bloom = epoch, BloomBits(shape) if shape else None
        return epoch

    def _joined(self) -> str:
        return self.epoch or self.join()

    def _call(self, *ops: Op) -> list[Any]:
        holder = {"holder": self._id, "name": self._holder, "lease_time": self.lease_time}
        replies = self._run_script(
            ops, epoch=self._joined(), was_cut_off=self.was_cut_off, **holder
        )
        self.was_cut_off = False
        return replies

    def _run_script(self, ops: Iterable[Op], **caller: Any) -> list[Any]:
        arguments = script.arguments(ops, now=self._clock() if self._clock else None, **caller)
        try:
            return list(json.loads(self._script([self._prefix + "meta"], arguments)))
        except ResponseError as error:
            if "CRAWLGONE" in str(error):
                raise CrawlGoneError(self._name) from None
            raise

    def _read(self, *command: str | int) -> Any:
        """Run a plain command, and then check the epoch. No epoch recurs, so that is enough."""
        epoch = self._joined()
        with self._client.pipeline(transaction=False) as pipeline:
            pipeline.execute_command(*command)  # type: ignore[no-untyped-call]
            pipeline.hget(self._prefix + "meta", "epoch")
            reply, found = pipeline.execute()
        if found != epoch.encode():
            raise CrawlGoneError(self._name)
        return reply

    def config(self) -> bytes:
        return bytes(self._read("GET", self._prefix + "config"))

    def exchange(
        self, steps: Iterable[Step] = (), count: int = 0, report: Mapping[str, Any] | None = None
    ) -> Exchange:
        """Take the steps in order, lease up to `count`, and read the stats, all in one atomic call.

        A Candidate among the steps is added. `report` is the holder's load, for `nodes`.
        """
        steps = list(steps)
        self._joined()  # the filter's shape comes with the epoch
        ops = list(map(self._op_for, steps))
        if report is not None:
            ops.append(op("report", json=json.dumps(report)))
        known, terms = list(map(str, self._in_hand)), self.terms and wire.terms(self.terms)
        listens = self.bell.is_heard and (self.terms is None or self.terms.may_sleep)
        wishes = {"terms": terms, "listens": listens}
        ops.append(op("lease", count=count, known=known, nonce=_nonce(), **wishes))
        self.bell.reset()
        replies = self._call(*ops, op("stats"), *[op("offers", to_lease=True)] * bool(terms))
        if terms:
            self.offered = msgspec.convert(replies.pop(), Offers, strict=False)
        *replies, leased, stats = replies
        leases, gone = list(map(self._read_lease, leased["leases"])), list(map(int, leased["gone"]))
        accepted: dict[int, bool] = {}
        for step, reply in zip(steps, replies, strict=False):
            if isinstance(step, CompletedStep):
                accepted.setdefault(step.lease.token, reply)
            elif isinstance(step, Candidate):
                self.duplicates += reply
        self._in_hand.difference_update(accepted, gone)
        self._in_hand.update(lease.token for lease in leases)
        return Exchange(accepted, leases, gone, msgspec.convert(stats, ClusterStats, strict=False))

    def _op_for(self, step: Step) -> Op:
        match step:
            case Sent(lease):
                return op("sent", token=str(lease.token))
            case Released(lease, release):
                return wire.release(lease, release)
            case CompletedStep(lease):
                return wire.complete(step, self._bloom, lease.token in self._in_hand)
            case ProposedStep(payload):
                return op("propose", payload=payload)
            case Candidate():
                return op("add", urls=wire.pack(wire.in_scope([step]), self._bloom))

    def _read_lease(self, reply: dict[str, Any]) -> Lease:
        """A long robots.txt comes as its digest, and tokens and floats as strings."""
        if digest := reply.get("digest"):
            reply["rules"] = self._long_rules(reply["origin"], digest)
        return msgspec.convert(reply, Lease, strict=False)

    def _fetch_rules(self, origin: str, _digest: str) -> str:
        rules = self._read("HGET", self._prefix + "robots", origin)
        if rules is None:
            raise RedisConnectionError("Redis lost its last writes")
        return str(rules.decode())

    def lease(self, count: int) -> list[Lease]:
        return self.exchange(count=count).leases

    def lease_subresource(self, url: str) -> SubresourceLease:
        place = {"url": url, "origin": origin_of(url), "host": host_of(url)}
        (reply,) = self._call(op("lease_subresource", nonce=_nonce(), **place))
        if "lease" not in reply:
            return ASK_AGAIN if reply else SubresourceLease()
        lease = self._read_lease(reply["lease"])
        self._in_hand.add(lease.token)
        return SubresourceLease(lease, float(reply["wait"]))

    def sent(self, lease: Lease) -> None:
        self.exchange([Sent(lease)])

    def release(self, lease: Lease, release: Release) -> None:
        self.exchange([Released(lease, release)])

    def complete(
        self, lease: Lease, outcome: Outcome, payload: bytes | None = None, kept: bool = False
    ) -> bool:
        """If the lease is open, `payload` goes into the stream in the same step."""
        return self.exchange([CompletedStep(lease, outcome, payload, kept)]).accepted[lease.token]

    def stats(self) -> ClusterStats:
        return msgspec.convert(self._call(op("stats"))[0], ClusterStats, strict=False)

    def offers(self) -> Offers:
        return msgspec.convert(self._call(op("offers"))[0], Offers, strict=False)

    def leave(self) -> None:
        """Hand every lease back with no loss, and leave the list of nodes."""
        self.bell.close()
        self._call(op("leave"))
        self._in_hand.clear()

    def add(self, candidates: Iterable[Candidate], referrer: str | None = None) -> None:
        self.duplicates += sum(self._send("add", wire.in_scope(candidates), referrer))

    def add_groups(self, groups: Iterable[tuple[list[Candidate], str | None]]) -> None:
        """Add many small groups of URLs, each with its referrer, in few calls."""
        self._joined()
        ops, size = [], 0
        for candidates, referrer in groups:
            for batch in _batches(wire.in_scope(candidates)):
                ops.append(op("add", urls=wire.pack(batch, self._bloom), referrer=referrer))
                if (size := size + len(batch)) >= _URLS_PER_CALL:
                    self._call(*ops)
                    ops, size = [], 0
        if ops:
            self._call(*ops)

    def revise(self, candidates: Iterable[Candidate]) -> None:
        """A URL that Redis does not know is taken to have been out of scope."""
        self._send("revise", candidates)

    def rescore(self, scores: Iterable[Score]) -> None:
        self._send("rescore", (Candidate(it.url, it.priority, lane=it.lane) for it in scores))

    def reopen(
        self,
        candidates: Iterable[Candidate],
        history_of: Callable[[str], UrlHistory] = lambda _: UrlHistory(),
    ) -> None:
        """`history_of` tells, by URL, what Redis does not keep of one that is finished."""
        self._joined()
        for batch in _batches(candidates):
            rows = [present(**history_of(it.url)._asdict()) for it in batch]
            self._call(op("reopen", urls=wire.pack(batch, self._bloom), rows=rows))

    def snooze(self, snoozes: Iterable[Snooze]) -> None:
        remaining = map(wire.snooze, snoozes)
        while rows := list(islice(remaining, _URLS_PER_CALL)):
            self._call(op("snooze", rows=rows))

    def _send(
        self, name: str, candidates: Iterable[Candidate], referrer: str | None = None
    ) -> list[int]:
        self._joined()
        bloom = None if name == "rescore" else self._bloom  # no queued URL is only in the filter
        packed = (wire.pack(batch, bloom) for batch in _batches(candidates))
        return [self._call(op(name, urls=urls, referrer=referrer))[0] for urls in packed]


def _nonce() -> str:
    return str(10**12 + secrets.randbelow(8 * 10**12))  # with the serial, below 2**63


def _batches(candidates: Iterable[Candidate]) -> Iterator[list[Candidate]]:
    remaining = iter(candidates)
    while batch := list(islice(remaining, _URLS_PER_CALL)):
        yield batch
