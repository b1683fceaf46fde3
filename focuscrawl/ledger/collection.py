"""The pages of a crawl: each is judged, stored and learnt from in the same transaction."""

import logging
import sqlite3
from dataclasses import replace

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import FIRST_LANE, Candidate, Frontier, Outcome, Score, State
from focuscrawl.ledger.examples import Examples
from focuscrawl.ledger.learner import Learner
from focuscrawl.ledger.ranker import Ranker
from focuscrawl.ledger.review import Reviewer, ask_about_label, ask_for_review
from focuscrawl.links.order import LABELLED_NO, LABELLED_YES, NO, YES, is_scored
from focuscrawl.pages.urls import url_key
from focuscrawl.store import pages
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.lessons import Studied, load_labels, load_outline, save_label
from focuscrawl.store.records import PageRecord
from focuscrawl.store.saving import save_page
from focuscrawl.store.trail import depth_of, final_url, save_redirect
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
        self._examples = Examples(db, options.topics)
        self.topics = self._examples.with_keywords()
        self.open_lanes = {topic.name for topic in self.topics}
        self.outdated = False  # an example has come in that changes a topic's keywords
        self._start = options.model or read_meta(db, "start_again")
        write_meta(db, "start_again", None)
        self.learner = Learner(db, self.topics, options.segmenter, self._start)
        if options.model is not None and not self.learner.renewed:
            logger.warning("--model is not used: it is for topics that are new or edited")
        pupils = list(self.learner.pupils.values())
        self._ranker = Ranker(db, pupils) if options.order == "learned" else None
        self._reviewer = Reviewer(db, self.learner, archive.read, self._fetch_again)
        self._unwanted = self._turned_down()
        self._last_studied = 0  # a page's id
        thresholds = {topic.name: topic.least_score for topic in self.topics}
        if self.learner.renewed or read_meta(db, "thresholds", thresholds) != thresholds:
            ask_for_review(db, self.learner.renewed)
        write_meta(db, "thresholds", thresholds)
        self.reviewing = bool(read_meta(db, "review"))

    def add(self, record: PageRecord, earlier: pages.Stored | None) -> PageRecord:
        """Store a page, and return it with the verdicts that it was stored with."""
        page, key = record.page, url_key(record.page.url)
        before = earlier and load_outline(self._db, earlier)
        evidence = self._ranker.take_evidence(key) if self._ranker else b""
        studied = None
        worths: dict[str, float] = {}
        if not self.topics:
            record = replace(record, verdicts={})  # it may have been judged before an edit
        elif record.reading is not None or record.dropped is None:
            record, studied, worths = self._study(record, key, before, evidence)
        place = record.place
        if place is None and record.capture and record.belongs_in(self.options.archive):
            place = self._archive.append(record.capture, record.fetched_at)
        elif place is None and earlier and earlier.content_hash == pages.hash_of(page.text):
            place = earlier.place
        page_id = save_page(self._db, record, place, earlier)
        if studied is None or record.reading is None:
            return record
        self.learner.record(page_id, studied, before.lessons if before else {})
        if self._ranker is not None and earlier is None:
            self._ranker.note(page, record.reading, worths, evidence)
        if self._unwanted:  # or the new sighting would lift them again
            self._sink([link.url for link in page.links if url_key(link.url) in self._unwanted])
        if labelled := [name for name, pupil in self.learner.pupils.items() if key in pupil.labels]:
            self._spread(page_id, labelled, is_news=earlier is None)
        if self._examples.note_page(page):
            self._outdate()
        self._last_studied = page_id
        return record

    def rank(self) -> None:
        """Let the pages that were added since the last call reorder the queue."""
        if self._ranker is not None:
            self._frontier.rescore(self._ranker.learn(self.open_lanes))
        self.learner.save_if_due(self._last_studied)

    def rank_parents_of(self, url: str) -> None:
        """A worker may fetch a URL so soon that its page comes in one batch with its parent."""
        if self._ranker is not None and self._ranker.lacks_evidence(url_key(url)):
            self.rank()

    def _study(
        self, record: PageRecord, key: bytes, before: Studied | None, evidence: bytes
    ) -> tuple[PageRecord, Studied, dict[str, float]]:
        reading, editions = record.reading, {topic.name: topic.edition for topic in self.topics}
        if reading is None or editions != {n: m.edition for n, m in reading.matches.items()}:
            # A topic was added or edited while the page was on its way.
            reading = self.learner.reader.read(record.page, self._ranker is not None)
        is_current = reading is record.reading
        record, matches, outline = (
            replace(record, reading=reading),
            reading.matches,
            reading.outline,
        )
        # The lessons of a removed topic stay, since its model does.
        lessons = dict(before.lessons) if before else {}
        studied = Studied(outline, lessons, before.evidence if before else evidence)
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

    def no_page(self, url: str, outcome: Outcome) -> None:
        """A URL that gave no page is no lesson, but a redirect passes on its credit and labels."""
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        key = url_key(url)
        evidence = self._ranker.take_evidence(key) if self._ranker else b""
        if outcome.moved_to is None:
            self._examples.note_failure(url, outcome.reason)
            return
        save_redirect(self._db, url, outcome.moved_to)
        target = final_url(self._db, url)
        if evidence and self._ranker:
            self._ranker.hand_on(evidence, target)
        if self._examples.note_redirect(url, target):
            self._outdate()
        for name, pupil in self.learner.pupils.items():
            if key in pupil.labels:
                # An example's label is not saved, or it would outlast its line in the topic file.
                if key in load_labels(self._db, name):
                    save_label(self._db, url_key(target), name, pupil.labels[key])
                self._apply(target, name, pupil.labels[key])

    def _outdate(self) -> None:
        """New keywords renew a topic's model, which has to start from `--model` once more."""
        self.outdated = True
        write_meta(self._db, "start_again", self._start)

    def label(self, url: str, name: str, yes: bool) -> Candidate | None:
        """Apply a label. Return a candidate if the URL is wanted and has yet to be fetched."""
        if name not in self.learner.pupils:
            raise CrawlError(f"the crawl has no topic named {name!r}")
        url = final_url(self._db, url)
        save_label(self._db, url_key(url), name, yes)
        self._unwanted = self._turned_down()
        if self._apply(url, name, yes):
            return None
        if yes:
            depth = depth_of(self._db, url)
            return Candidate(url, LABELLED_YES, depth, YES, self._open_lane(name))
        if url_key(url) in self._unwanted:
            self._sink([url])
        return None

    def _apply(self, url: str, name: str, yes: bool) -> bool:
        """Tell the model of a label, and return whether the page is there to learn from."""
        pupil = self.learner.pupils[name]
        pupil.labels[url_key(url)] = yes
        page = pages.find_page(self._db, url_key(url))
        if page is not None:
            self._reviewer.review(page, [name])
            self._spread(page.id, [name], is_news=True)
        return page is not None

    def _spread(self, page_id: int, names: list[str], is_news: bool) -> None:
        """Let a page that has a label for these topics pull the pages that are like it."""
        for name in names:
            self.learner.recall_labels(self.learner.pupils[name])
        if is_news:
            ask_about_label(self._db, page_id, names)
            self.reviewing = True

    def _turned_down(self) -> set[bytes]:
        """The keys of the unfetched URLs that are labelled no for every topic."""
        labels = [load_labels(self._db, topic.name) for topic in self.topics]
        keys = {key for key in set().union(*labels) if all(of.get(key) is False for of in labels)}
        return {key for key in keys if pages.find_page(self._db, key) is None}

    def _sink(self, urls: list[str]) -> None:
        lane = self._lane(self.topics[0].name)
        self._frontier.rescore([Score(url, LABELLED_NO, lane, NO) for url in urls])

    def review_some(self) -> None:
        self.reviewing = self._reviewer.step()
        if self._ranker is not None:
            self._frontier.rescore(self._ranker.refresh(self.open_lanes, _RESCORED_PER_SLICE))

    def _fetch_again(self, url: str, verdicts: dict[str, Verdict]) -> None:
        wanted_by = next((name for name, verdict in verdicts.items() if verdict.kept), FIRST_LANE)
        lane = self._open_lane(wanted_by)
        depth, reason = depth_of(self._db, url), "was dropped, and now qualifies"
        self._frontier.reopen([Candidate(url, LABELLED_YES, depth, reason, lane)])

    def _open_lane(self, topic: str) -> str:
        """Not the topic's own lane if that is closed, since a URL would wait there for ever."""
        return self._lane(topic) if topic in self.open_lanes else FIRST_LANE

    def _lane(self, topic: str) -> str:
        return topic if is_scored(self.options.order) else FIRST_LANE
