"""How the options place URLs in the frontier: seeds, limits, and the review after a change."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import cycle, islice

from focuscrawl.frontier.contract import (
    FIRST_LANE,
    Candidate,
    Lease,
    Limits,
    Outcome,
    State,
)
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.frontier.urls import GIVEN_UP
from focuscrawl.geo.endpoints import with_services
from focuscrawl.ledger.plan import UNASKED, Plan
from focuscrawl.links.lanes import SPECIAL
from focuscrawl.links.order import is_scored, priority_at
from focuscrawl.pages.urls import url_key
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.topics.model import NO, YES

logger = logging.getLogger(__name__)

FLOOR = 0.5
PATIENCE = 2.0


def lanes_of(plan: Plan) -> list[str]:
    """Each topic has a lane, unless the order ignores topics."""
    return [topic.name for topic in plan.topics] if is_scored(plan.options.order) else [FIRST_LANE]


def seed_candidates(plan: Plan, seeds: Sequence[str]) -> Iterator[Candidate]:
    """A topic's own seeds go in its lane, and the others are dealt out."""
    lanes = lanes_of(plan)
    owners = {url: t.name for t in plan.topics if t.name in lanes for url in t.all_seeds}
    dealt, priority = cycle(lanes), priority_at(0, plan.options.order)
    for url in with_services(seeds) if plan.options.geo == "yes" else seeds:
        yield Candidate(url, priority, reason="a seed", lane=owners.get(url) or next(dealt))


def limits_of(plan: Plan, recrawled: int = 0, spent: bool = False) -> Limits:
    """`recrawled` pages do not count against --max-pages. If that is `spent`, attachments go on."""
    options, scored = plan.options, is_scored(plan.options.order)
    budgets = {t.name: t.max_pages for t in plan.topics if t.max_pages is not None}
    if scored:
        budgets |= dict.fromkeys(plan.closed, 0)
    elif plan.topics and len(plan.closed) == len(plan.topics):
        budgets = {FIRST_LANE: 0}
    else:  # one lane serves all topics, so their budgets can only be added up
        each_has_one = plan.topics and len(budgets) == len(plan.topics)
        budgets = {FIRST_LANE: sum(budgets.values())} if each_has_one else {}
    most = None if options.max_pages is None else options.max_pages + recrawled
    if options.recrawl or spent:
        most, budgets = None, dict.fromkeys((FIRST_LANE, *lanes_of(plan)), 0)
    return Limits(
        delay=options.delay,
        per_host=options.per_host,
        max_pages=most,
        lane_pages=budgets,
        delays=plan.sites.delays(),
        robots=options.robots == "obey",
        floor=FLOOR if plan.is_choosy and not options.recrawl else 0.0,
        patience=options.delay + PATIENCE,
    )


def try_again(db: sqlite3.Connection, frontier: SqliteFrontier, seeds: Sequence[Candidate]) -> None:
    """A seed that is given again deserves another try, if the last one gave nothing."""
    query = f"""SELECT 1 FROM urls
        WHERE key = ? AND state IN ({State.FAILED}, {State.REFUSED}) AND reason != ?"""
    frontier.reopen(
        seed
        for seed in seeds
        if seed.state is State.QUEUED
        and db.execute(query, (url_key(seed.url), GIVEN_UP)).fetchone()
    )


def follow_bounce(
    db: sqlite3.Connection, frontier: SqliteFrontier, lease: Lease, outcome: Outcome
) -> None:
    """Ask again for a URL that sent us off for a cookie, now that we are sent back to it.

    Only a step back up a chain of redirects counts, so a real loop still ends.
    """
    query = f"""SELECT 1 FROM urls WHERE key = ? AND state = {State.DONE} AND redirects < ?
        AND NOT counted"""
    frontier.reopen(
        link
        for link in outcome.links[:1]
        if link.redirects and db.execute(query, (url_key(link.url), lease.redirects)).fetchone()
    )


def review_queue(db: sqlite3.Connection, frontier: SqliteFrontier, plan: Plan) -> None:
    """Place the unfinished URLs again, if a rule that placed or refused them has changed."""
    options, lanes = plan.options, lanes_of(plan)
    seed_hosts = len(plan.seed_hosts) if options.scope == "seeds" else 0
    names = ("allow", "deny", "max_depth", "robots", "max_size", "traps")
    gates = [getattr(options, name) for name in names]
    gates += [bool(plan.topics), [astuple(site) for site in options.site]] if options.site else []
    order = "scored" if is_scored(options.order) else options.order
    rules = {"order": order, "lanes": lanes, "gates": repr((seed_hosts, *gates))}
    earlier = read_meta(db, "rules", rules)
    write_meta(db, "rules", rules)
    frontier.lengthen_rests(options.delay - read_meta(db, "delay", options.delay))
    write_meta(db, "delay", options.delay)
    words = sorted({word for topic in plan.topics for word in topic.words})
    earlier_words = read_meta(db, "words", [])
    write_meta(db, "words", words)
    # Scores are still a fair guide after an edit, but not after a change of subject.
    new_subject = bool(earlier_words) and set(earlier_words).isdisjoint(words)
    if new_subject:
        db.execute("DELETE FROM evidence")
    elif earlier == rules:
        return
    logger.info("The options have changed; reviewing the queue")
    dealt = cycle(lanes)

    def placed(url: Candidate) -> Candidate:
        if url.lane in SPECIAL or (url.reason.startswith(UNASKED) and plan.link_refusal(url.url)):
            return url
        is_labelled = url.reason in (YES, NO)
        if (earlier["order"] != order and not is_labelled) or new_subject:
            priority = priority_at(url.depth, options.order)
            url = url._replace(priority=priority, reason=f"depth {url.depth}")
        if url.lane not in lanes or earlier["lanes"] != lanes:
            url = url._replace(lane=next(dealt))
        if url.state is not State.QUEUED:
            url = url._replace(state=State.QUEUED, reason="allowed by a change of options")
        return url

    urls = frontier.unfinished()
    while batch := list(islice(urls, 1000)):
        moved = list(map(placed, batch))
        scoped = zip(moved, plan.scoped(moved), strict=True)
        pairs = zip((url if url.reason == YES else it for url, it in scoped), batch, strict=True)
        frontier.revise([new for new, old in pairs if new != old])
