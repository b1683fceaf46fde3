"""The pages of a crawl: each is judged, stored and learnt from in the same transaction."""

import logging
import sqlite3
from dataclasses import replace

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import FIRST_LANE, Candidate, Frontier, Outcome, Score, State
from focuscrawl.ledger.learner import Learner, with_keywords
from focuscrawl.ledger.ranker import Ranker
from focuscrawl.ledger.review import Reviewer, ask_for_review
from focuscrawl.links.order import LABELLED_NO, LABELLED_YES, is_scored
from focuscrawl.pages.urls import url_key
from focuscrawl.store import pages
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.lessons import Studied, load_outline, save_label, save_outline
from focuscrawl.store.records import PageRecord
from focuscrawl.store.warc import Archive
from focuscrawl.topics.model import Verdict

logger = logging.getLogger(__name__)

_RESCORED_PER_SLICE = 500


class Collection:
    def __init__(
        self, db: sqlite3.Connection, archive: Archive, frontier: Frontier, options: Options
    ) -> None:
        self._db = db
        self._archive = archive
        self._frontier = frontier
        self.options = options
        self.topics = tuple(with_keywords(db, topic) for topic in options.topics)
        self.open_lanes = {topic.name for topic in self.topics}
        self.outdated = False  # an example has come in that changes a topic's keywords
        self.learner = Learner(db, self.topics, options.segmenter, options.model)
        pupils = list(self.learner.pupils.values())
        self._ranker = Ranker(db, pupils) if options.order == "learned" else None
        self._reviewer = Reviewer(db, self.learner, self._ranker, archive.read, self._fetch_again)
        self._awaited = {
            url_key(url)
            for topic in options.topics
            if not topic.keywords and not topic.require
            for url in (*topic.examples, *topic.counter_examples)
        }
        thresholds = {topic.name: topic.least_score for topic in self.topics}
        if self.learner.renewed or read_meta(db, "thresholds", thresholds) != thresholds:
            ask_for_review(db, self.learner.renewed)
        write_meta(db, "thresholds", thresholds)
        self.reviewing = bool(read_meta(db, "review"))

    def add(self, record: PageRecord) -> PageRecord:
        """Store a page, and return it with the verdicts that it was stored with."""
        page, key = record.page, url_key(record.page.url)
        earlier = pages.find_page(self._db, key)
        before = earlier and load_outline(self._db, earlier)
        evidence = self._ranker.take_evidence(key) if self._ranker else b""
        studied = None
        worths: dict[str, float] = {}
        if record.reading is not None and self.topics:
            record, studied, worths = self._study(record, key, before, evidence)
        place = earlier.place if earlier else None
        if record.capture and record.belongs_in(self.options.archive):
            place = self._archive.append(record.capture, record.fetched_at)
        page_id = pages.save_page(self._db, record, place, earlier)
        if studied is None or record.reading is None:
            return record
        save_outline(self._db, page_id, studied)
        if self._ranker is not None and earlier is None:
            scores = self._ranker.learn(page, record.reading, worths, evidence, self.open_lanes)
            self._frontier.rescore(scores)
        for pupil in self.learner.pupils.values():
            if key in pupil.labels:
                self.learner.recall_labels(pupil)
        if key in self._awaited:
            self._note_example(key, record)
        self.learner.save_if_due(page_id)
        return record

    def _study(
        self, record: PageRecord, key: bytes, before: Studied | None, evidence: bytes
    ) -> tuple[PageRecord, Studied, dict[str, float]]:
        assert record.reading is not None
        matches, outline = record.reading.matches, record.reading.outline
        editions = {name: match.edition for name, match in matches.items()}
        is_current = editions == {topic.name: topic.edition for topic in self.topics}
        if not is_current:  # a topic was edited while the page was on its way
            reading = self.learner.reader.read(record.page, record.reading.links is not None)
            record, matches = replace(record, reading=reading), reading.matches
        studied = Studied(outline, {}, before.evidence if before else evidence)
        verdicts, worths = {}, {}
        for name, pupil in self.learner.pupils.items():
            earlier = before.lessons.get(name) if before else None
            verdict, studied.lessons[name], worths[name] = pupil.study(
                key, outline, matches[name], earlier
            )
            # The pipelines have acted on the worker's verdict, so it stands unless we know better.
            stands = is_current and before is None and key not in pupil.labels
            told = record.verdicts.get(name, verdict) if stands else verdict
            verdicts[name] = told._replace(threshold=verdict.threshold)
        return replace(record, verdicts=verdicts), studied, worths

    def _note_example(self, key: bytes, record: PageRecord) -> None:
        text = f"{record.page.title}\n{record.page.text}"
        self._db.execute("INSERT OR REPLACE INTO example_texts VALUES (?, ?)", (key, text))
        self.outdated = True

    def no_page(self, url: str, outcome: Outcome) -> None:
        """A URL that gave no page is no lesson, but a redirect passes on its credit."""
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        key = url_key(url)
        evidence = self._ranker.take_evidence(key) if self._ranker else b""
        for target in outcome.links[:1]:
            if evidence and self._ranker:
                self._ranker.hand_on(evidence, target.url)
            for name, pupil in self.learner.pupils.items():
                if key in pupil.labels:
                    pupil.labels[url_key(target.url)] = pupil.labels[key]
                    save_label(self._db, url_key(target.url), name, pupil.labels[key])

    def label(self, url: str, name: str, yes: bool) -> Candidate | None:
        """Apply a label. Return a candidate if the URL is wanted and has yet to be fetched."""
        pupil = self.learner.pupils.get(name)
        if pupil is None:
            raise CrawlError(f"the crawl has no topic named {name!r}")
        key = url_key(url)
        save_label(self._db, key, name, yes)
        pupil.labels[key] = yes
        page = pages.find_page(self._db, key)
        lane = self._lane(name)
        if page is None and yes:
            return Candidate(url, LABELLED_YES, reason="labelled yes", lane=lane)
        if page is None:
            if len(self.topics) == 1:
                self._frontier.rescore([Score(url, LABELLED_NO, lane, "labelled no")])
            return None
        self._reviewer.review(page, [name])
        self.learner.recall_labels(pupil)
        ask_for_review(self._db, [name])
        self.reviewing = True
        return None

    def review_some(self) -> None:
        self.reviewing = self._reviewer.step()
        if self._ranker is not None:
            self._frontier.rescore(self._ranker.refresh(self.open_lanes, _RESCORED_PER_SLICE))

    def _fetch_again(self, url: str, verdicts: dict[str, Verdict]) -> None:
        wanted_by = next((name for name, verdict in verdicts.items() if verdict.kept), FIRST_LANE)
        reason = "was dropped, and now qualifies"
        self._frontier.reopen([Candidate(url, LABELLED_YES, 1, reason, self._lane(wanted_by))])

    def _lane(self, topic: str) -> str:
        return topic if is_scored(self.options.order) else FIRST_LANE
