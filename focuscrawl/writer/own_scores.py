"""The step that holds a queued URL at the score that a user's code gave it.

A frontier raises a URL to the priority of its best inlink, so one that the user has scored is put
back after each page that links to it.
"""

import sqlite3

from focuscrawl.core.frontier import Frontier, Score
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_NO, LABELLED_YES, SEED_PRIORITY, is_scored
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.evidence import EvidenceTable
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.own_scores import link_scores, save_link_scores
from focuscrawl.writer.commit import Commit, Step


class OwnLinkScores(Step):
    """Saves the user's scores of a page's links, and applies all that are known for those links."""

    def __init__(self, db: sqlite3.Connection, frontier: Frontier) -> None:
        self._db = db
        self._frontier = frontier
        self._queued = EvidenceTable(db)

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        if own := [link for link in commit.outcome.links if link.reason.code is Code.OWN_SCORE]:
            save_link_scores(self._db, own)
        self._apply(commit)
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        if commit.outcome.moved_to:
            target = commit.outcome.links[0]
            for score, reason in link_scores(self._db, [commit.lease.url]).values():
                save_link_scores(self._db, [target._replace(priority=score, reason=reason)])
        self._apply(commit)

    def _apply(self, commit: Commit) -> None:
        known = link_scores(self._db, (link.url for link in commit.outcome.links))
        by_key = {url_key(url): own for url, own in known.items()}
        # Seeds, labelled URLs, next parts and a site file's links stay where they are.
        top = SEED_PRIORITY if is_scored(commit.config.options.order) else LABELLED_YES
        scores = [
            Score(url.url, score, url.lane, reason)
            for url in self._queued.with_keys(list(by_key))
            for score, reason in [by_key[url.key]]
            if url.priority != score and LABELLED_NO < url.priority < top
        ]
        if scores:
            self._frontier.rescore(scores)
