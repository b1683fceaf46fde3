"""Puts what the frontier and the writer have done into Scrapy's stats."""

from scrapy.statscollectors import StatsCollector

from focuscrawl.core.frontier import State
from focuscrawl.core.probes import is_probe
from focuscrawl.fetch.politeness import SET_ASIDE
from focuscrawl.node.backend import Completed, Sync
from focuscrawl.query.status import Status

_TOTALS = "state fetched kept duplicates queued to_retry failed refused out_of_scope"


def count_outcome(stats: StatsCollector, job: Completed) -> None:
    """Count how a lease of this process has ended. One that is only given back is left out."""
    lease, outcome = job.lease, job.outcome
    if outcome.state is State.QUEUED or lease.is_robots or lease.is_subresource:
        return
    if is_probe(lease.url):
        stats.inc_value("focuscrawl/probes")
        return
    stats.inc_value(f"focuscrawl/outcome/{outcome.state.name.lower()}/{outcome.reason.code}")
    # One that is due at once was put back by a middleware, which counts it itself.
    if outcome.state is State.WAITING and 0 < (outcome.due_in or 0) < SET_ASIDE:
        stats.inc_value("retry/count")


def note_progress(stats: StatsCollector, sync: Sync) -> None:
    for name in ("fetched", "kept", "queued"):
        stats.set_value(f"focuscrawl/{name}", getattr(sync, name))


def note_totals(stats: StatsCollector, status: Status) -> None:
    """Call at the end of a run. The names and figures are those of `focuscrawl status`."""
    totals = {name: getattr(status, name) for name in _TOTALS.split()}
    totals |= {f"topics/{name}": count for name, count in status.topics.items()}
    totals |= {f"records/{name}": count for name, count in status.records.items()}
    for name, count in totals.items():
        stats.set_value(f"focuscrawl/{name}", count)
