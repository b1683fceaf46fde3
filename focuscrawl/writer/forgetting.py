"""The writer's part of `focuscrawl forget`, and of taking a pattern back."""

import sqlite3
from dataclasses import replace

from focuscrawl.core.frontier import Candidate
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import priority_at
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.forgotten import ForgottenUrls
from focuscrawl.errors import CrawlError
from focuscrawl.storage import forgetting
from focuscrawl.storage.database import saved_options, write_meta
from focuscrawl.storage.peers import crawl_of, peers_of
from focuscrawl.storage.purges import is_purged
from focuscrawl.storage.shards import TOP
from focuscrawl.storage.trail import depth_of, final_url
from focuscrawl.storage.view import dbs_of
from focuscrawl.writer.learning.examples import is_bare
from focuscrawl.writer.queueing import lanes_of, only_queued
from focuscrawl.writer.writer import Writer


def forget(writer: Writer, pattern: str, with_copies: bool) -> None:
    db = writer.db
    selection = _selection(db, forgetting.checked_pattern(pattern), with_copies)
    _check_examples(db, ForgottenUrls({pattern: selection.others}))
    writer.collection.rank()  # or it would learn from these pages afterwards
    forgetting.forget(db, pattern, selection)
    # A memo has the page's ETag, which would also bring a 304 once the pattern is lifted.
    writer.frontier.set_memos((page.url, None) for page in selection.pages)
    writer.edit({})  # bars the URLs, and fits the classifiers without the pages


def _selection(db: sqlite3.Connection, pattern: str, with_copies: bool) -> forgetting.Selection:
    """The top of a sharded crawl finds what goes with the pattern, before any shard has changed."""
    if (peers := peers_of(db)) is None:
        return forgetting.select(db, pattern, with_copies)
    if peers.number == TOP:
        return replace(forgetting.select(peers.crawl, pattern, with_copies), pages=[])
    others = forgetting.forget_rules(peers.crawl.top).get(pattern, [])
    return replace(forgetting.select(db, pattern, False, others), others=others)


def _check_examples(db: sqlite3.Connection, forgotten: ForgottenUrls) -> None:
    for topic in filter(is_bare, saved_options(db).topics):
        if not topic.example_texts and all(
            final_url(crawl_of(db), it) in forgotten for it in topic.examples
        ):
            raise CrawlError(
                f"the topic {topic.name!r} takes its keywords from these pages, and would keep "
                "nothing without them; first give it keywords or another example"
            )


def lift(writer: Writer, pattern: str) -> None:
    """Let the pattern's URLs be fetched again, and queue those that were pages."""
    db, rules = writer.db, forgetting.forget_rules(writer.db)
    if rules.pop(pattern, None) is None:
        return
    if not all(map(is_purged, (db, *dbs_of(crawl_of(db))))):  # a purge finds records by the rules
        raise CrawlError(
            "forgotten pages are still being erased; `forget` once more waits for that"
        )
    write_meta(db, "forgotten", rules)
    writer.edit({})
    config, wanted = writer.config, []
    for url in forgetting.tombstones(db):
        depth, reason = depth_of(db, url), Reason(Code.NOW_ALLOWED)
        priority = priority_at(depth, config.options.order)
        wanted.append(Candidate(url, priority, depth, reason, lanes_of(config)[0]))
    allowed = only_queued(config.scoped(wanted))
    writer.frontier.set_memos((it.url, None) for it in allowed)  # a visit was on its way
    writer.frontier.reopen(allowed)
