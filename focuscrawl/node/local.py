"""The backend of a crawl on one machine. A sync is one transaction of the folder's writer."""

import time
from collections.abc import Sequence
from dataclasses import replace

from focuscrawl.core.frontier import Lease, Released, Sent
from focuscrawl.node.backend import Completed, Job, SubresourceWanted, Sync
from focuscrawl.node.controller import POLL_EVERY, RunController
from focuscrawl.storage.pages import Row, kept_count

# Group commit: a sync of eight pages costs a third as much a page as a sync of one. So the more
# leases are open, the longer a sync waits for their results to gather.
_LINGER_PER_LEASE, _LONGEST_LINGER = 0.001, 0.03
# A host that wakes during a long sync would idle until its end, so it is leased beforehand.
_SHORT_SYNC, _FURTHEST_AHEAD = 0.01, 0.25


class LocalBackend(RunController):
    """Leases from the folder's SQLite frontier, and commits through its writer."""

    downloads = True

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        writer, frontier, began = self._writer, self._writer.frontier, time.monotonic()
        rows: dict[int, Row | None] = {}
        with self.transaction(durable=any(isinstance(j, Completed) and j.record for j in jobs)):
            self.add_requests(jobs)
            for job in jobs:
                match job:
                    case Sent(lease):
                        frontier.sent(lease)
                    case Released(lease, release, at):  # the host has rested since then
                        wait = max(release.wait - (time.monotonic() - at), 0.0)
                        frontier.release(lease, replace(release, wait=wait))
                    case Completed(lease, outcome, fetched):
                        rows[lease.token] = writer.complete(lease, outcome, fetched)
            writer.collection.rank()
            subresources = {
                it.ticket: frontier.lease_subresource(it.url)
                for it in jobs
                if isinstance(it, SubresourceWanted)
            }
            kept = kept_count(writer.db)
            halted = not leasing or self.paused or self.cut_short
            room = 0 if halted else self._room(kept)
            leases = frontier.lease(room)
            early = self._lease_early(room - len(leases), time.monotonic() - began)
            stats = frontier.stats()
        exhausted, settled = self.exhausted(stats, kept), not (leasing or stats.leased)
        is_judging = leasing and self.is_judging
        arrivals = self.last_rows() if settled else self.late_rows()
        idle = min(POLL_EVERY if stats.wakes_in is None else stats.wakes_in, POLL_EVERY)
        return Sync(
            jobs=len(jobs),
            duplicates=frontier.duplicates,
            rows=rows,
            leases=leases,
            config=writer.config,
            fetched=stats.pages,
            kept=kept,
            queued=stats.queued,
            next_in=0.0 if is_judging or arrivals else idle,
            linger=min(_LINGER_PER_LEASE * stats.leased, _LONGEST_LINGER),
            early=early,
            paused=self.paused,
            exhausted=exhausted,
            cut_short=self.cut_short,
            arrivals=arrivals,
            settled=settled,
            subresources=subresources,
        )

    def _lease_early(self, room: int, spent: float) -> list[tuple[Lease, float]]:
        """The next sync may well take twice the time that this one has `spent`."""
        if room <= 0 or spent < _SHORT_SYNC:
            return []
        ahead = min(2 * spent + _LONGEST_LINGER, _FURTHEST_AHEAD)
        found = self._writer.frontier.lease_ahead(room, ahead)
        now = time.monotonic()
        return [(lease, now + wait) for lease, wait in found]

    def _room(self, kept: int) -> int:
        options = self.config.options
        most = options.concurrency
        if options.max_kept is not None:  # any page in flight may turn out to be kept
            most = min(most, options.max_kept - kept)
        return most - self._writer.frontier.held()
