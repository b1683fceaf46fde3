"""The pages of a crawl: each is judged, stored and learnt from in the same transaction."""

import logging
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import replace

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import FIRST_LANE, Candidate, Frontier, Outcome, Score, State
from focuscrawl.ledger.admission import Admission, needs_room
from focuscrawl.ledger.judging import Judging
from focuscrawl.ledger.learner import Learner
from focuscrawl.ledger.ranker import Ranker
from focuscrawl.ledger.sampling import Sampler
from focuscrawl.links.order import LABELLED_NO, LABELLED_YES, is_scored, priority_at
from focuscrawl.pages.urls import url_key
from focuscrawl.relevance.edits import steadied
from focuscrawl.store import outlines, pages
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.models import save_spent_evidence
from focuscrawl.store.pages import SURPLUS, Stored
from focuscrawl.store.records import PageRecord
from focuscrawl.store.saving import save_page
from focuscrawl.store.trail import depth_of, final_url, moved_from, save_redirect
from focuscrawl.store.warc import Archive
from focuscrawl.topics.model import NO, YES, Verdict
from focuscrawl.topics.relevance import Reading

logger = logging.getLogger(__name__)

_RESCORED_PER_SLICE = 200


class Collection:
    """Judges and stores each new page, takes the user's labels, and passes both on to the queue."""

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        frontier: Frontier,
        options: Options,
        most_kept: int | None,
        on_kept: Callable[[Stored], None],
    ) -> None:
        """`most_kept` holds for late verdicts, also in a recrawl. `on_kept` hears of them."""
        self._db = db
        self._archive = archive
        self._frontier = frontier
        self.options = options
        self.sampler = Sampler(db, options)
        self.topics, self._examples = self.sampler.topics, self.sampler.examples
        self.open_lanes = {topic.name for topic in self.topics}
        self.outdated = False  # an example has come in that changes a topic's keywords
        self._start = options.model or read_meta(db, "start_again")
        write_meta(db, "start_again", None)
        is_learned = options.order == "learned"
        self.learner = Learner(db, self.topics, self._start, is_learned)
        if options.model is not None and not self.learner.renewed:
            logger.warning("--model is not used: it is for topics that are new or edited")
        self._ranker = Ranker(db, list(self.learner.topics.values())) if is_learned else None
        self._admission = Admission(db, archive, most_kept, on_kept, self._fetch_again)
        self.judging = Judging(db, archive, self.sampler, self.learner, self._admission.apply)
        self._unwanted = self._turned_down()
        self._last_ranked = 0  # a page's id

    def add(self, record: PageRecord, earlier: Stored | None) -> PageRecord:
        """Store a page, and return it with the verdicts that it was stored with."""
        page, key = record.page, url_key(record.page.url)
        before = earlier and outlines.load_reading(self._db, earlier.id)
        evidence = self._ranker.take_evidence(key) if self._ranker else b""
        anchor = before or self._reading_at(moved_from(self._db, key))
        reading = steadied(self._reading_of(record), anchor) if self.topics else None
        first = record.verdicts if reading is record.reading else None
        verdicts = self.judging.verdicts(page.url, reading, first) if reading else {}
        record = self._within_budget(replace(record, reading=reading, verdicts=verdicts), earlier)
        place = record.place
        if place is None and record.capture and record.belongs_in(self.options.archive):
            place = self._archive.append(record.capture, record.fetched_at)
        elif place is None and earlier and earlier.content_hash == pages.hash_of(page.text):
            place = earlier.place
        page_id = save_page(self._db, record, place, earlier)
        if reading is None:
            outlines.forget_reading(self._db, page_id, before)
            return record
        if outlines.save_reading(
            self._db, page_id, reading, before, pages.is_content(record.dropped)
        ):
            self.judging.note_change(page_id)
        if self._ranker is not None and earlier is None:
            scores = {name: verdict.score for name, verdict in verdicts.items()}
            self._ranker.note(page, reading, scores, evidence)
            save_spent_evidence(self._db, page_id, evidence)
            self._last_ranked = page_id
        if self._unwanted:  # or the new sighting would lift them again
            self._sink([link.url for link in page.links if url_key(link.url) in self._unwanted])
        if earlier is None and any(key in labels for labels in self.sampler.labels.values()):
            self.judging.begin_pass()
        if self._examples.note_page(page):
            self._outdate()
        return record

    def _reading_of(self, record: PageRecord) -> Reading:
        """A topic may have been added or edited while the page was on its way."""
        reading = record.reading
        if reading and reading.is_for(self.topics) and len(reading.matches) == len(self.topics):
            return reading
        return self.sampler.reader.read(record.page, self._ranker is not None)

    def _reading_at(self, url: str | None) -> Reading | None:
        page = pages.find_page(self._db, url_key(url)) if url and self.topics else None
        return page and outlines.load_reading(self._db, page.id)

    def _note_move(self, url: str, target: str) -> None:
        """A page may have been fetched at its new URL before its old one was seen to lead there."""
        page = pages.find_page(self._db, url_key(target))
        if page and (old := self._reading_at(url)) and (new := self._reading_at(target)):
            is_sampled = pages.is_content(page.dropped)
            if outlines.save_reading(self._db, page.id, steadied(new, old), new, is_sampled):
                self.judging.note_change(page.id)

    def _within_budget(self, record: PageRecord, earlier: Stored | None) -> PageRecord:
        """A late verdict may have taken the room that a page in flight was leased for."""
        has_waited = earlier is not None and earlier.dropped == SURPLUS
        if record.dropped == SURPLUS:
            record = replace(record, dropped=None)
        most = self.options.max_kept
        is_full = has_waited or (most is not None and pages.kept_count(self._db) >= most)
        if (
            is_full
            and not (earlier and earlier.kept)
            and needs_room(record.verdicts, record.dropped)
        ):
            return replace(record, dropped=SURPLUS)
        return record

    def rank(self) -> None:
        """Let the pages that were added since the last call teach, and reorder the queue."""
        self.judging.keep_up()
        if self._ranker is not None:
            self._frontier.rescore(self._ranker.learn(self.open_lanes))
        self.learner.save_if_due(self._last_ranked)

    @property
    def is_judging(self) -> bool:
        return self.judging.is_busy or bool(self._admission.waiting())

    def judge_some(self) -> None:
        """Do a slice of the work that `is_judging` stands for."""
        if not self.judging.is_busy:
            self._admission.admit()
        elif self.judging.step() and self._ranker is not None:
            self._frontier.rescore(self._ranker.refresh(self.open_lanes, _RESCORED_PER_SLICE))

    def rank_parents_of(self, url: str) -> None:
        """A worker may fetch a URL so soon that its page comes in one batch with its parent."""
        if self._ranker is not None and self._ranker.lacks_evidence(url_key(url)):
            self.rank()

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
        self._note_move(url, target)
        if evidence and self._ranker:
            self._ranker.hand_on(evidence, target)
        if self._examples.note_redirect(url, target):
            self._outdate()
        for name in [name for name, labels in self.sampler.labels.items() if key in labels]:
            # An example's label is not saved, or it would outlast its line in the topic file.
            if (yes := outlines.load_labels(self._db, name).get(key)) is not None:
                outlines.save_label(self._db, url_key(target), name, yes)
            self._relabelled([target], name)

    def _outdate(self) -> None:
        """New keywords renew a topic's model, which has to start from `--model` once more."""
        self.outdated = True
        write_meta(self._db, "start_again", self._start)

    def label(self, name: str, answers: Mapping[str, bool | None]) -> list[Candidate]:
        """Apply labels by URL, or take them back for None.

        Return the URLs that have yet to be fetched and are now wanted, or no more labelled.
        """
        if name not in self.sampler.labels:
            raise CrawlError(f"the crawl has no topic named {name!r}")
        answers = {final_url(self._db, url): yes for url, yes in answers.items()}
        for url in outlines.labelled_redirects(self._db, name):
            if final_url(self._db, url) in answers:  # or a revisit would bring its label back
                outlines.clear_label(self._db, url_key(url), name)
        for url, yes in answers.items():
            if yes is None:
                outlines.clear_label(self._db, url_key(url), name)
            else:
                outlines.save_label(self._db, url_key(url), name, yes)
        unfetched = self._relabelled(list(answers), name)
        self._unwanted = self._turned_down()
        self._sink([url for url in unfetched if url_key(url) in self._unwanted])
        return [self._unfetched(url, name) for url in unfetched if answers[url] is not False]

    def _unfetched(self, url: str, name: str) -> Candidate:
        depth, lane = depth_of(self._db, url), self._open_lane(name)
        if any(labels.get(url_key(url)) for labels in self.sampler.labels.values()):
            return Candidate(url, LABELLED_YES, depth, YES, lane)
        return Candidate(url, priority_at(depth, self.options.order), depth, f"depth {depth}", lane)

    def _relabelled(self, urls: list[str], name: str) -> list[str]:
        """Judge these pages now, and the others in a pass. Return the URLs that have no page."""
        self.sampler.recall_labels()
        found = {url: pages.find_page(self._db, url_key(url)) for url in urls}
        if stored := [page for page in found.values() if page]:
            self.judging.judge_now(stored, name)
        return [url for url, page in found.items() if page is None]

    def _turned_down(self) -> set[bytes]:
        """The keys of the unfetched URLs that are labelled no for every topic."""
        labels = [outlines.load_labels(self._db, topic.name) for topic in self.topics]
        keys = {key for key in set().union(*labels) if all(of.get(key) is False for of in labels)}
        return {key for key in keys if pages.find_page(self._db, key) is None}

    def _sink(self, urls: list[str]) -> None:
        lane = self._lane(self.topics[0].name)
        self._frontier.rescore([Score(url, LABELLED_NO, lane, NO) for url in urls])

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
