"""Keeps the classifiers fitted to the stored pages, and the stored verdicts in step with them.

1. A classifier is fitted again whenever the pages have grown by a fifth, and judges the new ones.
2. A pass judges all stored pages again: when they have doubled, after a label or an edit,
   and at the end of a run. Both grow geometrically, so the cost per page stays flat.
3. A pass runs a slice at a time beside the crawl. The folder notes the fingerprint of the sample
   that all of a topic's verdicts came from, so a pass with nothing new is skipped, and one that
   was cut short is done again by the next writer.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from focuscrawl.core.topic import Topic, Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.relevance.pages.classifier import Case, Classifier
from focuscrawl.relevance.pages.lexicon import Lexicon
from focuscrawl.relevance.pages.training import stamps_of
from focuscrawl.relevance.reading import Reading
from focuscrawl.storage import parts
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.outlines import load_readings
from focuscrawl.storage.own_scores import page_scores
from focuscrawl.storage.pages import StoredPage, last_page_id, pages_after
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.learning.learner import Learner
from focuscrawl.writer.learning.rereading import read_again
from focuscrawl.writer.learning.sampling import Sampler, TrainingSample

_REFIT_AT, _PASS_AT = 0.2, 1.0  # changed pages, as a share of all
_READ_AT_ONCE, _JUDGED_AT_ONCE = 50, 200

Verdicts = dict[str, Verdict]


class Judging:
    """Schedules fits and passes. `apply` gets each page whose verdicts change, with those."""

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        sampler: Sampler,
        learner: Learner,
        apply: Callable[[StoredPage, Verdicts], None],
    ) -> None:
        self._db = db
        self._archive = archive
        self._sampler = sampler
        self._learner = learner
        self._apply = apply
        self._topics = {topic.name: topic for topic in sampler.topics}
        self.classifiers: dict[str, Classifier] = {}
        self._fingerprints: dict[str, str] = {}  # of the samples that they were fitted to
        self._since_fit = self._since_pass = 0  # pages that are new or changed
        self.pages = self._page_count()  # at the latest fit
        self._pages_at_pass = self.pages
        self._steps: Iterator[None] | None = None
        self.begin_pass()

    def _page_count(self) -> int:
        return last_page_id(self._db)

    @property
    def is_busy(self) -> bool:
        return self._steps is not None

    def verdicts(
        self, url: str, reading: Reading, first: Verdicts | None = None, stamps: str = ""
    ) -> Verdicts:
        """Judge one page now, unless a worker's `first` verdicts can stand.

        They can if its classifiers' `stamps` are those in force, or if a pass is owed anyway.
        """
        self.fit_missing()
        if first and (stamps == stamps_of(self.classifiers) or self._owes_a_pass()):
            used = {name: it.threshold for name, it in first.items()}
            in_force = {name: it.least_score for name, it in self._topics.items()}
            if used == in_force and not self._sampler.labelled_for(url_key(url)):
                return first
        return self._verdicts([(url, reading)], list(self._topics.values()))[0]

    def _owes_a_pass(self) -> bool:
        return not self.is_busy and not any(read_meta(self._db, "judged", {}).values())

    def _verdicts(
        self, pages: Sequence[tuple[str, Reading]], topics: Sequence[Topic]
    ) -> list[Verdicts]:
        found: list[Verdicts] = [{} for _ in pages]
        for topic in topics:
            name, labels = topic.name, self._sampler.labels[topic.name]
            cases = [
                Case(reading.outline, reading.matches[name], labels.get(url_key(url)))
                for url, reading in pages
            ]
            verdicts = self.classifiers[name].verdicts(topic, cases)
            for own, verdict in zip(found, verdicts, strict=True):
                own[name] = verdict
        users = (page_scores(self._db, url) for url, _ in pages)
        return [it.applied(ours) if it else ours for it, ours in zip(users, found, strict=True)]

    def note_change(self) -> None:
        """Call when a page's reading is new or has changed."""
        self._since_fit += 1
        self._since_pass += 1

    def note_revision(self) -> None:
        """Call when labels, examples or topics have changed. Only other shards need to hear."""

    def follow(self) -> bool:
        """Catch up with other shards. Return whether any of them has made a revision."""
        return False

    def keep_up(self) -> None:
        """Fit the classifiers again, or begin a pass, if enough has changed."""
        if self.is_busy:  # a pass is made with one classifier throughout
            return
        if self._since_pass > _PASS_AT * self._pages_at_pass:
            self._begin_pass()
        elif self._since_fit > _REFIT_AT * self.pages:
            self._fit(self._draw())

    def fit_missing(self) -> None:
        if missing := [
            topic for name, topic in self._topics.items() if name not in self.classifiers
        ]:
            self._fit(self._sampler.draw(missing))

    def finish(self) -> bool:
        """Begin a pass if any page has come since the last one began, and return whether so."""
        if self._since_pass:
            self._steps = self._pass()
        return self.is_busy

    def begin_pass(self) -> None:
        """Begin the pass for a revision. It takes the place of one that is under way."""
        self.note_revision()
        self._begin_pass()

    def _begin_pass(self) -> None:
        self._steps = self._pass()
        write_meta(self._db, "pass", True)

    def judge_now(self, pages: Sequence[StoredPage], name: str) -> None:
        """Let new labels of a topic take effect on their own pages at once, and begin a pass."""
        topic = self._topics[name]
        self._fit(self._sampler.draw([topic]))
        self._judge_again(pages, [topic])
        self.begin_pass()

    def step(self) -> bool:
        """Take the pass one slice further. Return False if it had none left."""
        if self._steps is not None and next(self._steps, False) is None:
            return True
        self._steps = None
        write_meta(self._db, "pass", False)
        return False

    def _draw(self) -> list[TrainingSample]:
        self._since_fit, self.pages = 0, self._page_count()
        return self._sampler.draw(list(self._topics.values()))

    def _fit(self, samples: Sequence[TrainingSample]) -> None:
        for sample in samples:
            if self._fingerprints.get(sample.topic.name) != sample.fingerprint:
                self._adopt(sample.topic.name, sample.fingerprint, *self._fitted(sample))

    def _fitted(self, sample: TrainingSample) -> tuple[Classifier, Lexicon]:
        fitted = self._sampler.fit(sample)
        return fitted.classifier, self._sampler.lexicon(sample.topic, fitted)

    def _adopt(self, name: str, fingerprint: str, classifier: Classifier, lexicon: Lexicon) -> None:
        self.classifiers[name], self._fingerprints[name] = classifier, fingerprint
        self._learner.topics[name].model.adopt(lexicon)
        judged = read_meta(self._db, "judged", {})
        if judged.get(name) and judged[name] != fingerprint:
            judged[name] = None  # from now on, its stored verdicts are of several classifiers
            write_meta(self._db, "judged", judged)

    def _pass(self) -> Iterator[None]:
        editions = {name: topic.edition for name, topic in self._topics.items()}
        if read_meta(self._db, "editions") != editions:
            write_meta(self._db, "editions", None)
            for pages in self._slices(_READ_AT_ONCE) if editions else ():
                for page in pages:
                    read_again(self._db, self._archive, self._sampler, page)
                yield
            self._fingerprints.clear()  # they were fitted to the pages read so far
            write_meta(self._db, "judged", dict.fromkeys(read_meta(self._db, "judged", ["?"])))
            write_meta(self._db, "editions", editions)
            self.note_revision()
        yield from self._judge_all(self._fit_for_pass())

    def _fit_for_pass(self) -> dict[str, str]:
        """Return the fingerprint of each topic's sample."""
        samples, judged = self._draw(), read_meta(self._db, "judged", {})
        self._since_pass, self._pages_at_pass = 0, self.pages
        stale = [it for it in samples if judged.get(it.topic.name) != it.fingerprint]
        self._fit([it for it in samples if it in stale or it.topic.name in self.classifiers])
        return {it.topic.name: it.fingerprint for it in samples}

    def _judge_all(self, fingerprints: dict[str, str]) -> Iterator[None]:
        judged = read_meta(self._db, "judged", {})
        stale = [name for name in fingerprints if judged.get(name) != fingerprints[name]]
        if not stale and judged.keys() == fingerprints.keys():
            return
        unsure = Counter(dict.fromkeys(stale, 0))
        for pages in self._slices(_JUDGED_AT_ONCE):
            judgements = self._judge_again(pages, [self._topics[name] for name in stale])
            unsure.update(name for it in judgements for name in it if it[name].is_unsure)
            yield
        write_meta(self._db, "judged", fingerprints)
        write_meta(self._db, "unsure", read_meta(self._db, "unsure", {}) | unsure)

    def _slices(self, size: int) -> Iterator[list[StoredPage]]:
        """Pages that come meanwhile are read and judged as they come."""
        after, last = 0, last_page_id(self._db)
        while after < last and (pages := pages_after(self._db, after, size)):
            yield pages
            after = pages[-1].id

    def _judge_again(self, pages: Sequence[StoredPage], topics: Sequence[Topic]) -> list[Verdicts]:
        """Store what these topics now say of the pages. Return that, for those that may be kept."""
        found = self._own_verdicts(pages, topics)
        articles = parts.later_parts(self._db, pages)
        for page in pages:
            fresh = found.get(page.id, {})
            if later := articles.get(page.id):
                others = self._own_verdicts(later, topics).values()
                fresh = parts.best_verdicts(fresh, others)
            # An unjudged page gets no fresh verdict, and must lose one that a label gave it.
            asked = [topic.name for topic in topics] if page.id in found else []
            known = {name: it for name, it in page.verdicts.items() if name not in asked} | fresh
            verdicts = {name: known[name] for name in self._topics if name in known}
            if verdicts != page.verdicts:
                self._apply(page, verdicts)
        self._learner.correct(pages, found)
        return [found[page.id] for page in pages if page.id in found and page.dropped is None]

    def _own_verdicts(
        self, pages: Sequence[StoredPage], topics: Sequence[Topic]
    ) -> dict[int, Verdicts]:
        readings = load_readings(self._db, (page.id for page in pages)) if topics else {}
        read = [page for page in pages if page.id in readings and readings[page.id].is_for(topics)]
        verdicts = self._verdicts([(page.url, readings[page.id]) for page in read], topics)
        return {page.id: it for page, it in zip(read, verdicts, strict=True)}
