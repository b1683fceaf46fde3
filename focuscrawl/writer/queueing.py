"""How the options place URLs in the frontier: seeds, limits, and the review after a change."""

import logging
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import astuple
from itertools import cycle, islice

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import FIRST_LANE, Candidate, Limits, Snooze, State
from focuscrawl.core.lanes import SPECIAL
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import is_scored, priority_at
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import NO, YES, Topic
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.errors import CrawlError
from focuscrawl.extract.geo.endpoints import with_services
from focuscrawl.frontier.sqlite.evidence import EvidenceTable
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.queries import find_url, urls_by_state
from focuscrawl.frontier.sqlite.urls import GIVEN_UP
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.labels import count_seeds, delete_seed, is_seed
from focuscrawl.storage.walls import walled_urls

logger = logging.getLogger(__name__)

_GAVE_NOTHING = (State.FAILED, State.REFUSED)
_BATCH = 1000
FLOOR, PATIENCE = 0.5, 2.0  # see `Limits`


def lanes_of(config: CrawlConfig) -> list[str]:
    """Each topic has a lane, unless the order ignores topics."""
    names = [topic.name for topic in config.topics]
    return names if is_scored(config.options.order) else [FIRST_LANE]


def queue_seeds(
    db: sqlite3.Connection, frontier: SqliteFrontier, config: CrawlConfig, seeds: Sequence[str]
) -> None:
    """A topic's own seeds go in its lane, and the others are spread round-robin."""
    lanes = lanes_of(config)
    owners = {url: t.name for t in config.topics if t.name in lanes for url in t.all_seeds}
    dealt, priority, reason = cycle(lanes), priority_at(0, config.options.order), Reason(Code.SEED)
    everywhere = config.scoped(
        Candidate(url, priority, 0, reason, owners.get(url) or next(dealt))
        for url in (with_services(seeds) if config.options.geo else seeds)
    )
    candidates = frontier.own(everywhere)
    for start in range(0, len(candidates), _BATCH):
        frontier.make_queues(batch := candidates[start : start + _BATCH])
        frontier.add(batch)
    if any(count for state, count in urls_by_state(db).items() if state in _GAVE_NOTHING):
        again = [it for it in candidates if it.state is State.QUEUED and _gave_nothing(db, it.url)]
        frontier.reopen(again)
        frontier.snooze(Snooze(origin_of(it.url), rereads=True) for it in again)


def withdraw_seed(
    db: sqlite3.Connection, frontier: SqliteFrontier, topics: Sequence[Topic], url: str
) -> None:
    """If it has yet to be fetched, it is not, unless it is given again."""
    if not is_seed(db, url):
        return
    check_withdrawal(db, topics, url)
    delete_seed(db, url)
    frontier.revise([Candidate(url, 0.0, 0, Reason(Code.SEED_REMOVED), state=State.OUT_OF_SCOPE)])


def check_withdrawal(db: sqlite3.Connection, topics: Sequence[Topic], seed: str) -> None:
    for topic in topics:
        if seed in (*topic.examples, *topic.counter_examples):
            raise CrawlError(Reason(Code.SEED_IS_EXAMPLE, repr(topic.name)))
    if count_seeds(db) == 1:
        raise CrawlError(Reason(Code.LAST_SEED))


def retry_walled(db: sqlite3.Connection, frontier: SqliteFrontier, config: CrawlConfig) -> None:
    """Site files have been given, and may hold the login that these URLs asked for."""
    urls = [url for url in walled_urls(db) if config.sites.covering(url)]
    rows = filter(None, (find_url(db, url_key(url)) for url in urls))
    reason, lanes = Reason(Code.NOW_ALLOWED), cycle(lanes_of(config))
    frontier.reopen(
        Candidate(row.url, row.priority, row.depth, reason, next(lanes)) for row in rows
    )


def _gave_nothing(db: sqlite3.Connection, url: str) -> bool:
    """Such a seed deserves another try when it is given again, unless it kills the crawler."""
    row = find_url(db, url_key(url))
    return row is not None and row.state in _GAVE_NOTHING and row.reason != GIVEN_UP


def limits_of(config: CrawlConfig, recrawled: int = 0, spent: bool = False) -> Limits:
    """`recrawled` pages do not count against --max-pages. If that is `spent`, attachments go on."""
    options, scored = config.options, is_scored(config.options.order)
    budgets = {t.name: t.max_pages for t in config.topics if t.max_pages is not None}
    if scored:
        budgets |= dict.fromkeys(config.closed, 0)
    elif config.topics and len(config.closed) == len(config.topics):
        budgets = {FIRST_LANE: 0}
    else:  # one lane serves all topics, so their budgets can only be added up
        each_has_one = config.topics and len(budgets) == len(config.topics)
        budgets = {FIRST_LANE: sum(budgets.values())} if each_has_one else {}
    most = None if options.max_pages is None else options.max_pages + recrawled
    if options.recrawl or spent:
        most, budgets = None, dict.fromkeys((FIRST_LANE, *lanes_of(config)), 0)
    return Limits(
        delay=options.delay,
        per_host=options.per_host,
        max_pages=most,
        lane_pages=budgets,
        delays=config.sites.delays(),
        robots=options.robots == "obey",
        floor=FLOOR if config.waits_for_better and not options.recrawl else 0.0,
        patience=options.delay + PATIENCE,
    )


def review_queue(db: sqlite3.Connection, frontier: SqliteFrontier, config: CrawlConfig) -> None:
    """Place the unfinished URLs again, if a rule that placed or refused them has changed."""
    options, lanes = config.options, lanes_of(config)
    seed_hosts = len(config.seed_hosts) if options.scope == "seeds" else 0
    names = ("allow", "deny", "max_depth", "robots", "max_size", "traps")
    gates = [getattr(options, name) for name in names]
    gates += [bool(config.topics), [astuple(site) for site in options.site]] if options.site else []
    gates.append("actions")  # a folder from before that rule may have a logout in its queue
    order = "scored" if is_scored(options.order) else options.order
    rules = {"order": order, "lanes": lanes, "gates": repr((seed_hosts, *gates))}
    earlier = read_meta(db, "rules", rules)
    write_meta(db, "rules", rules)
    earlier_patterns = read_meta(db, "barred", {})
    write_meta(db, "barred", config.forgotten)
    frontier.lengthen_rests(options.delay - read_meta(db, "delay", options.delay))
    write_meta(db, "delay", options.delay)
    if options.robots == "ignore":
        frontier.end_crawl_delays()
    words = sorted({word for topic in config.topics for word in topic.words})
    earlier_words = read_meta(db, "words", [])
    write_meta(db, "words", words)
    # Scores are still a fair guide after an edit, but not after a change of subject.
    new_subject = bool(earlier_words) and set(earlier_words).isdisjoint(words)
    if new_subject:
        EvidenceTable(db).clear()
    elif earlier == rules and earlier_patterns == config.forgotten:
        return
    only_patterns = earlier == rules and not new_subject  # `forget` gives no other URL a new try
    logger.info("The options have changed; reviewing the queue")
    dealt = cycle(lanes)

    def placed(url: Candidate) -> Candidate:
        if url.lane in SPECIAL or (only_patterns and url.reason.code is not Code.FORGOTTEN):
            return url
        if _is_still_set_apart(url, config):
            has_lost_its_lane = url.state is State.QUEUED and url.lane not in lanes
            return url._replace(lane=next(dealt)) if has_lost_its_lane else url
        is_labelled = url.reason in (YES, NO)
        is_outdated = (earlier["order"] != order and not is_labelled) or new_subject
        was_last = url.reason.code is Code.LIKELY_VIEW
        if was_last or (is_outdated and url.reason.code is not Code.OWN_SCORE):
            priority = priority_at(url.depth, options.order)
            url = url._replace(priority=priority, reason=Reason(Code.DEPTH, url.depth))
        if url.lane not in lanes or earlier["lanes"] != lanes:
            url = url._replace(lane=next(dealt))
        if url.state is not State.QUEUED:
            url = url._replace(state=State.QUEUED, reason=Reason(Code.NOW_ALLOWED))
        return url

    urls = frontier.unfinished()
    while batch := list(islice(urls, _BATCH)):
        moved = list(map(placed, batch))
        scoped = zip(moved, config.scoped(moved), strict=True)
        pairs = zip((url if url.reason == YES else it for url, it in scoped), batch, strict=True)
        frontier.revise([new for new, old in pairs if new != old])


def rules_checksum(db: sqlite3.Connection) -> int:
    """Two shards with the same one place a URL alike."""
    return zlib.crc32(repr(read_meta(db, "rules")).encode(errors="replace"))


def placed_again(config: CrawlConfig, urls: Sequence[Candidate]) -> list[Candidate]:
    """Review URLs that a shard has sent before or after a change of rules that this one has."""
    lanes, placed = lanes_of(config), []
    for url in urls:
        if url.lane not in (*lanes, *SPECIAL, FIRST_LANE):
            url = url._replace(lane=lanes[0])
        if url.state is not State.QUEUED and not _is_still_set_apart(url, config):
            url = url._replace(state=State.QUEUED, reason=Reason(Code.NOW_ALLOWED))
        placed.append(url if url.reason == YES else config.scoped([url])[0])
    return placed


def only_queued(urls: Sequence[Candidate]) -> list[Candidate]:
    return [url for url in urls if url.state is State.QUEUED]


def _is_still_set_apart(url: Candidate, config: CrawlConfig) -> bool:
    """Whether the rule holds that judged it as a link. Its anchor and its page are not at hand."""
    code = url.reason.code
    if code in (Code.UNASKED, Code.UNASKED_BY_RULE):
        return config.link_refusal(url.url) is not None
    if code is Code.NOFOLLOW:
        return config.options.robots != "ignore"
    is_view = code in (Code.VIEW, Code.LIKELY_VIEW) and config.options.traps != "off"
    if is_view or code is Code.ACTION:
        return not config.sites.allows_by_name(url.url, str(url.reason.params[0]))
    return code is Code.SEED_REMOVED
