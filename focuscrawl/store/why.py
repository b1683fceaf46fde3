"""The story of one URL: how it was found, how it scored, and the rule that decided its fate."""

import sqlite3
import time
from dataclasses import dataclass, field

import numpy as np

from focuscrawl.frontier.contract import State
from focuscrawl.learn.evidence import EVIDENCE
from focuscrawl.learn.link_model import FEATURES
from focuscrawl.learn.topic_model import TopicModel
from focuscrawl.links.scope import MAX_REDIRECTS
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.folder import read_meta
from focuscrawl.store.lessons import load_models, load_outline
from focuscrawl.store.pages import Stored, find_page
from focuscrawl.store.status import saved_options

_LONGEST_PATH = 1000
_CAUSES_NAMED = 4


@dataclass(frozen=True, slots=True)
class TopicScore:
    name: str
    score: float
    threshold: float
    reason: str
    veto: str | None


@dataclass(slots=True)
class Story:
    url: str
    state: str  # kept, dropped, redirected, unknown, or the name of a frontier state
    rule: str
    topics: list[TopicScore] = field(default_factory=list)
    priority: float | None = None
    lane: str | None = None
    priority_reasons: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # from a seed to the URL


def story_of(db: sqlite3.Connection, url: str) -> Story:
    key = url_key(url)
    page = find_page(db, key)
    row = db.execute(
        """SELECT state, reason, priority, lane, counted, records FROM urls
           LEFT JOIN queues ON queues.id = queue LEFT JOIN evidence ON evidence.url = urls.id
           WHERE key = ?""",
        (key,),
    ).fetchone()
    story = Story(url, "unknown", "no fetched page links to it, and it is not a seed")
    if page is not None:
        story.state, story.rule = "kept" if page.kept else "dropped", _page_rule(page)
        story.topics = [TopicScore(name, *verdict) for name, verdict in page.verdicts.items()]
    if row is None:
        if read_meta(db, "bloom") and page is None:
            story.rule += "; or it was a redirect that only the Bloom filter remembers"
        return story
    number, reason, priority, lane, counted, records = row
    state = State(number)
    if state is State.QUEUED:
        again = f"{reason}; " if page else ""
        story.state, story.rule = "queued", again + _held_by(db, url, lane)
        story.priority_reasons = [reason]
    elif state is not State.DONE:
        rule = (
            "it is being fetched, or was when the crawl ended" if state is State.LEASED else reason
        )
        story.state, story.rule = state.name.lower().replace("_", " "), rule
    elif page is None:
        story.state, story.rule = "fetched" if counted else "redirected", reason
    if state is not State.OUT_OF_SCOPE:
        story.priority, story.lane = priority, lane
        studied = page and load_outline(db, page)
        evidence = studied.evidence if studied else records
        story.priority_reasons = _causes(db, lane, evidence) or story.priority_reasons
    story.path = _path(db, key)
    return story


def final_url(db: sqlite3.Connection, url: str) -> str:
    """Follow the redirects that the crawl has seen."""
    query = f"SELECT memo FROM urls WHERE key = ? AND state = {State.DONE} AND NOT counted"
    for _ in range(MAX_REDIRECTS):
        (target,) = db.execute(query, (url_key(url),)).fetchone() or (None,)
        if target is None:
            break
        url = target
    return url


def _page_rule(page: Stored) -> str:
    if page.dropped or not page.verdicts:
        return page.dropped or "with no topic, every page is kept"
    if keepers := [name for name, verdict in page.verdicts.items() if verdict.kept]:
        return f"it reaches the threshold of {', '.join(keepers)}"
    best = max(page.verdicts.values())
    return best.veto or f"its score, {best.score:.2f}, is below the threshold of {best.threshold:g}"


def _held_by(db: sqlite3.Connection, url: str, lane: str) -> str:
    problem, wait = db.execute(
        """SELECT problem, coalesce(hosts.next_at, 0) - ? FROM origins LEFT JOIN hosts USING (host)
           WHERE origin = ?""",
        (time.time(), origin_of(url)),
    ).fetchone()
    if problem:
        return f"its host is in trouble ({problem})"
    options, spent = saved_options(db), dict(db.execute("SELECT lane, pages FROM lanes"))
    if options.max_pages is not None and sum(spent.values()) >= options.max_pages:
        return f"--max-pages {options.max_pages} is spent"
    for topic in options.topics:
        if topic.name == lane and topic.max_pages is not None and spent[lane] >= topic.max_pages:
            return f"the max_pages of {lane} is spent"
    run = read_meta(db, "run", {})
    if lane in run.get("exhausted", ()):
        return f"the harvest of {lane} fell below --min-harvest"
    if run.get("state") != "running":
        return f"the crawl is not running ({run.get('state', 'not begun')})"
    return f"its host rests for {wait:.0f} s more" if wait > 1 else "better URLs go first"


def _causes(db: sqlite3.Connection, topic: str, records: bytes | None) -> list[str]:
    """Name what weighs most in a learned priority, by the model as it was last saved."""
    saved = load_models(db).get(topic)
    if saved is None or not records:
        return []
    evidence = np.frombuffer(records, EVIDENCE)[saved.place : saved.place + 1]
    if not evidence["seen"].sum():
        return []
    model = TopicModel.from_bytes(saved.arrays).links
    parts = zip(model.features(evidence)[0] * model.weights, FEATURES.values(), strict=True)
    heaviest = sorted(parts, key=lambda part: -abs(part[0]))[:_CAUSES_NAMED]
    lines = [f"linked from {evidence['seen'][0]:.0f} of the fetched pages"]
    lines += [f"{value:+.2f} {name}" for value, (_, name) in heaviest if abs(value) >= 0.005]
    return lines + ["ranked down as a login, share or advertising link"] * bool(
        evidence["noise"][0]
    )


def _path(db: sqlite3.Connection, key: bytes | None) -> list[str]:
    path: dict[str, None] = {}
    while key is not None and len(path) < _LONGEST_PATH:
        row = db.execute("SELECT url, parent FROM urls WHERE key = ?", (key,)).fetchone()
        if row is None:
            page = find_page(db, key)
            path |= dict.fromkeys([*([page.url] if page else []), "(earlier steps: Bloom filter)"])
            break
        if row[0] in path:
            break
        path[row[0]], key = None, row[1]
    return list(reversed(path))
