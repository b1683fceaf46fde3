"""The step that finds mirrors: hosts that serve the same pages at the same paths.

A mirror's URL is not lost: the original is asked for the same path, and if it has no such page,
the mirror is asked after all. A few are fetched from both, in case the hosts only began alike.
"""

import logging
import sqlite3

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Answer, Candidate, Frontier, Lease, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.core.urls.traps import mirror_suppression
from focuscrawl.extract.minhash import LEAST_BYTES
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage import traps as tables
from focuscrawl.storage.duplicates import rank_of
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.twins import original_url
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.traps.suppressions import Suppressions

logger = logging.getLogger(__name__)

LEAST_ALIKE = 5  # pages
_SHARE = 0.6  # of the pages of the host that has given fewer
_UNLIKE = 0.2  # pages that differ, for each that is alike
_CHECK_EVERY = 12  # of a mirror's URLs
_REMEMBERED = 30_000
_LACKING = (State.FAILED, State.REFUSED)


class MirrorDetector(Step):
    """Compares pages across origins, and suppresses an origin that has proven to be a mirror."""

    def __init__(
        self, db: sqlite3.Connection, frontier: Frontier, suppressions: Suppressions
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._suppressions = suppressions
        self._recent: dict[int, str] = {}  # a hash of path and text, to the origin that gave it
        for copy in tables.mirrors(db):
            suppressions.add(mirror_suppression(f"{copy}/"))

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        if commit.earlier is not None:
            return fetched
        config, page, stored = commit.config, fetched.page, commit.stored
        origin, path = _split(page.url)
        says_enough = len(page.text) * 3 >= LEAST_BYTES
        others = tables.suspected_with(self._db, origin)
        if says_enough:
            others.append(self._recent.setdefault(hash((path, page.text)), origin))
            if len(self._recent) > _REMEMBERED:
                self._recent = dict(list(self._recent.items())[_REMEMBERED // 2 :])
        if stored.original is not None:
            others.append(origin_of(original_url(self._db, stored)))
        for other in dict.fromkeys(others):
            if other == origin or not (twin := find_page(self._db, url_key(other + path))):
                continue
            is_copy = (twin.original or twin.id) == (stored.original or stored.id)
            if is_copy or (says_enough and twin.content_hash == stored.content_hash):
                self._count(config, origin, other, alike=True)
            # Of a dropped page there is no text to compare, and it may differ in a line only.
            elif twin.title != page.title or (says_enough and twin.kept and stored.kept):
                self._count(config, origin, other, alike=False)
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        origin, path = _split(commit.lease.url)
        if commit.outcome.answer is Answer.SUPPRESSED:
            if original := tables.original_of(self._db, origin):
                self._ask_original(commit.config, commit.lease, original)
        elif commit.outcome.state in _LACKING:
            for copy in tables.mirrors_of(self._db, origin):
                self._ask_mirror(copy + path, Reason(Code.ORIGINAL_LACKS, origin))

    def _ask_original(self, config: CrawlConfig, lease: Lease, original: str) -> None:
        origin, path = _split(lease.url)
        suppressed = tables.count_mirrored_url(self._db, origin)
        self._suppressions.remember(mirror_suppression(lease.url), [lease.url])
        place = (lease.priority, lease.depth, Reason(Code.SEEN_ON_MIRROR), lease.lane)
        (wanted,) = config.scoped([Candidate(original + path, *place)])
        known = find_url(self._db, url_key(wanted.url))
        if wanted.state is not State.QUEUED or (known and known.state in _LACKING):
            self._ask_mirror(lease.url, Reason(Code.ORIGINAL_LACKS, original))
            return
        self._frontier.add([wanted])
        if suppressed % _CHECK_EVERY == 0:
            self._ask_mirror(lease.url, Reason(Code.MIRROR_CHECK, original))

    def _ask_mirror(self, url: str, reason: Reason) -> None:
        self._suppressions.requeue(url, reason, exempt=True)

    def _count(self, config: CrawlConfig, origin: str, other: str, alike: bool) -> None:
        pair = tables.find_pair(self._db, origin, other)
        if pair is None and not alike:
            return
        ranks = [rank_of(each, config.options.prefer) for each in (origin, other)]
        copy, original = pair or ((other, origin) if ranks[0] < ranks[1] else (origin, other))
        same, different, proven = tables.count_comparison(self._db, copy, original, alike)
        agree = same >= LEAST_ALIKE and different <= _UNLIKE * same
        if proven and not agree:
            tables.set_proven(self._db, copy, original, False)
            self._suppressions.lift(mirror_suppression(f"{copy}/"), Reason(Code.NO_MIRROR))
            logger.info("%s does not mirror %s after all", copy, original)
        elif agree and not proven and self._may_suppress(copy, original, same):
            tables.set_proven(self._db, copy, original, True)
            self._suppressions.add(mirror_suppression(f"{copy}/"))
            logger.info("%s mirrors %s, which is asked instead", copy, original)

    def _may_suppress(self, copy: str, original: str, same: int) -> bool:
        # An original that is itself a copy could lead round in a circle.
        is_chained = any(tables.original_of(self._db, origin) for origin in (copy, original))
        return same >= _SHARE * tables.fewest_pages(self._db, copy, original) and not is_chained


def _split(url: str) -> tuple[str, str]:
    origin = origin_of(url)
    return origin, url[len(origin) :]
