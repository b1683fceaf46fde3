"""The story of one URL: how it was found, how it scored, and the rule that decided its fate."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from focuscrawl.frontier.contract import State
from focuscrawl.links.lanes import RECRAWL, SPECIAL
from focuscrawl.links.order import LABELLED_NO
from focuscrawl.pages.urls import url_key
from focuscrawl.store.life import archived_at, hold_in_words, visits_in_words
from focuscrawl.store.outlines import load_labels
from focuscrawl.store.pages import GONE, Stored, copies_of, find_page, page_by_id
from focuscrawl.store.standing import held_by, priority_causes
from focuscrawl.store.status import saved_options
from focuscrawl.store.trail import final_url, path_to, redirect_of, step_to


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
    state: str  # kept, duplicate, dropped, gone, archived, redirected, unknown, or a frontier's
    rule: str
    topics: list[TopicScore] = field(default_factory=list)
    labels: dict[str, bool] = field(default_factory=dict)  # by topic, if it has no page yet
    priority: float | None = None
    lane: str | None = None
    priority_reasons: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # from a seed to the URL
    given_as: str | None = None  # what the user gave the start of the path as
    similar: str | None = None  # of an unknown URL: a known one that is spelt almost the same
    duplicates: list[str] = field(default_factory=list)  # if it is their original
    visits: list[str] = field(default_factory=list)
    leads_to: "Story | None" = None  # where its redirects end


def story_of(db: sqlite3.Connection, url: str) -> Story:
    story = _own_story(db, url)
    if story.state == "redirected" and (target := final_url(db, url)) != url:
        story.leads_to = _own_story(db, target)
    if story.state == "redirected" and (story.leads_to or story).state == "redirected":
        story.rule, story.leads_to = f"{story.rule}, and on in a circle", None
    if story.state == "unknown":
        story.similar = next((u for u in _spellings(url) if step_to(db, url_key(u))), None)
    return story


def _spellings(url: str) -> Iterator[str]:
    """Yield the URL with and without each part that people leave out."""
    address, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    paths = (address, address.rstrip("/"), f"{address}/")
    ends = (mark + query, "")
    return map("".join, product(("https://", "http://"), ("", "www."), paths, ends))


def _own_story(db: sqlite3.Connection, url: str) -> Story:
    key = url_key(url)
    story = Story(url, "unknown", "it is no seed, and no fetched page has a link to it that counts")
    story.path = path_to(db, key)
    page, lane = find_page(db, key), None
    if page is not None:
        story.state, story.rule = "kept" if page.kept else "dropped", _page_rule(page)
        story.topics = [TopicScore(name, *verdict) for name, verdict in page.verdicts.items()]
        if page.kept and page.original is not None:
            original = page_by_id(db, page.original).url
            story.state, story.rule = "duplicate", f"it is exported as a copy of {original}"
        elif story.rule.startswith(GONE):
            story.state, story.rule = "gone", story.rule.removeprefix(GONE)
        story.duplicates = [copy.url for copy in copies_of(db, page.id)]
    elif target := redirect_of(db, url):
        story.state, story.rule = "redirected", f"to {target}"
    elif place := archived_at(db, url):
        story.state, story.rule = "archived", place
    story.visits = visits_in_words(db, url)
    if row := db.execute(
        """SELECT state, reason, priority, lane FROM urls
           LEFT JOIN queues ON queues.id = queue WHERE key = ?""",
        (key,),
    ).fetchone():
        number, reason, priority, lane = row
        if page is not None and lane == RECRAWL:  # the page stands, whatever the visit gave
            if number in (State.WAITING, State.FAILED, State.REFUSED):
                story.visits.insert(1, f"the last try: {reason}")
        else:
            _add_state(db, story, State(number), reason, priority, lane)
            if page is not None and number not in (State.DONE, State.QUEUED):
                story.rule = f"it was to be fetched again; {story.rule}"
    if story.priority is not None and 0 <= story.priority < 1 and lane:
        story.priority_reasons = priority_causes(db, url, page, lane) or story.priority_reasons
    _add_users_word(db, story)
    return story


def _add_users_word(db: sqlite3.Connection, story: Story) -> None:
    """To the models an example is a label, but the user knows it as a line in a topic file."""
    if story.path:
        is_seed = db.execute("SELECT 1 FROM seeds WHERE url = ?", story.path[:1]).fetchone()
        story.given_as = "a seed" if is_seed else "a label"
        start = step_to(db, url_key(story.path[0]))
        if not is_seed and start and start.parent:  # which has no row of its own
            story.given_as = "a sitemap in robots.txt"
    key = url_key(story.url)
    for topic in saved_options(db).topics:
        label = load_labels(db, topic.name).get(key)
        if label is not None and not story.topics:
            story.labels[topic.name] = label
        for kind, urls in (
            ("an example", topic.examples),
            ("a counter-example", topic.counter_examples),
        ):
            if story.path and story.path[0] in urls:
                story.given_as = kind
            if label is None and any(url_key(final_url(db, url)) == key for url in urls):
                _rename_label(story, topic.name, f"it is {kind} of {topic.name!r}")


def _rename_label(story: Story, topic: str, words: str) -> None:
    for at, score in enumerate(story.topics):
        if score.name == topic:
            story.rule = words if story.rule == score.reason else story.rule
            story.topics[at] = replace(score, reason=words, veto=score.veto and words)


def _add_state(
    db: sqlite3.Connection, story: Story, state: State, reason: str, priority: float, lane: str
) -> None:
    if state is State.QUEUED:
        held = held_by(db, story.url, lane)
        story.rule = f"labelled no, so it goes last; {held}" if priority == LABELLED_NO else held
        story.state, story.priority_reasons = "queued", [reason]
    elif state is State.LEASED:
        story.state, story.rule = "in progress", "it is being fetched, or was when the crawl ended"
    elif state is not State.DONE:
        story.state = state.name.lower().replace("_", " ")
        story.rule = hold_in_words(db, story.url, reason)
    elif story.state in ("unknown", "redirected"):
        story.rule = reason
    if state is not State.OUT_OF_SCOPE and lane not in SPECIAL:
        story.priority, story.lane = priority, lane


def _page_rule(page: Stored) -> str:
    if page.dropped or not page.verdicts:
        return page.dropped or "with no topic, every page is kept"
    if keepers := [name for name, verdict in page.verdicts.items() if verdict.kept]:
        if all(page.verdicts[name].reason == "labelled yes" for name in keepers):
            return "labelled yes"
        return f"it reaches the threshold of {', '.join(map(repr, keepers))}"
    best = max(page.verdicts.values(), key=lambda verdict: verdict.score - verdict.threshold)
    below = f"its score, {shown(best.score)}, is below the threshold of {best.threshold:g}"
    return best.veto or below


def shown(score: float) -> str:
    """Round down, so that a score below a threshold never looks equal to it."""
    return f"{int(score * 100 + 1e-9) / 100:.2f}"
