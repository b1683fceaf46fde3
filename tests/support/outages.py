"""Sites that fail for a while, and a crawl of them in simulated time."""

from collections import Counter
from dataclasses import replace
from functools import partial

from focuscrawl.core.frontier import Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.probes import as_probed, is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch import robots
from focuscrawl.fetch.errors import ErrorKind, FetchError, status_error
from focuscrawl.fetch.politeness import outcome_after, release_after
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.node.local import LocalBackend
from focuscrawl.query.status import status_of
from focuscrawl.query.summary import describe
from support.dryweb import DryWeb, story
from support.web import Reply, redirect

MAINTENANCE = Reply("<title>Site maintenance</title>We are down for maintenance. Back soon.")
FAILURES = {
    "403": Reply("no", 403),
    "404": Reply("no", 404),
    "500": Reply("oops", 500),
    "503": Reply("busy", 503),
    "notice": MAINTENANCE,
    "redirect": redirect("/maintenance"),
}
KINDS = (*FAILURES, "robots", "network")
SHUT = "User-agent: *\nDisallow: /"


def orchard(size, origin="", fan_out=3, salt=""):
    """Routes with one way to each page, from /0, and a text of its own on each."""
    children = lambda n: range(n * fan_out + 1, min((n + 1) * fan_out + 1, size))  # noqa: E731
    return {
        f"{origin}/{n}": story(f"{salt}{origin}{n}", [f"/{child}" for child in children(n)])
        for n in range(size)
    }


class FailingWeb(DryWeb):
    """Adds robots.txt, delays and backoff to a DryWeb. Its clock jumps over every wait.

    `outage` is a function of an origin, which returns one of KINDS while that is in trouble.
    """

    def __init__(self, home, routes):
        super().__init__(home, routes)
        self.frontier_type = partial(SqliteFrontier, clock=lambda: self.now)
        self.outage = lambda origin: None
        self.rules = ""
        self.route_of = lambda lease: ("", None)  # a worker, and how it fails if it does
        self.states = set()  # all that `status` has said while a run went on
        self.requests = Counter()  # by URL, over all runs

    def crawl(self, seeds="/0", **options):
        urls = [f"http://site.test{it}" if it[0] == "/" else it for it in seeds.split()]
        return self.open(seeds=urls, **options).run()

    def resume(self, **options):
        return self.open(**options).run()

    def fail(self, kind, after, seconds):
        """Begin an outage of every origin, when so many pages are stored."""
        began = []

        def outage(origin):
            began.extend([self.now] * (not began and self.status.fetched >= after))
            return kind if began and self.now < began[0] + seconds else None

        self.outage = outage

    def kill(self):
        self.writer.close()
        self.folder.mark_running()
        self.writer = None

    def run(self, most=3000):
        """Go on until the run ends, or for so many leases."""
        writer, backend = self.writer, LocalBackend(self.writer)
        self.reason, self.began = None, self.now
        for _ in range(20_000):
            with backend.transaction(durable=False):
                leases = writer.frontier.lease(1)
                for lease in leases:
                    writer.complete(lease, *self._fetch(lease))
                stats = writer.frontier.stats()
            self.now += 0.01 if leases else stats.wakes_in or 5.0
            if not leases:
                self.states.add(status_of(writer.view, running=True).state_code.code)
                self.reason = backend.exhausted(stats, 0)
            if self.reason:
                writer.end(self.reason)
            if self.reason or not (most := most - len(leases)):
                return self
        raise AssertionError("the run does not end")

    def _fetch(self, lease):
        worker, kind = self.route_of(lease)
        self._kind = kind = kind or self.outage(lease.origin)
        outcome = record = error = None
        latency = 0.1
        if not robots.allows(lease.rules, lease.url, robots.AGENT):
            error, latency = FetchError(ErrorKind.REFUSED, Reason(Code.DISALLOWED)), None
        elif kind == "network":
            error = FetchError(ErrorKind.UNREACHABLE, Reason(Code.CONNECTION_REFUSED))
        elif kind in ("500", "503"):
            error = status_error(int(kind))
        elif lease.is_robots:
            rules = SHUT if kind == "robots" else self.rules
            outcome = Outcome(State.DONE, robots=robots.read_rules(rules, robots.AGENT))
        else:
            outcome, record = self._visit(lease)
        self.requests[lease.url] += latency is not None
        self.writer.frontier.release(lease, release_after(lease, error, latency, 3))
        outcome = outcome or replace(outcome_after(lease, error, 3), reason=error.reason)
        if is_probe(lease.url):
            outcome, record = as_probed(outcome), None
        return replace(outcome, worker=worker), record

    def reply_to(self, name):
        if name.endswith("/maintenance"):
            return MAINTENANCE
        return FAILURES.get(self._kind) or super().reply_to(name)

    @property
    def summary(self):
        return describe(self.status, self.writer.view)
