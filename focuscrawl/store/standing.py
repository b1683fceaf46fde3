"""A queued URL's standing, in words: what holds it back, and what its priority is made of."""

import math
import sqlite3
import time

from focuscrawl.frontier.contract import FIRST_LANE
from focuscrawl.learn.evidence import unpack
from focuscrawl.learn.features import FEATURES
from focuscrawl.learn.link_model import LinkModel
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.links.order import is_scored
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.folder import format_of, read_meta
from focuscrawl.store.migrations import evidence_of_format_1, model_of_format_1
from focuscrawl.store.models import load_models, load_spent_evidence
from focuscrawl.store.pages import Stored, kept_count
from focuscrawl.store.status import saved_options

_CAUSES_NAMED = 4


def held_by(db: sqlite3.Connection, url: str, lane: str) -> str:
    problem, wait = db.execute(
        """SELECT problem, coalesce(hosts.next_at, 0) - ? FROM origins LEFT JOIN hosts USING (host)
           WHERE origin = ?""",
        (time.time(), origin_of(url)),
    ).fetchone()
    if problem:
        return f"its host is in trouble ({problem})"
    options, spent = saved_options(db), dict(db.execute("SELECT lane, pages FROM lanes"))
    fetched = sum(pages for name, pages in spent.items() if name != RECRAWL)
    if options.max_pages is not None and fetched >= options.max_pages:
        return f"--max-pages {options.max_pages} is spent"
    is_shared = lane == FIRST_LANE and not is_scored(options.order)
    payers = [topic for topic in options.topics if is_shared or topic.name == lane]
    budget = sum(math.inf if topic.max_pages is None else topic.max_pages for topic in payers)
    if payers and spent.get(lane, 0) >= budget:
        return f"the max_pages of {', '.join(topic.name for topic in payers)} is spent"
    run = read_meta(db, "run", {})
    exhausted = run.get("exhausted", [])
    # Under bfs and dfs one lane serves all topics, and closes with the last of them.
    if lane in exhausted or (run.get("state") == "min_harvest" and not lane):
        return f"the harvest of {lane or ', '.join(exhausted)} fell below --min-harvest"
    if options.max_kept is not None and kept_count(db) >= options.max_kept:
        return f"--max-kept {options.max_kept} is reached"
    if run.get("state") != "running":
        return f"the crawl is {'paused' if run.get('state') == 'paused' else 'not running'}"
    return f"its host rests for {wait:.0f} s more" if wait > 1 else "better URLs go first"


def _evidence_for(db: sqlite3.Connection, url: str, page: Stored | None) -> bytes:
    is_old = format_of(db) == 1
    if page is None:
        query = "SELECT records FROM evidence WHERE url = (SELECT id FROM urls WHERE key = ?)"
        row = db.execute(query, (url_key(url),)).fetchone()
    elif is_old:
        row = db.execute("SELECT evidence FROM outlines WHERE page = ?", (page.id,)).fetchone()
    else:
        return load_spent_evidence(db, page.id)
    records = bytes(row[0]) if row else b""
    return evidence_of_format_1(records) if is_old and records else records


def priority_causes(db: sqlite3.Connection, url: str, page: Stored | None, topic: str) -> list[str]:
    """Name what weighs most in a learned priority, by the model as it was last saved."""
    saved, records = load_models(db).get(topic), _evidence_for(db, url, page)
    if saved is None or not records:
        return []
    evidence = unpack([records], saved.place + 1)[:, saved.place]
    arrays = model_of_format_1(saved.arrays) if format_of(db) == 1 else saved.arrays
    model = LinkModel.from_bytes(arrays)
    parts = zip(model.features(evidence)[0] * model.weights, FEATURES.values(), strict=True)
    own = (part for part in parts if part[1] is not FEATURES["bias"])  # every URL has that one
    heaviest = sorted(own, key=lambda part: -abs(part[0]))[:_CAUSES_NAMED]
    lines = [f"linked from {evidence['seen'][0]:.0f} of the fetched pages"]
    lines += [f"{value:+.2f} {part.name}" for value, part in heaviest if abs(value) >= 0.005]
    return lines + ["ranked down as a login, share or advertising link"] * bool(
        evidence["noise"][0]
    )
