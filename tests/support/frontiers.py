"""One harness for each frontier back end: the contract, a clock to move, and a way to restart."""

import sqlite3
from dataclasses import replace
from importlib.resources import files

from focuscrawl.core.frontier import Candidate, Limits, Outcome, Release, State
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import ClusterConfig
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from support.frontier_model import ModelFrontier

PAGE = Outcome(State.DONE, is_page=True)


def url(name):
    """`a/1` stands for http://a/1."""
    return name if "://" in name else f"http://{name}"


def names(leases):
    return [lease.url.removeprefix("http://") for lease in leases]


class Harness:
    """A back end supplies `connect`, which returns a new frontier on the same stored data."""

    def __init__(self):
        self.now = 1_000_000.0
        self.frontier = self.connect(Limits(delay=0, robots=False))

    def close(self):
        pass

    def advance(self, seconds):
        self.now += seconds

    def reopen(self, crashed=True):
        self.frontier = self.connect(self.frontier.limits)
        self.frontier.recover(crashed)

    def limit(self, **limits):
        self.frontier.limits = replace(self.frontier.limits, **limits)

    def add(self, *urls, priority=1.0, **more):
        self.frontier.add([Candidate(url(name), priority, **more) for name in urls])

    def lease(self, count=100):
        return self.frontier.lease(count)

    def one(self):
        (lease,) = self.lease()
        return lease

    def finish(self, lease, outcome=PAGE):
        self.frontier.release(lease, Release(lease.gap, failures=0))
        assert self.frontier.complete(lease, outcome)

    def drain(self):
        """Fetch one URL at a time while any is ready, and return their names in order."""
        fetched = []
        while leases := self.lease(1):
            self.finish(leases[0])
            fetched += names(leases)
        return fetched

    def stats(self):
        """A frontier may find out only at a lease that a queue has to wait."""
        assert self.lease() == []
        return self.frontier.stats()


class ModelHarness(Harness):
    def connect(self, limits):
        return getattr(self, "frontier", None) or ModelFrontier(limits, lambda: self.now)


class SqliteHarness(Harness):
    def __init__(self, path=":memory:", folded=()):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript(
            (files("focuscrawl.frontier.sqlite") / "schema.sql").read_text("utf-8")
        )
        self.folded = folded
        super().__init__()

    def connect(self, limits):
        return SqliteFrontier(self.db, limits, self.folded, lambda: self.now)

    def close(self):
        self.db.close()


class RedisHarness(Harness):
    """It empties the server. `folder` is the mirror that the crawl is built from."""

    def __init__(self, client, lease_time=1e9, bloom=None):
        self.client, self.lease_time = client, lease_time
        self.folder = SqliteHarness(folded=bloom or ())
        self.now = self.folder.now
        self.control = RedisControl(client, "crawl", clock=lambda: self.now)
        client.flushall()
        self.control.rebuild(
            self.folder.db, ClusterConfig(self.folder.frontier.limits), bloom, rest=False
        )
        self.limits, self.frontier = self.folder.frontier.limits, self.holder("first")

    def reopen(self, crashed=True):
        """A new worker takes over from one that has left, or whose leases have run out."""
        if crashed:
            self.client.zadd("focuscrawl:{crawl}:deadlines", {self.frontier._id: 0})
        else:
            self.frontier.leave()
        self.frontier = self.holder("first")

    def limit(self, **limits):
        self.limits = replace(self.limits, **limits)
        self.publish()

    def holder(self, name):
        return RedisFrontier(self.client, "crawl", name, self.lease_time, clock=lambda: self.now)

    def advance(self, seconds):
        super().advance(seconds)
        self.folder.advance(seconds)

    def stats(self):
        self.control.acknowledge(self.control.read())
        return super().stats()

    def publish(self, **bounds):
        self.control.publish(ClusterConfig(self.limits, **bounds))

    def rebuild(self, **more):
        self.control.rebuild(self.folder.db, ClusterConfig(self.folder.frontier.limits), **more)
        self.frontier.join()

    def close(self):
        self.folder.close()
