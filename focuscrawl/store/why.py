"""The story of one URL: how it was found, how it scored, and the rule that decided its fate."""

import sqlite3
import time
from dataclasses import dataclass, field

import numpy as np

from focuscrawl.frontier.contract import State
from focuscrawl.learn.evidence import EVIDENCE
from focuscrawl.learn.link_model import FEATURES
from focuscrawl.learn.topic_model import TopicModel
from focuscrawl.links.order import LABELLED_NO
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.folder import read_meta
from focuscrawl.store.lessons import load_labels, load_models, load_outline
from focuscrawl.store.pages import Stored, find_page, kept_count
from focuscrawl.store.status import saved_options
from focuscrawl.store.trail import final_url, path_to, redirect_of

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
    labels: dict[str, bool] = field(default_factory=dict)  # by topic, if it has no page yet
    priority: float | None = None
    lane: str | None = None
    priority_reasons: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # from a seed to the URL
    leads_to: "Story | None" = None  # where its redirects end


def story_of(db: sqlite3.Connection, url: str) -> Story:
    story = _own_story(db, url)
    if story.state == "redirected" and (target := final_url(db, url)) != url:
        story.leads_to = _own_story(db, target)
    return story


def _own_story(db: sqlite3.Connection, url: str) -> Story:
    key = url_key(url)
    story = Story(url, "unknown", "no fetched page links to it, and it is not a seed")
    story.path = path_to(db, key)
    page, records, lane = find_page(db, key), None, None
    if page is not None:
        story.state, story.rule = "kept" if page.kept else "dropped", _page_rule(page)
        story.topics = [TopicScore(name, *verdict) for name, verdict in page.verdicts.items()]
    elif target := redirect_of(db, url):
        story.state, story.rule = "redirected", f"to {target}"
    if row := db.execute(
        """SELECT state, reason, priority, lane, records FROM urls
           LEFT JOIN queues ON queues.id = queue LEFT JOIN evidence ON evidence.url = urls.id
           WHERE key = ?""",
        (key,),
    ).fetchone():
        number, reason, priority, lane, records = row
        _add_state(db, story, State(number), reason, priority, lane)
        if page is not None and number not in (State.DONE, State.QUEUED):
            story.rule = f"it was to be fetched again; {story.rule}"
    if page is not None and (studied := load_outline(db, page)):
        records = studied.evidence
    if story.priority is not None and 0 <= story.priority < 1 and lane:
        story.priority_reasons = _causes(db, lane, records) or story.priority_reasons
    if page is None:
        for topic in saved_options(db).topics:
            if (yes := load_labels(db, topic.name).get(key)) is not None:
                story.labels[topic.name] = yes
    return story


def _add_state(
    db: sqlite3.Connection, story: Story, state: State, reason: str, priority: float, lane: str
) -> None:
    if state is State.QUEUED:
        held = _held_by(db, story.url, lane)
        story.rule = f"labelled no, so it goes last; {held}" if priority == LABELLED_NO else held
        story.state, story.priority_reasons = "queued", [reason]
    elif state is State.LEASED:
        story.state, story.rule = "in progress", "it is being fetched, or was when the crawl ended"
    elif state is not State.DONE:
        story.state, story.rule = state.name.lower().replace("_", " "), reason
    elif not story.topics and story.state != "kept":
        story.rule = reason
    if state is not State.OUT_OF_SCOPE:
        story.priority, story.lane = priority, lane


def _page_rule(page: Stored) -> str:
    if page.dropped or not page.verdicts:
        return page.dropped or "with no topic, every page is kept"
    if keepers := [name for name, verdict in page.verdicts.items() if verdict.kept]:
        if all(page.verdicts[name].reason == "labelled yes" for name in keepers):
            return "labelled yes"
        return f"it reaches the threshold of {', '.join(map(repr, keepers))}"
    best = max(page.verdicts.values(), key=lambda verdict: verdict.score - verdict.threshold)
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
    exhausted = run.get("exhausted", [])
    # Under bfs and dfs one lane serves all topics, and closes with the last of them.
    if lane in exhausted or (run.get("state") == "min_harvest" and not lane):
        return f"the harvest of {lane or ', '.join(exhausted)} fell below --min-harvest"
    if options.max_kept is not None and kept_count(db) >= options.max_kept:
        return f"--max-kept {options.max_kept} is reached"
    if run.get("state") != "running":
        return f"the crawl is {'paused' if run.get('state') == 'paused' else 'not running'}"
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
