"""Why a queued URL has to wait, and what its priority is made of."""

import math
import sqlite3
import time

from focuscrawl.core.frontier import FIRST_LANE
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import is_scored
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.frontier.sqlite.evidence import EvidenceTable
from focuscrawl.frontier.sqlite.host_reports import origin_state
from focuscrawl.frontier.sqlite.queries import pages_by_lane
from focuscrawl.relevance.links.evidence import unpack
from focuscrawl.relevance.links.features import FEATURES
from focuscrawl.relevance.links.model import LinkModel
from focuscrawl.storage.database import format_of, read_meta, saved_options
from focuscrawl.storage.migrations import evidence_of_format_1, model_of_format_1
from focuscrawl.storage.models import load_models, load_spent_evidence
from focuscrawl.storage.pages import StoredPage, kept_count
from focuscrawl.storage.view import CrawlView

_CAUSES_NAMED = 4


def why_waiting(crawl: CrawlView, url: str, lane: str) -> Reason:
    problem, next_at = origin_state(crawl.at(url), origin_of(url))
    if problem:
        return Reason(Code.HOST_FAILING, problem)
    options, spent = saved_options(crawl.top), crawl.totals(pages_by_lane)
    fetched = sum(pages for name, pages in spent.items() if name != RECRAWL)
    if options.max_pages is not None and fetched >= options.max_pages:
        return Reason(Code.PAGES_SPENT, options.max_pages)
    is_shared = lane == FIRST_LANE and not is_scored(options.order)
    payers = [topic for topic in options.topics if is_shared or topic.name == lane]
    budget = sum(math.inf if topic.max_pages is None else topic.max_pages for topic in payers)
    if payers and spent.get(lane, 0) >= budget:
        return Reason(Code.TOPIC_SPENT, ", ".join(topic.name for topic in payers))
    run = read_meta(crawl.top, "run", {})
    exhausted = read_meta(crawl.at(url), "run", {}).get("exhausted", [])
    # Under bfs and dfs one lane serves all topics, and closes with the last of them.
    if lane in exhausted or (run.get("state") == "min_harvest" and not lane):
        return Reason(Code.LOW_HARVEST, lane or ", ".join(exhausted))
    if options.max_kept is not None and crawl.total(kept_count) >= options.max_kept:
        return Reason(Code.KEPT_ENOUGH, options.max_kept)
    if run.get("state") != "running":
        return Reason(Code.PAUSED if run.get("state") == "paused" else Code.NOT_RUNNING)
    wait = next_at - time.time()
    return Reason(Code.HOST_RESTS, round(wait)) if wait > 1 else Reason(Code.OUTRANKED)


def priority_causes(
    db: sqlite3.Connection, url: str, page: StoredPage | None, topic: str
) -> list[Reason]:
    """Name what weighs most in a learned priority, by the model as it was last saved."""
    saved = load_models(db).get(topic)
    records = load_spent_evidence(db, page.id) if page else EvidenceTable(db).find(url_key(url))
    if saved is None or not records:
        return []
    arrays = saved.arrays
    if format_of(db) == 1:
        records, arrays = evidence_of_format_1(records), model_of_format_1(arrays)
    evidence = unpack([records], saved.place + 1)[:, saved.place]
    model = LinkModel.from_bytes(arrays)
    parts = zip(model.features(evidence)[0] * model.weights, FEATURES.values(), strict=True)
    own = (part for part in parts if part[1] is not FEATURES["bias"])  # every URL has that one
    heaviest = sorted(own, key=lambda part: -abs(part[0]))[:_CAUSES_NAMED]
    lines = [Reason(Code.INLINKS, round(float(evidence["seen"][0])))]
    lines += [
        Reason(Code.WEIGHTED, round(float(value), 2), Reason(part.code))
        for value, part in heaviest
        if abs(value) >= 0.005
    ]
    return lines + [Reason(Code.NOISE)] * bool(evidence["noise"][0])
