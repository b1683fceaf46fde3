"""Explains one URL: how it was found, how it scored, and the rule that decided its fate."""

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Self

from focuscrawl.core.frontier import State
from focuscrawl.core.lanes import RECRAWL, SPECIAL
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_NO
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import YES
from focuscrawl.core.urls.canonical import host_of, origin_of, url_key
from focuscrawl.frontier.sqlite.queries import UrlRow, find_request, find_url
from focuscrawl.query.dead_ends import dead_ends, has_barred_links
from focuscrawl.query.judging import label_of
from focuscrawl.query.status import iso_time, shown
from focuscrawl.query.why.queued import priority_causes, why_waiting
from focuscrawl.storage.attachments import archived_at, find_attachment
from focuscrawl.storage.database import format_of, read_meta, saved_options
from focuscrawl.storage.labels import is_seed
from focuscrawl.storage.own_scores import link_scores
from focuscrawl.storage.pages import StoredPage, copies_of, find_page, twins_of
from focuscrawl.storage.revisits import find_visit, why_blocked
from focuscrawl.storage.shapes import find_shape
from focuscrawl.storage.trail import final_url, path_to, redirect_of, step_to
from focuscrawl.storage.traps import original_of
from focuscrawl.storage.twins import original_url
from focuscrawl.storage.unread import why_unread
from focuscrawl.storage.view import CrawlView, first
from focuscrawl.storage.walls import leads_to_wall


@dataclass(frozen=True, slots=True)
class TopicScore:
    """One topic's verdict on the page."""

    name: str
    score: float
    threshold: float
    reason: str
    veto: str | None
    reason_code: Reason
    veto_code: Reason | None

    @classmethod
    def of(
        cls, name: str, score: float, threshold: float, why: Reason, veto: Reason | None
    ) -> Self:
        return cls(name, score, threshold, str(why), str(veto) if veto else None, why, veto)


@dataclass(slots=True)
class Explanation:
    """The answer of `focuscrawl why`. Each text is the English of the `_code` beside it."""

    url: str
    # kept, duplicate, dropped, gone, archived, redirected, fetched, unknown, or a frontier's
    state: str
    rule: str
    rule_code: Reason
    topics: list[TopicScore] = field(default_factory=list)
    labels: dict[str, bool] = field(default_factory=dict)  # by topic, if it has no page yet
    priority: float | None = None
    lane: str | None = None
    priority_reasons: list[str] = field(default_factory=list)
    priority_codes: list[Reason] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # from a seed to the URL
    given_as: str | None = None  # what the user gave the start of the path as
    given_as_code: Reason | None = None
    similar: str | None = None  # of an unknown URL: a known one that is spelt almost the same
    duplicates: list[str] = field(default_factory=list)  # if it is their original
    visits: list[str] = field(default_factory=list)
    visit_codes: list[Reason] = field(default_factory=list)
    unread: str | None = None  # why its scripts hold more than was read
    unread_code: Reason | None = None
    leads_to: "Explanation | None" = None  # where its redirects end


def explain(crawl: CrawlView, url: str) -> Explanation:
    result = _explain_own(crawl, url)
    if result.state == "redirected" and (target := final_url(crawl, url)) != url:
        result.leads_to = _worded(_explain_own(crawl, target))
    if result.state == "redirected" and (result.leads_to or result).state == "redirected":
        result.rule_code, result.leads_to = Reason(Code.CIRCLE, result.rule_code), None
    if result.state == "unknown":
        result.similar = next((u for u in _spellings(url) if step_to(crawl, url_key(u))), None)
    if cause := _dead_end_at(crawl, result):
        result.rule_code = Reason(Code.BOTH, result.rule_code, cause)
    return _worded(result)


def _dead_end_at(crawl: CrawlView, result: Explanation) -> Reason | None:
    """Return what has kept the crawl from going on from this URL, or from coming to it."""
    url = result.url
    if result.state == "unknown":
        return next(
            (it for it in dead_ends(crawl) if host_of(str(it.params[1])) == host_of(url)), None
        )
    if result.state in ("redirected", "dropped", "failed") and leads_to_wall(crawl, url):
        return Reason(Code.NEEDS_LOGIN)
    return Reason(Code.LINKS_BARRED) if has_barred_links(crawl, url_key(url)) else None


def _worded(result: Explanation) -> Explanation:
    result.rule = str(result.rule_code)
    result.given_as = str(result.given_as_code) if result.given_as_code else None
    result.unread = str(result.unread_code) if result.unread_code else None
    result.priority_reasons = list(map(str, result.priority_codes))
    result.visits = list(map(str, result.visit_codes))
    return result


def _spellings(url: str) -> Iterator[str]:
    """Yield the URL with and without each part that people leave out."""
    address, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    paths = (address, address.rstrip("/"), f"{address}/")
    ends = (mark + query, "")
    return map("".join, product(("https://", "http://"), ("", "www."), paths, ends))


def _explain_own(crawl: CrawlView, url: str) -> Explanation:
    db, key = crawl.at(url), url_key(url)
    result = Explanation(url, "unknown", "", Reason(Code.UNKNOWN))
    result.path = path_to(crawl, key)
    page, row = find_page(db, key), find_url(db, key)
    if read_meta(
        crawl.top, "spider"
    ):  # a plain one: its requests have no parents, and it stores no page
        result.path, row = [], row or find_request(db, url)
    if page is not None:
        result.state, result.rule_code = _page_state(db, page)
        result.topics = [TopicScore.of(name, *verdict) for name, verdict in page.verdicts.items()]
        result.duplicates = [copy.url for copy in copies_of(db, page.id)]
        result.duplicates += () if page.original else twins_of(db, page.id).values()
        result.unread_code = why_unread(db, page.id)
    elif target := redirect_of(db, url):
        result.state, result.rule_code = "redirected", Reason(Code.REDIRECTED, target)
    elif (file := first(crawl, find_attachment, key)) and (place := archived_at(crawl, url)):
        name, offset = place.split("#")
        result.state = "archived"
        result.rule_code = Reason(Code.ARCHIVED_AT, file.page_url, name, int(offset))
    result.visit_codes = _visits_of(db, url, page)
    if row and page and row.lane == RECRAWL:  # the page stands, whatever the visit gave
        if row.state in (State.WAITING, State.FAILED, State.REFUSED):
            result.visit_codes.insert(1, Reason(Code.LAST_TRY, row.reason))
    elif row:
        _add_state(crawl, result, row)
        if page and row.state not in (State.DONE, State.QUEUED):
            result.rule_code = Reason(Code.REFETCH, result.rule_code)
    own = link_scores(db, [url]).get(url) if format_of(db) >= 3 else None
    if own and own[0] == result.priority:
        result.priority_codes = [own[1]]
    elif result.priority is not None and 0 <= result.priority < 1 and result.lane:
        result.priority_codes = priority_causes(db, url, page, result.lane) or result.priority_codes
    _add_labels(crawl, result)
    return result


def _page_state(db: sqlite3.Connection, page: StoredPage) -> tuple[str, Reason]:
    if page.kept and page.original is not None:
        return "duplicate", Reason(Code.COPY, original_url(db, page))
    if page.dropped and page.dropped.code is Code.GONE:
        return "gone", Reason.of(*page.dropped.params)
    if page.dropped and page.dropped.code is Code.FORGOTTEN:
        return "gone", page.dropped
    if page.kept and not page.verdicts and saved_options(db).topics:
        return "kept", Reason(Code.UNJUDGED)
    return "kept" if page.kept else "dropped", _page_rule(page)


def _add_labels(crawl: CrawlView, result: Explanation) -> None:
    """Add labels, and word those that come from a topic file's examples as examples."""
    if result.path:
        start = step_to(crawl, url_key(result.path[0]))
        # A parent with no row of its own is a robots.txt.
        other = Code.ROBOTS_SITEMAP if start and start.parent else Code.LABEL
        result.given_as_code = Reason(
            Code.SEED if is_seed(crawl.at(result.path[0]), result.path[0]) else other
        )
    key = url_key(result.url)
    for topic in saved_options(crawl.top).topics:
        label = label_of(crawl, key, topic.name)
        if label is not None and not result.topics:
            result.labels[topic.name] = label
        for kind, urls in (
            (Reason(Code.EXAMPLE), topic.examples),
            (Reason(Code.COUNTER_EXAMPLE), topic.counter_examples),
        ):
            if result.path and result.path[0] in urls:
                result.given_as_code = kind
            if label is None and any(url_key(final_url(crawl, url)) == key for url in urls):
                _rename_label(result, topic.name, Reason(Code.IS_EXAMPLE, kind, repr(topic.name)))


def _rename_label(result: Explanation, topic: str, why: Reason) -> None:
    for at, score in enumerate(result.topics):
        if score.name == topic:
            result.rule_code = why if result.rule_code == score.reason_code else result.rule_code
            veto = why if score.veto else None
            result.topics[at] = TopicScore.of(topic, score.score, score.threshold, why, veto)


def _add_state(crawl: CrawlView, result: Explanation, row: UrlRow) -> None:
    state, reason, priority, lane = row.state, row.reason, row.priority, row.lane
    if state is State.QUEUED:
        waiting = why_waiting(crawl, result.url, lane)
        result.rule_code = Reason(Code.GOES_LAST, waiting) if priority == LABELLED_NO else waiting
        result.state, result.priority_codes = "queued", [reason]
    elif state is State.LEASED:
        result.state, result.rule_code = "in progress", Reason(Code.IN_PROGRESS)
    elif state is not State.DONE:
        result.state = state.name.lower().replace("_", " ")
        result.rule_code = _with_advice(crawl.at(result.url), result.url, reason)
    elif result.state == "unknown" and reason.code is Code.OWN_CALLBACK:
        result.state, result.rule_code = "fetched", reason
    elif result.state in ("unknown", "redirected"):
        result.rule_code = reason
    if state is not State.OUT_OF_SCOPE and lane not in SPECIAL:
        result.priority, result.lane = priority, lane


def _page_rule(page: StoredPage) -> Reason:
    if page.dropped or not page.verdicts:
        return page.dropped or Reason(Code.NO_TOPIC)
    if keepers := [name for name, verdict in page.verdicts.items() if verdict.kept]:
        if all(page.verdicts[name].reason == YES for name in keepers):
            return YES
        return Reason(Code.ABOVE_THRESHOLD, ", ".join(map(repr, keepers)))
    best = max(page.verdicts.values(), key=lambda verdict: verdict.score - verdict.threshold)
    return best.veto or Reason(Code.BELOW_THRESHOLD, shown(best.score), best.threshold)


def _visits_of(db: sqlite3.Connection, url: str, page: StoredPage | None) -> list[Reason]:
    visit = find_visit(db, url)
    if visit is None or visit.visited_at is None:
        return []
    lines = [Reason(Code.LAST_ANSWER, iso_time(visit.visited_at))]
    if page and page.version > 1:
        lines.append(Reason(Code.VERSION, page.version, page.fetched_at))
    if blocked := why_blocked(db, url):
        lines.append(Reason(Code.SINCE_BLOCKED, blocked))
    elif visit.doubt is not None:
        lines.append(Reason(Code.SINCE_DOUBTED))
    if visit.misses == 1:
        lines.append(Reason(Code.MISSING_ONCE))
    elif visit.misses:
        lines.append(Reason(Code.MISSING_OFTEN, visit.misses))
    if visit.due_at is None:
        return [*lines, Reason(Code.NEVER_DUE)]
    is_due = visit.due_at <= time.time()
    return [*lines, Reason(Code.DUE_NOW) if is_due else Reason(Code.DUE_AT, iso_time(visit.due_at))]


def _with_advice(db: sqlite3.Connection, url: str, reason: Reason) -> Reason:
    """Add to the reason of a refusal what to do, if it was a suppression."""
    origin = origin_of(url)
    if reason.code is Code.MIRROR and (original := original_of(db, origin)):
        reason = Reason(Code.MIRROR_OF, original + url[len(origin) :])
    elif reason.code is Code.BARREN_SHAPE and (
        tally := find_shape(db, f"shape {reason.params[0]}")
    ):
        reason = Reason(Code.SHAPE_GAVE, tally.wasted, reason.params[0], tally.waste)
    elif reason.code not in (Code.TRAP, Code.VIEW):
        return reason
    return Reason(Code.HELD, reason)
