"""How a crawl stands, read from its folder without a pass over its URLs or pages."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.frontier.sqlite.host_reports import ailing_origins, count_set_aside
from focuscrawl.frontier.sqlite.queries import pages_by_lane, urls_by_state
from focuscrawl.query.undone import COMPLETE, UNFINISHED, work_undone
from focuscrawl.storage import pages, records, revisits, traps
from focuscrawl.storage.attachments import kept_attachments
from focuscrawl.storage.database import read_meta, saved_options
from focuscrawl.storage.rule_health import ailing_rules
from focuscrawl.storage.unread import unread_pages
from focuscrawl.storage.view import CrawlView, summed

HOSTS_LISTED = 20
_LAST_MOMENT = 32_503_680_000  # the year 3000, beyond which Windows knows no dates


@dataclass(frozen=True, slots=True)
class HostProblem:
    """An origin that fails, or asks for too long a wait."""

    origin: str
    problem: str
    problem_code: Reason
    set_aside: bool
    not_before: str | None  # if the host itself has asked for a long wait


@dataclass(frozen=True, slots=True)
class Status:
    """The answer of `focuscrawl status --json`. Its keys are a promise to users."""

    state: str  # running, paused, killed, unfinished, or why the last run stopped
    state_code: Reason
    undone: list[dict[str, Any]]  # why a crawl that is not running is unfinished
    faulty_routes: list[dict[str, Any]]  # workers and proxies that failed where others did not
    fetched: int
    kept: int
    harvest: float  # the share of the fetched pages that is kept
    attached: int  # of the kept pages, the documents that --attachments has brought
    topics: dict[str, int]  # kept pages
    unsure: dict[str, int]  # by topic: pages near the threshold, at the last judging of all
    judging_left: bool  # some stored verdicts are older than the topics, the labels or the pages
    records: dict[str, int]  # by name
    ailing_rules: list[dict[str, Any]]  # of the site files: those that do not match any more
    queued: int
    in_progress: int
    to_retry: int
    failed: int
    refused: int
    out_of_scope: int
    hosts_set_aside: int
    troubled_hosts: list[HostProblem]
    duplicates: int  # kept pages that are exported as other addresses of their originals
    blocked_hosts: list[dict[str, Any]]  # those that answer with a maintenance or challenge page
    unread: list[dict[str, Any]]  # by reason: the pages whose scripts could not be followed
    traps: list[str]  # the spent budgets, whose URLs are suppressed
    mirrors: dict[str, str]  # each to the origin that is asked instead
    visits: dict[str, int] | None  # what the last run found, if it was a recrawl
    watch: bool  # the last run is, or was, a recrawl with --watch
    next_visit_at: str | None
    started_at: str | None  # of the last run
    stopped_at: str | None
    bloom: str | None
    cluster: str | None  # the crawl's name in Redis, if the last run was a cluster's
    backlog: int  # results that wait in Redis
    nodes: list[dict[str, Any]]  # the load table of a running cluster
    options: dict[str, Any]  # those that were given


def status_of(crawl: CrawlView, running: bool) -> Status:
    top = crawl.top
    run, runs = read_meta(top, "run", {}), crawl.metas("run", {})
    state = run.get("state", "new")
    if state in ("running", "paused") and not running:
        state = "killed"
    urls, kept = crawl.totals(urls_by_state), crawl.totals(pages.kept_counts)
    fetched, now = sum(crawl.totals(pages_by_lane).values()), run.get("stopped", time.time())
    load = read_meta(top, "load", {}) if running and run.get("cluster") else {}
    nodes = load.get("nodes", [])
    elsewhere = min(sum(node["in_flight"] for node in nodes), urls[State.QUEUED])
    queued = urls[State.QUEUED] + (-elsewhere if running else urls[State.LEASED])
    due = min(
        (it.due_at or 0 for it in crawl.gather(revisits.due_visits, math.inf, 1)), default=None
    )
    names = [topic.name for topic in saved_options(top).topics]
    unsure = summed(crawl.metas("unsure", {}))
    judged = [it.get(name) for it in crawl.metas("judged", {}) for name in names]
    found = [it["found"] for it in runs if it.get("found") is not None]
    faults = dict.fromkeys(fault for it in runs for fault in it.get("faults", ()))
    attached = crawl.total(kept_attachments)
    undone = [] if state in ("running", "paused") else work_undone(crawl, state)
    state = UNFINISHED if undone and state in COMPLETE else state
    ailing = crawl.gather(ailing_origins, now, HOSTS_LISTED)
    ailing.sort(key=lambda it: (not it.set_aside, it.origin))
    blocked = crawl.gather(revisits.blocked_origins, HOSTS_LISTED)
    blocked.sort(key=lambda it: (-it[2], it[0]))
    mirrors = crawl.gather(lambda db: traps.mirrors(db, HOSTS_LISTED).items())
    return Status(
        state=state,
        state_code=_state_reason(state, undone, _waiting(runs)),
        undone=_worded(undone),
        faulty_routes=_worded(map(Reason.load, faults)),
        fetched=fetched,
        kept=kept.get("", 0),
        harvest=round(min((kept.get("", 0) - attached) / max(fetched, 1), 1.0), 4),
        attached=attached,
        topics={name: kept.get(name, 0) for name in names},
        unsure={name: unsure.get(name, 0) for name in names},
        judging_left=any(crawl.metas("pass")) or not all(judged),
        records=records.counts(*crawl.dbs),
        ailing_rules=[rule._asdict() for rule in ailing_rules(*crawl.dbs)],
        queued=queued,
        in_progress=urls[State.LEASED] + elsewhere if running else 0,
        to_retry=urls[State.WAITING],
        failed=urls[State.FAILED],
        refused=urls[State.REFUSED],
        out_of_scope=urls[State.OUT_OF_SCOPE],
        troubled_hosts=[
            HostProblem(origin, str(problem), problem, set_aside, _iso(not_before))
            for origin, problem, set_aside, not_before in ailing[:HOSTS_LISTED]
        ],
        hosts_set_aside=crawl.total(count_set_aside, now),
        duplicates=crawl.total(pages.duplicate_count),
        blocked_hosts=[
            {"origin": origin, "reason": str(reason), "reason_code": reason, "urls": count}
            for origin, reason, count in blocked[:HOSTS_LISTED]
        ],
        unread=[
            {"reason": str(reason), "reason_code": reason, "pages": count, "url": url}
            for reason, count, url in by_reason(crawl.gather(unread_pages))
        ],
        traps=crawl.gather(traps.spent_budgets, HOSTS_LISTED)[:HOSTS_LISTED],
        mirrors=dict(mirrors[:HOSTS_LISTED]),
        visits={what: n for what, n in summed(found).items() if n} if found else None,
        watch=run.get("watch", False),
        next_visit_at=_iso(None if due is None else due if due > 0 else time.time()),
        started_at=_iso(run.get("started")),
        stopped_at=_iso(run.get("stopped")),
        bloom=_bloom(crawl),
        cluster=run.get("cluster"),
        backlog=load.get("backlog", 0),
        nodes=nodes,
        options=read_meta(top, "options", {}),
    )


def by_reason(groups: Iterable[tuple[Reason, int, str]]) -> list[tuple[Reason, int, str]]:
    """Add up what the shards have counted for each reason, and keep one URL as its example."""
    merged: dict[Reason, tuple[int, str]] = {}
    for reason, count, url in groups:
        before, example = merged.get(reason, (0, url))
        merged[reason] = before + count, min(example, url)
    return [(reason, *rest) for reason, rest in merged.items()]


def _bloom(crawl: CrawlView) -> str | None:
    filters = [it for it in crawl.metas("bloom") if it]
    return (
        f"{filters[0]}, in one of {len(filters)} shards"
        if filters[1:]
        else next(iter(filters), None)
    )


def _waiting(runs: list[dict[str, Any]]) -> tuple[int, float] | None:
    """Return how many hosts are awaited, and until when."""
    waits = [run["waiting"] for run in runs if run.get("waiting")]
    return (sum(hosts for hosts, _ in waits), max(until for _, until in waits)) if waits else None


def _worded(reasons: Iterable[Reason]) -> list[dict[str, Any]]:
    return [{"reason": str(reason), "reason_code": reason} for reason in reasons]


def _state_reason(state: str, undone: list[Reason], waiting: tuple[int, float] | None) -> Reason:
    if state == UNFINISHED:
        return Reason(Code.RUN_UNFINISHED, undone[0])
    if state == "running" and waiting:
        return Reason(Code.RUN_AWAITING, waiting[0], iso_time(waiting[1]))
    try:
        return Reason(Code(f"run_{state}"))
    except ValueError:  # any Scrapy component may close the spider, for a reason of its own
        return Reason(Code.CLOSED, state)


def shown(score: float) -> str:
    """Round down, so that a score below a threshold never looks equal to it."""
    return f"{int(score * 100 + 1e-9) / 100:.2f}"


def iso_time(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(min(moment, _LAST_MOMENT)))


def _iso(moment: float | None) -> str | None:
    return None if moment is None else iso_time(moment)
