"""Judges the stored pages again after a label, a new threshold or an edited topic.

A review runs a slice at a time beside the crawl, and its place is committed with each slice.

The model has moved on since a page was first judged, so judging it again shifts its score either
way. So that a label cannot reshuffle the collection, it moves only similar pages, and only its way.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from focuscrawl.errors import CrawlError
from focuscrawl.learn.labelled import Labelled
from focuscrawl.ledger.learner import Learner, Pupil
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.lessons import Studied, load_outline
from focuscrawl.store.pages import (
    Place,
    Stored,
    last_page_id,
    page_by_id,
    pages_after,
    stored_text,
)
from focuscrawl.store.records import is_kept
from focuscrawl.store.saving import change_verdicts
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import Match

logger = logging.getLogger(__name__)

SLICE = 50
LABEL_WEIGHT = 4.0  # a label moves a page's links as much as this many fetched children would


def ask_for_review(db: sqlite3.Connection, rescore: Iterable[str] = ()) -> None:
    """Begin anew. The topics in `rescore` get new scores; the others keep theirs."""
    if last := last_page_id(db):
        earlier = read_meta(db, "review") or {"rescore": []}
        topics = sorted({*earlier["rescore"], *rescore})
        write_meta(db, "review", {"after": 0, "last": last, "rescore": topics})


def ask_about_label(db: sqlite3.Connection, page_id: int, topics: Sequence[str]) -> None:
    """Begin a review that moves the pages like this one, which has a label for these topics."""
    news = read_meta(db, "new_labels", {})
    news |= {name: sorted({*news.get(name, ()), page_id}) for name in topics}
    write_meta(db, "new_labels", news)
    ask_for_review(db, topics)


class Reviewer:
    def __init__(
        self,
        db: sqlite3.Connection,
        learner: Learner,
        read_archived: Callable[[Place], tuple[bytes, str]],
        fetch_again: Callable[[str, dict[str, Verdict]], None],
    ) -> None:
        self._db = db
        self._learner = learner
        self._read_archived = read_archived
        self._fetch_again = fetch_again

    def step(self) -> bool:
        """Review a slice of the pages, and return whether there are more."""
        review = read_meta(self._db, "review")
        if not review:
            return False
        pages = [p for p in pages_after(self._db, review["after"], SLICE) if p.id <= review["last"]]
        news = self._new_labels()
        for page in pages:
            self._judge(page, review["rescore"], news)
        more = len(pages) == SLICE
        write_meta(self._db, "review", review | {"after": pages[-1].id} if more else None)
        if not more:
            write_meta(self._db, "new_labels", {})
            self._learner.save()
        return more

    def review(self, page: Stored, rescore: Iterable[str]) -> None:
        """Judge one page now."""
        self._judge(page, rescore, {})

    def _new_labels(self) -> dict[str, Labelled]:
        news = {}
        for name, ids in read_meta(self._db, "new_labels", {}).items():
            if pupil := self._learner.pupils.get(name):
                pages = (page_by_id(self._db, page_id) for page_id in ids)
                news[name] = Labelled(self._learner.labelled_among(pages, pupil))
        return news

    def _judge(self, page: Stored, rescore: Iterable[str], news: Mapping[str, Labelled]) -> None:
        pupils = self._learner.pupils
        verdicts = {
            name: page.verdicts[name]._replace(threshold=pupil.topic.least_score)
            for name, pupil in pupils.items()
            if name in page.verdicts
        }
        stale = [pupils[name] for name in pupils if name in rescore or name not in verdicts]
        studied = load_outline(self._db, page) if stale else None
        leanings = {
            name: pupils[name].leaning(studied, labelled)
            for name, labelled in news.items()
            if studied and name in verdicts and not pupils[name].is_new_to(studied)
        }
        if stale := [pupil for pupil in stale if leanings.get(pupil.topic.name) != 0]:
            for name, verdict in self._study(page, studied, stale).items():
                if (
                    name not in leanings
                    or leanings[name] * (verdict.score - verdicts[name].score) > 0
                ):
                    verdicts[name] = verdict
        restored = None
        if is_kept(verdicts, page.dropped) and not page.has_text:
            restored = self._from_archive(page)
            if restored is None:
                self._fetch_again(page.url, verdicts)
        change_verdicts(self._db, page, verdicts, restored)

    def _study(
        self, page: Stored, studied: Studied | None, pupils: list[Pupil]
    ) -> dict[str, Verdict]:
        earlier = dict(studied.lessons) if studied else {}
        matches = {name: lesson.match for name, lesson in earlier.items()}
        if studied is None or not all(_is_current(matches, pupil) for pupil in pupils):
            studied, matches = self._reread(page, studied)
        key, verdicts = url_key(page.url), {}
        for pupil in pupils:
            name = pupil.topic.name
            verdicts[name], studied.lessons[name], worth = pupil.study(
                key, studied.outline, matches[name], earlier.get(name)
            )
            links, url = pupil.model.links, studied.outline.url
            if links.fetched_worths(np.array([url]))[0] < 0:
                # Its evidence, if any, was gathered for other keywords. Only its worth is news.
                links.note_fetched(url, worth)
            else:
                weight = LABEL_WEIGHT if key in pupil.labels else 1.0
                links.correct(url, worth, pupil.evidence_in(studied.evidence), weight)
        self._learner.record(page.id, studied, earlier)
        return verdicts

    def _reread(self, page: Stored, studied: Studied | None) -> tuple[Studied, dict[str, Match]]:
        reader = self._learner.reader
        text = stored_text(self._db, page) or self._from_archive(page)
        if text is None and studied is not None:
            found = [word for lesson in studied.lessons.values() for word in lesson.match.keywords]
            return studied, reader.reread(studied.outline, page.published, found)
        reading = reader.read(text or Page(page.url, "", "", None, None, "utf-8", ()), links=False)
        return studied or Studied(reading.outline, {}, b""), reading.matches

    def _from_archive(self, page: Stored) -> Page | None:
        from focuscrawl.pages.analyze import analyze

        if page.place is None:
            return None
        try:
            body, content_type = self._read_archived(page.place)
        except CrawlError as error:
            logger.info("Not in the archive any more: %s (%s)", page.url, error)
            return None
        return analyze(body, page.url, content_type)


def _is_current(matches: dict[str, Match], pupil: Pupil) -> bool:
    match = matches.get(pupil.topic.name)
    return match is not None and match.edition == pupil.topic.edition
