"""How a crawl stands, read from its folder without a pass over its URLs or pages."""

import sqlite3
import time
from dataclasses import dataclass
from typing import Any

from focuscrawl.config.given import from_json
from focuscrawl.config.options import Options
from focuscrawl.frontier.contract import HORIZON, State
from focuscrawl.store import site_records
from focuscrawl.store.folder import read_meta
from focuscrawl.store.rule_health import ailing_rules

HOSTS_LISTED = 20

_BLOCKED = f"""SELECT origin, min(reason), count(*) FROM blocked
    GROUP BY origin ORDER BY 3 DESC, 1 LIMIT {HOSTS_LISTED}"""
_TRAPS = f"SELECT name FROM budgets WHERE balance <= 0 ORDER BY pages DESC LIMIT {HOSTS_LISTED}"
_MIRRORS = f"SELECT copy, original FROM mirrors WHERE proven LIMIT {HOSTS_LISTED}"
_NEXT_DUE = "SELECT min(due_at) FROM visits WHERE queued = 0 AND due_at IS NOT NULL"


@dataclass(frozen=True, slots=True)
class HostTrouble:
    origin: str
    problem: str
    set_aside: bool
    not_before: str | None  # if the host itself has asked for a long wait


@dataclass(frozen=True, slots=True)
class Status:
    state: str  # running, paused, killed, or why the last run stopped
    fetched: int
    kept: int
    harvest: float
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
    troubled_hosts: list[HostTrouble]
    duplicates: int  # kept pages that are exported as other addresses of their originals
    blocked_hosts: list[dict[str, Any]]  # those that answer with a maintenance or challenge page
    traps: list[str]  # the spent budgets, whose URLs are held back
    mirrors: dict[str, str]  # each to the origin that is asked instead
    visits: dict[str, int] | None  # what the last run found, if it was a recrawl
    next_visit_at: str | None
    started_at: str | None  # of the last run
    stopped_at: str | None
    bloom: str | None
    cluster: str | None  # the crawl's name in Redis, if the last run was a cluster's
    backlog: int  # results that wait in Redis
    nodes: list[dict[str, Any]]  # the load table of a running cluster
    options: dict[str, Any]  # those that were given


def saved_options(db: sqlite3.Connection) -> Options:
    return Options(**from_json(read_meta(db, "options", {})))


def status_of(db: sqlite3.Connection, running: bool) -> Status:
    run = read_meta(db, "run", {})
    state = run.get("state", "new")
    if state in ("running", "paused") and not running:
        state = "killed"
    urls = dict(db.execute("SELECT state, urls FROM tally"))
    kept = dict(db.execute("SELECT topic, pages FROM kept"))
    fetched = int(db.execute("SELECT total(pages) FROM lanes").fetchone()[0])
    troubled = """FROM origins LEFT JOIN hosts USING (host)
        WHERE (problem IS NOT NULL OR crawl_delay > :horizon)"""
    aside = "max(origins.next_at, coalesce(hosts.next_at, 0)) > :now + :horizon"
    times = {"now": run.get("stopped", time.time()), "horizon": HORIZON}
    hosts = db.execute(
        f"""SELECT origin, coalesce(problem, printf('Crawl-delay of %g s', crawl_delay)), {aside},
                iif(hosts.next_at > :now + :horizon, hosts.next_at, NULL)
            {troubled} ORDER BY 3 DESC, 1 LIMIT {HOSTS_LISTED}""",
        times,
    )
    load = read_meta(db, "load", {}) if running and run.get("cluster") else {}
    nodes = load.get("nodes", [])
    elsewhere = min(sum(node["in_flight"] for node in nodes), urls[State.QUEUED])
    (due,) = db.execute(_NEXT_DUE).fetchone()
    names = [topic.name for topic in saved_options(db).topics]
    unsure, judged = read_meta(db, "unsure", {}), read_meta(db, "judged", {})
    return Status(
        state=state,
        fetched=fetched,
        kept=kept.get("", 0),
        harvest=round(kept.get("", 0) / max(fetched, 1), 4),
        topics={name: kept.get(name, 0) for name in names},
        unsure={name: unsure.get(name, 0) for name in names},
        judging_left=read_meta(db, "pass", False) or not all(map(judged.get, names)),
        records=site_records.counts(db),
        ailing_rules=[rule._asdict() for rule in ailing_rules(db)],
        queued=urls[State.QUEUED] + (-elsewhere if running else urls[State.LEASED]),
        in_progress=urls[State.LEASED] + elsewhere if running else 0,
        to_retry=urls[State.WAITING],
        failed=urls[State.FAILED],
        refused=urls[State.REFUSED],
        out_of_scope=urls[State.OUT_OF_SCOPE],
        troubled_hosts=[
            HostTrouble(origin, why, bool(far), _iso(at)) for origin, why, far, at in hosts
        ],
        hosts_set_aside=db.execute(f"SELECT count(*) {troubled} AND {aside}", times).fetchone()[0],
        duplicates=db.execute("SELECT count(*) FROM pages WHERE original NOT NULL").fetchone()[0],
        blocked_hosts=[
            {"origin": origin, "reason": reason, "urls": count}
            for origin, reason, count in db.execute(_BLOCKED)
        ],
        traps=[name for (name,) in db.execute(_TRAPS)],
        mirrors=dict(db.execute(_MIRRORS)),
        visits=run.get("found") and {what: n for what, n in run["found"].items() if n},
        next_visit_at=_iso(None if due is None else due if due > 0 else time.time()),
        started_at=_iso(run.get("started")),
        stopped_at=_iso(run.get("stopped")),
        bloom=read_meta(db, "bloom"),
        cluster=run.get("cluster"),
        backlog=load.get("backlog", 0),
        nodes=nodes,
        options=read_meta(db, "options", {}),
    )


def _iso(timestamp: float | None) -> str | None:
    return (
        None if timestamp is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(timestamp))
    )
