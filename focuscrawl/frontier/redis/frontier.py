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

from redis import ConnectionError as RedisConnectionError
from redis import Redis

from focuscrawl.frontier.contract import (
    ASK_AGAIN,
    LOAN_CLAIM,
    LOAN_PATIENCE,
    Candidate,
    Lease,
    Limits,
    Loan,
    Outcome,
    Release,
    Score,
)
from focuscrawl.frontier.redis import wire
from focuscrawl.frontier.redis.bits import BloomBits
from focuscrawl.frontier.redis.messages import (
    ClusterOutlook,
    Completed,
    Config,
    Exchange,
    Past,
    Proposed,
    Released,
    Sent,
)
from focuscrawl.frontier.redis.script import Op, Script, op, present
from focuscrawl.pages.urls import host_of, origin_of

Step = Sent | Released | Completed | Proposed | Candidate

_URLS_PER_CALL = 1000


class RedisFrontier:
    def __init__(
        self,
        client: Redis,
        name: str,
        holder: str | None = None,
        lease_time: float = 60.0,
        *,
        courtesy: float = 0.25,
        clock: Callable[[], float] | None = None,
    ) -> None:
        """With no `holder` it takes no leases, and is not listed as a node.

        After a holder has asked for more than it got, busier ones leave it work for `courtesy`
        seconds. `clock` stands in for Redis's own in tests.
        """
        self.lease_time = lease_time
        self.epoch: str | None = None
        self.was_cut_off = False  # set it after an outage, so that the next call forgives silence
        self._client = client
        self._script = Script(client, name, clock)
        self._holder = holder
        # A process that starts again under the same name must not renew the dead one's leases.
        self._id = None if holder is None else secrets.token_hex(8)
        self._courtesy = courtesy
        self._bloom: BloomBits | None = None
        self._in_hand: set[int] = set()
        self._long_rules = lru_cache(maxsize=256)(self._fetch_rules)

    def join(self) -> str:
        """Adopt the crawl's present epoch, and return it. The first call does this by itself."""
        epoch, shape = self._meta("epoch", "bloom_shape")
        if epoch is None:
            raise self._script.gone()
        if epoch != self.epoch:
            self._in_hand.clear()
        self.epoch, self._bloom = epoch, BloomBits(shape) if shape else None
        return epoch

    def _meta(self, *names: str) -> list[str | None]:
        values: Any = self._client.hmget(self._script.prefix + "meta", names)
        return [None if value is None else value.decode() for value in values]

    def _joined(self) -> str:
        return self.epoch or self.join()

    def _call(self, *ops: Op) -> list[Any]:
        holder = {"holder": self._id, "name": self._holder, "lease_time": self.lease_time}
        replies = self._script.call(
            ops, epoch=self._joined(), was_cut_off=self.was_cut_off, **holder
        )
        self.was_cut_off = False
        return replies

    def _read(self, *command: str | int) -> Any:
        """Run a plain command. An epoch that is right afterwards was right before."""
        epoch = self._joined()
        with self._client.pipeline(transaction=False) as pipeline:
            pipeline.execute_command(*command)  # type: ignore[no-untyped-call]
            pipeline.hget(self._script.prefix + "meta", "epoch")
            reply, found = pipeline.execute()
        if found != epoch.encode():
            raise self._script.gone()
        return reply

    @property
    def limits(self) -> Limits:
        return Limits(**json.loads(self._read("HGET", self._script.prefix + "meta", "limits")))

    @limits.setter
    def limits(self, limits: Limits) -> None:
        self._call(op("set", fields={"limits": wire.limits_json(limits)}))

    def config(self) -> Config:
        blob = self._read("GET", self._script.prefix + "config")
        return Config(wire.version_of(blob), blob)

    def exchange(
        self, steps: Iterable[Step] = (), count: int = 0, report: Mapping[str, Any] | None = None
    ) -> Exchange:
        """Take the steps in order, lease up to `count`, and look ahead, all in one atomic call.

        A Candidate among the steps is added. `report` is the holder's load, for `nodes`.
        """
        steps = list(steps)
        ops = [*map(self._op_for, steps), *self._report(report)]
        *replies, leased, outlook = self._call(*ops, self._lease_op(count), op("outlook"))
        leases, gone = self._take_in(leased)
        accepted: dict[int, bool] = {}
        for step, reply in zip(steps, replies, strict=False):
            if isinstance(step, Completed):
                accepted.setdefault(step.lease.token, reply)
        self._in_hand.difference_update(accepted)
        return Exchange(accepted, leases, gone, wire.read_outlook(outlook))

    def _op_for(self, step: Step) -> Op:
        self._joined()  # the filter's shape comes with the epoch
        match step:
            case Sent(lease):
                return op("sent", token=str(lease.token))
            case Released():
                return wire.release(step)
            case Completed(lease):
                return wire.complete(step, self._bloom, lease.token in self._in_hand)
            case Proposed(payload):
                return op("propose", payload=payload)
            case Candidate():
                return op("add", urls=wire.sightings(wire.in_scope([step]), self._bloom))

    def _report(self, report: Mapping[str, Any] | None) -> list[Op]:
        if report is None or self._id is None:
            return []
        return [op("report", json=json.dumps(dict(report)))]

    def _lease_op(self, count: int) -> Op:
        if self._id is None:
            raise ValueError("a frontier with no holder takes no leases")
        known = [str(token) for token in self._in_hand]
        return op("lease", count=count, known=known, nonce=_nonce(), courtesy=self._courtesy)

    def _take_in(self, reply: dict[str, Any]) -> tuple[list[Lease], list[int]]:
        leases = []
        for facts in reply["leases"]:
            if digest := facts.pop("digest", None):
                facts["rules"] = self._long_rules(facts["origin"], digest)
            leases.append(wire.read_lease(facts))
        gone = [int(token) for token in reply["gone"]]
        self._in_hand.difference_update(gone)
        self._in_hand.update(lease.token for lease in leases)
        return leases, gone

    def _fetch_rules(self, origin: str, _digest: str) -> str:
        rules = self._read("HGET", self._script.prefix + "robots", origin)
        if rules is None:
            raise RedisConnectionError("Redis lost its last writes")
        return str(rules.decode())

    def lease(self, count: int) -> list[Lease]:
        return self._take_in(self._call(self._lease_op(count))[0])[0]

    def borrow(self, url: str) -> Loan:
        place = {"url": url, "origin": origin_of(url), "host": host_of(url)}
        terms = {"patience": LOAN_PATIENCE, "claim": LOAN_CLAIM, "nonce": _nonce()}
        (reply,) = self._call(op("borrow", **place, **terms))
        if "lease" not in reply:
            return ASK_AGAIN if reply else Loan()
        lease = wire.read_lease(reply["lease"] | {"is_borrowed": True})
        self._in_hand.add(lease.token)
        return Loan(lease, float(reply["wait"]))

    def sent(self, lease: Lease) -> None:
        self._call(self._op_for(Sent(lease)))

    def release(self, lease: Lease, release: Release) -> None:
        self._call(self._op_for(Released(lease, release)))

    def complete(
        self, lease: Lease, outcome: Outcome, payload: bytes | None = None, kept: bool = False
    ) -> bool:
        """If the lease is open, `payload` goes into the stream in the same step."""
        (accepted,) = self._call(self._op_for(Completed(lease, outcome, payload, kept)))
        self._in_hand.discard(lease.token)
        return bool(accepted)

    def heartbeat(self, report: Mapping[str, Any] | None = None) -> ClusterOutlook:
        return wire.read_outlook(self._call(*self._report(report), op("outlook"))[-1])

    def outlook(self) -> ClusterOutlook:
        return self.heartbeat()

    def held(self) -> int:
        return self.outlook().held

    def leave(self) -> None:
        """Hand every lease back with no loss, and leave the list of nodes."""
        if self._id is not None:
            self._call(op("leave"))
            self._in_hand.clear()

    def recover(self, crashed: bool) -> None:
        """Also takes back what earlier holders of this name had. Others run out by themselves."""
        self._call(op("dismiss_namesakes", crashed=crashed))
        self._in_hand.clear()
        self._in_steps("retry_all")
        self._in_steps("forgive")

    def _in_steps(self, name: str) -> None:
        cursor = "0"
        while (cursor := self._call(op(name, cursor=cursor))[0]) != "0":
            pass

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._send("add", wire.in_scope(candidates))

    def revise(self, candidates: Iterable[Candidate]) -> None:
        """A URL that Redis does not know is taken to have been out of scope."""
        self._send("revise", candidates)

    def rescore(self, scores: Iterable[Score]) -> None:
        self._send("rescore", (Candidate(it.url, it.priority, lane=it.lane) for it in scores))

    def reopen(
        self, candidates: Iterable[Candidate], past_of: Callable[[str], Past] = lambda _: Past()
    ) -> None:
        """`past_of` tells, by URL, what Redis does not keep of one that is finished."""
        self._joined()
        for batch in _batches(candidates):
            rows = [present(**past_of(it.url)._asdict()) for it in batch]
            self._call(op("reopen", urls=wire.sightings(batch, self._bloom), rows=rows))

    def _send(self, name: str, candidates: Iterable[Candidate]) -> None:
        self._joined()
        bloom = None if name == "rescore" else self._bloom  # no queued URL is only in the filter
        for batch in _batches(candidates):
            self._call(op(name, urls=wire.sightings(batch, bloom)))


def _nonce() -> str:
    return str(10**12 + secrets.randbelow(8 * 10**12))  # with the serial, below 2**63


def _batches(candidates: Iterable[Candidate]) -> Iterator[list[Candidate]]:
    remaining = iter(candidates)
    while batch := list(islice(remaining, _URLS_PER_CALL)):
        yield batch
