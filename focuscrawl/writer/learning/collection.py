"""Joins the learning parts: each page is judged, stored and learnt from in one transaction."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from focuscrawl.config.options import Options
from focuscrawl.core.frontier import FIRST_LANE, Candidate, Frontier, Outcome, Score, State
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_NO, LABELLED_YES, is_scored, priority_at
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import NO, YES, Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.evidence import EvidenceTable
from focuscrawl.relevance.pages.edits import steadied
from focuscrawl.relevance.reading import Reading
from focuscrawl.storage import outlines, pages
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.labels import find_label, labelled_redirects, load_labels, save_label
from focuscrawl.storage.models import save_spent_evidence
from focuscrawl.storage.own_scores import link_scores, save_page_scores
from focuscrawl.storage.pages import SURPLUS, StoredPage
from focuscrawl.storage.peers import crawl_of, peers_of
from focuscrawl.storage.saving import save_page
from focuscrawl.storage.shards import TOP
from focuscrawl.storage.trail import depth_of, final_url, moved_from, save_redirect
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.learning.admission import Admission, needs_room
from focuscrawl.writer.learning.judging import Judging
from focuscrawl.writer.learning.learner import Learner
from focuscrawl.writer.learning.ranker import Ranker
from focuscrawl.writer.learning.sampling import Sampler
from focuscrawl.writer.learning.shared_judging import SharedJudging
from focuscrawl.writer.shards.messages import LinkEvidence
from focuscrawl.writer.shards.outbox import Outbox

logger = logging.getLogger(__name__)

_RESCORED_PER_SLICE = 200
_FOLLOW_PAUSE_PER_PAGE, _LONGEST_FOLLOW_PAUSE = 0.0002, 1.0  # seconds


class Collection:
    """Judges and stores each new page, takes the user's labels, and passes both on to the queue."""

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        frontier: Frontier,
        options: Options,
        most_kept: int | None,
        on_kept: Callable[[StoredPage], None],
        outbox: Outbox | None = None,
    ) -> None:
        """`most_kept` holds for late verdicts, also in a recrawl. `on_kept` hears of them."""
        self._db = db
        self._archive = archive
        self._frontier = frontier
        self._outbox = outbox
        self.options = options
        self._crawl, self._peers = crawl_of(db), peers_of(db)
        self.sampler = Sampler(self._crawl, options)
        self.topics, self._examples = self.sampler.topics, self.sampler.examples
        self.open_lanes = {topic.name for topic in self.topics}
        self.outdated = False  # an example has come in that changes a topic's keywords
        self._start = options.model or read_meta(db, "start_again")
        write_meta(db, "start_again", None)
        is_learned = options.order == "learned"
        self.learner = Learner(db, self.topics, self._start, is_learned)
        is_shard = self._peers is not None and self._peers.number != TOP  # the top says it once
        if options.model is not None and not (self.learner.renewed or is_shard):
            logger.warning("--model is not used: it is for topics that are new or edited")
        self._evidence = EvidenceTable(db)
        self._ranker = Ranker(self._evidence, self.learner, outbox) if is_learned else None
        self._admission = Admission(db, archive, most_kept, on_kept, self._fetch_again)
        parts = (db, archive, self.sampler, self.learner, self._admission.apply)
        self.judging = SharedJudging(*parts, self._peers) if self._peers else Judging(*parts)
        self._follow_at = 0.0
        self._unwanted = self._labelled_no()
        self._last_ranked = 0  # a page's id

    def add(self, fetched: FetchedPage, earlier: StoredPage | None) -> FetchedPage:
        """Store a page, and return it with the verdicts that it was stored with."""
        page, key = fetched.page, url_key(fetched.page.url)
        before = earlier and outlines.load_reading(self._db, earlier.id)
        evidence = self._evidence.take(key) if self._ranker else b""
        baseline = before or self._reading_at(moved_from(self._db, key))
        reading = steadied(self._reading_of(fetched), baseline) if self.topics else None
        first = fetched.verdicts if reading is fetched.reading else None
        if earlier or fetched.own:
            save_page_scores(self._db, page.url, fetched.own)
        stamps = fetched.judged_by
        verdicts = self.judging.verdicts(page.url, reading, first, stamps) if reading else {}
        fetched = self._within_budget(replace(fetched, reading=reading, verdicts=verdicts), earlier)
        place = fetched.place
        is_to_archive = place is None and fetched.belongs_in(self.options.archive)
        if is_to_archive and fetched.prepared.warc:
            place = self._archive.append_record(fetched.prepared.warc)
        elif is_to_archive and fetched.capture:
            place = self._archive.append(fetched.capture, fetched.fetched_at)
        elif place is None and earlier and earlier.content_hash == pages.hash_of(page.text):
            place = earlier.place
        page_id = save_page(self._db, fetched, place, earlier)
        if reading is None:
            outlines.forget_reading(self._db, page_id, before)
            return fetched
        is_sampled = pages.is_content(fetched.dropped)
        if outlines.save_reading(self._db, page_id, reading, before, is_sampled):
            self.judging.note_change()
        if self._ranker is not None and earlier is None and len(verdicts) == len(self.topics):
            scores = {name: verdict.score for name, verdict in verdicts.items()}
            self._ranker.note(page, reading, scores, evidence)
            save_spent_evidence(self._db, page_id, evidence)
            self._last_ranked = page_id
        self.keep_back(link.url for link in page.links)
        if earlier is None and self.sampler.labelled_for(key):
            self.judging.begin_pass()
        if self._examples.note_page(self._db, page):
            self._outdate()
        return fetched

    def _reading_of(self, fetched: FetchedPage) -> Reading:
        """A topic may have been added or edited while the page was on its way."""
        reading = fetched.reading
        if reading and reading.is_for(self.topics) and len(reading.matches) == len(self.topics):
            return reading
        return self.sampler.reader.read(fetched.page, self._ranker is not None)

    def _reading_at(self, url: str | None) -> Reading | None:
        page = pages.find_page(self._db, url_key(url)) if url and self.topics else None
        return page and outlines.load_reading(self._db, page.id)

    def _note_move(self, url: str, target: str) -> None:
        """A page may have been fetched at its new URL before its old one was seen to lead there."""
        page = pages.find_page(self._db, url_key(target))
        if page and (old := self._reading_at(url)) and (new := self._reading_at(target)):
            is_sampled = pages.is_content(page.dropped)
            if outlines.save_reading(self._db, page.id, steadied(new, old), new, is_sampled):
                self.judging.note_change()

    def _within_budget(self, fetched: FetchedPage, earlier: StoredPage | None) -> FetchedPage:
        """A late verdict may have taken the room that a page in flight was leased for."""
        has_waited = earlier is not None and earlier.dropped == SURPLUS
        if fetched.dropped == SURPLUS:
            fetched = replace(fetched, dropped=None)
        most = self.options.max_kept
        is_full = has_waited or (most is not None and pages.kept_count(self._db) >= most)
        has_place = earlier is not None and earlier.kept
        if is_full and not has_place and needs_room(fetched.verdicts, fetched.dropped):
            return replace(fetched, dropped=SURPLUS)
        return fetched

    def rank(self) -> None:
        """Learn from the pages that were added since the last call, and reorder the queue."""
        if self._peers and self.topics and time.monotonic() >= self._follow_at:
            self.follow()
        self.judging.keep_up()
        if self._ranker is not None:
            self._rescore(self._ranker.learn(self.open_lanes))
        self.learner.save_if_due(self._last_ranked)

    def follow(self) -> None:
        """Learn what the other shards have found; less often as each page comes to matter less."""
        pause = self.judging.pages * _FOLLOW_PAUSE_PER_PAGE
        self._follow_at = time.monotonic() + min(pause, _LONGEST_FOLLOW_PAUSE)
        if self.judging.follow() and self._examples.note_other_shards():
            self._outdate()
        if (pages := self.learner.follow()) and self._ranker is not None:
            self._rescore(self._ranker.keep_fresh(self.open_lanes, pages))

    def add_evidence(self, parts: list[LinkEvidence]) -> None:
        """Reorder the queue by the links of other shards' pages."""
        if parts and self._ranker is not None:
            scores = self._ranker.receive(parts, self.open_lanes)
            self._rescore(scores)

    def limit_kept(self, most: int | None) -> None:
        """Put a shard's share in the place of --max-kept."""
        self._admission.most = most
        if self.options.max_kept is not None:
            self.options = replace(self.options, max_kept=most)

    def _rescore(self, scores: list[Score]) -> None:
        """Of a URL that the user has scored, the link model chooses only the lane."""
        own = link_scores(self._db, (score.url for score in scores))
        for at, (url, _, lane, _) in enumerate(scores) if own else ():
            if url in own:
                scores[at] = Score(url, own[url][0], lane, own[url][1])
        self._frontier.rescore(scores)

    def save(self) -> None:
        self._follow_at = 0.0
        self.rank()
        self.learner.save()

    def begin_last_pass(self) -> bool:
        return self.judging.finish()

    @property
    def is_judging(self) -> bool:
        return self.judging.is_busy or bool(self._admission.waiting())

    def judge_some(self) -> None:
        """Do a slice of the work that `is_judging` stands for."""
        if not self.judging.is_busy:
            self._admission.admit()
        elif self.judging.step() and self._ranker is not None:
            self._rescore(self._ranker.refresh(self.open_lanes, _RESCORED_PER_SLICE))

    def rank_parents_of(self, url: str) -> None:
        """A worker may fetch a URL so soon that its page comes in one batch with its parent."""
        if self._ranker is not None and self._ranker.lacks_evidence(url_key(url)):
            self.rank()

    def no_page(self, url: str, outcome: Outcome) -> None:
        """Such a URL is no training example, but a redirect passes on its evidence and labels."""
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        key = url_key(url)
        evidence = self._evidence.take(key) if self._ranker else b""
        if outcome.moved_to is None:
            self._examples.note_failure(url, outcome.reason)
            return
        save_redirect(self._db, url, outcome.moved_to)
        target = final_url(self._crawl, url)
        self._note_move(url, target)
        if evidence and self._ranker:
            self._ranker.pass_on(evidence, target)
        if self._examples.note_redirect(url, target):
            self._outdate()
        for name in self.sampler.labelled_for(key):
            # An example's label is not saved, or it would outlast its line in the topic file.
            if (yes := find_label(self._db, key, name)) is not None:
                if self._outbox and not self._outbox.owns(target):
                    self.label(name, {target: yes})
                else:
                    save_label(self._db, url_key(target), name, yes)
            self._relabelled([target], name)

    def _sent_on(self, name: str, url: str, yes: bool | None) -> bool:
        """A label is kept in the shard of its URL."""
        if self._outbox is None or self._outbox.owns(url):
            return False
        self._outbox.label(name, url, yes)
        return True

    def _outdate(self) -> None:
        """New keywords renew a topic's model, which has to start from `--model` once more."""
        self.outdated = True
        write_meta(self._db, "start_again", self._start)
        self.judging.note_revision()

    def label(self, name: str, answers: Mapping[str, bool | None]) -> list[Candidate]:
        """Apply labels by URL, or take them back for None.

        Return the URLs that have yet to be fetched and are now wanted, or no more labelled.
        """
        if name not in self.sampler.labels:
            raise CrawlError(f"the crawl has no topic named {name!r}")
        ends = {final_url(self._crawl, url): yes for url, yes in answers.items()}
        answers = {url: yes for url, yes in ends.items() if not self._sent_on(name, url, yes)}
        for url in labelled_redirects(self._db, name):
            if final_url(self._crawl, url) in ends:  # or a revisit would bring its label back
                save_label(self._db, url_key(url), name, None)
        for url in ends:  # one that is sent on is none of ours
            save_label(self._db, url_key(url), name, answers.get(url))
        unfetched = self._relabelled(list(answers), name)
        self._unwanted = self._labelled_no()
        self._send_to_back([url for url in unfetched if url_key(url) in self._unwanted])
        return [self._unfetched(url, name) for url in unfetched if answers[url] is not False]

    def _unfetched(self, url: str, name: str) -> Candidate:
        depth, lane = depth_of(self._db, url), self._open_lane(name)
        if any(labels.get(url_key(url)) for labels in self.sampler.labels.values()):
            return Candidate(url, LABELLED_YES, depth, YES, lane)
        priority = priority_at(depth, self.options.order)
        return Candidate(url, priority, depth, Reason(Code.DEPTH, depth), lane)

    def _relabelled(self, urls: list[str], name: str) -> list[str]:
        """Judge these pages now, and the others in a pass. Return the URLs that have no page."""
        self.sampler.recall_labels()
        self.judging.note_revision()
        found = {url: pages.find_page(self._db, url_key(url)) for url in urls}
        if stored := [page for page in found.values() if page]:
            self.judging.judge_now(stored, name)
        return [url for url, page in found.items() if page is None]

    def _labelled_no(self) -> set[bytes]:
        """The keys of the unfetched URLs that are labelled no for every topic."""
        labels = [load_labels(self._db, topic.name) for topic in self.topics]
        keys = {key for key in set().union(*labels) if all(of.get(key) is False for of in labels)}
        return {key for key in keys if pages.find_page(self._db, key) is None}

    def keep_back(self, urls: Iterable[str]) -> None:
        """A new inlink must not lift a URL that is labelled no."""
        if self._unwanted:
            self._send_to_back([url for url in urls if url_key(url) in self._unwanted])

    def _send_to_back(self, urls: list[str]) -> None:
        lane = self._lane(self.topics[0].name)
        self._frontier.rescore([Score(url, LABELLED_NO, lane, NO) for url in urls])

    def _fetch_again(self, url: str, verdicts: dict[str, Verdict]) -> None:
        wanted_by = next((name for name, verdict in verdicts.items() if verdict.kept), FIRST_LANE)
        lane = self._open_lane(wanted_by)
        depth, reason = depth_of(self._db, url), Reason(Code.NOW_QUALIFIES)
        self._frontier.reopen([Candidate(url, LABELLED_YES, depth, reason, lane)])

    def _open_lane(self, topic: str) -> str:
        """Not the topic's own lane if that is closed, since a URL would wait there for ever."""
        return self._lane(topic) if topic in self.open_lanes else FIRST_LANE

    def _lane(self, topic: str) -> str:
        return topic if is_scored(self.options.order) else FIRST_LANE
