"""Keeps the judges fitted to the stored pages, and the stored verdicts in step with the judges.

1. A judge is fitted again whenever the pages have grown by a fifth, and judges the new ones.
2. A pass judges all stored pages again: when they have doubled, after a label or an edit,
   and at the end of a run. Both grow geometrically, so the cost per page stays flat.
3. A pass runs a slice at a time beside the crawl. The folder notes the fingerprint of the sample
   that all of a topic's verdicts came from, so a pass with nothing new is skipped, and one that
   was cut short is done again by the next writer.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from focuscrawl.ledger.learner import Learner
from focuscrawl.ledger.rereading import read_again
from focuscrawl.ledger.sampling import Sample, Sampler
from focuscrawl.pages.urls import url_key
from focuscrawl.relevance.judge import Case, Judge
from focuscrawl.store import parts
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.outlines import load_readings
from focuscrawl.store.pages import Stored, last_page_id, pages_after
from focuscrawl.store.warc import Archive
from focuscrawl.topics.model import Topic, Verdict
from focuscrawl.topics.relevance import Reading

_REFIT_AT, _PASS_AT = 0.2, 1.0  # changed pages, as a share of all
_READ_AT_ONCE, _JUDGED_AT_ONCE = 50, 200

Verdicts = dict[str, Verdict]


class Judging:
    """`apply` is given each stored page whose verdicts have changed, with the new ones."""

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        sampler: Sampler,
        learner: Learner,
        apply: Callable[[Stored, Verdicts], None],
    ) -> None:
        self._db = db
        self._archive = archive
        self._sampler = sampler
        self._learner = learner
        self._apply = apply
        self._topics = {topic.name: topic for topic in sampler.topics}
        self.judges: dict[str, Judge] = {}
        self._fingerprints: dict[str, str] = {}  # of the samples that they were fitted to
        self._since_fit = self._since_pass = 0  # pages that are new or changed
        self._pages = last_page_id(db)  # at the latest fit
        self._pages_at_pass = self._pages
        self._steps: Iterator[None] | None = None
        self.begin_pass()

    @property
    def is_busy(self) -> bool:
        return self._steps is not None

    def verdicts(self, url: str, reading: Reading, first: Verdicts | None = None) -> Verdicts:
        """Judge one page now. A worker's `first` verdicts stand if a pass is owed anyway."""
        self.fit_missing()
        if first and not self.is_busy and not any(read_meta(self._db, "judged", {}).values()):
            key = url_key(url)
            is_labelled = any(key in labels for labels in self._sampler.labels.values())
            used = {name: it.threshold for name, it in first.items()}
            in_force = {name: it.least_score for name, it in self._topics.items()}
            if used == in_force and not is_labelled:
                return first
        return self._verdicts([(url, reading)], list(self._topics.values()))[0]

    def _verdicts(
        self, pages: Sequence[tuple[str, Reading]], topics: Sequence[Topic]
    ) -> list[Verdicts]:
        found: list[Verdicts] = [{} for _ in pages]
        for topic in topics:
            name, labels = topic.name, self._sampler.labels[topic.name]
            cases = [
                Case(
                    reading.outline,
                    reading.matches[name],
                    labels.get(url_key(url)) if labels else None,
                )
                for url, reading in pages
            ]
            for own, verdict in zip(found, self.judges[name].verdicts(topic, cases), strict=True):
                own[name] = verdict
        return found

    def note_change(self, page_id: int) -> None:
        """Call when a page's reading is new or has changed."""
        self._sampler.forget(page_id)
        self._since_fit += 1
        self._since_pass += 1

    def keep_up(self) -> None:
        """Fit the judges again, or begin a pass, if enough has changed."""
        if self.is_busy:  # a pass is made with one judge throughout
            return
        if self._since_pass > _PASS_AT * self._pages_at_pass:
            self.begin_pass()
        elif self._since_fit > _REFIT_AT * self._pages:
            self._fit(self._draw())

    def fit_missing(self) -> None:
        if missing := [topic for name, topic in self._topics.items() if name not in self.judges]:
            self._fit(self._sampler.draw(missing))

    def finish(self) -> bool:
        """Begin a pass if any page has come since the last one began, and return whether so."""
        if self._since_pass:
            self._steps = self._pass()
        return self.is_busy

    def begin_pass(self) -> None:
        """It takes the place of one that is under way."""
        self._steps = self._pass()
        write_meta(self._db, "pass", True)

    def judge_now(self, pages: Sequence[Stored], name: str) -> None:
        """Let new labels of a topic take effect on their own pages at once, and begin a pass."""
        topic = self._topics[name]
        self._fit(self._sampler.draw([topic]))
        self._judge_again(pages, [topic])
        self.begin_pass()

    def _doubt(self, name: str) -> None:
        """From now on, the topic's stored verdicts are of more than one judge."""
        judged = read_meta(self._db, "judged", {})
        if judged.get(name):
            write_meta(self._db, "judged", judged | {name: None})

    def step(self) -> bool:
        """Take the pass one slice further. Return False if it had none left."""
        if self._steps is not None and next(self._steps, False) is None:
            return True
        self._steps = None
        write_meta(self._db, "pass", False)
        return False

    def _draw(self) -> list[Sample]:
        self._since_fit, self._pages = 0, last_page_id(self._db)
        return self._sampler.draw(list(self._topics.values()))

    def _fit(self, samples: Sequence[Sample]) -> None:
        judged = read_meta(self._db, "judged", {})
        for sample in samples:
            name = sample.topic.name
            if self._fingerprints.get(name) == sample.fingerprint:
                continue
            fitted = self._sampler.fit(sample)
            self.judges[name], self._fingerprints[name] = fitted.judge, sample.fingerprint
            self._learner.topics[name].model.adopt(self._sampler.lexicon(sample.topic, fitted))
            if judged.get(name) != sample.fingerprint:
                self._doubt(name)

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
        samples, judged = self._draw(), read_meta(self._db, "judged", {})
        self._since_pass, self._pages_at_pass = 0, self._pages
        stale = [it for it in samples if judged.get(it.topic.name) != it.fingerprint]
        self._fit([it for it in samples if it in stale or it.topic.name in self.judges])
        if not stale and judged.keys() == editions.keys():
            return
        unsure = Counter(dict.fromkeys((sample.topic.name for sample in stale), 0))
        for pages in self._slices(_JUDGED_AT_ONCE):
            judgements = self._judge_again(pages, [sample.topic for sample in stale])
            unsure.update(name for it in judgements for name in it if it[name].is_unsure)
            yield
        write_meta(self._db, "judged", {it.topic.name: it.fingerprint for it in samples})
        write_meta(self._db, "unsure", read_meta(self._db, "unsure", {}) | unsure)

    def _slices(self, size: int) -> Iterator[list[Stored]]:
        """Pages that come meanwhile are read and judged as they come."""
        after, last = 0, last_page_id(self._db)
        while after < last and (pages := pages_after(self._db, after, size)):
            yield pages
            after = pages[-1].id

    def _judge_again(self, pages: Sequence[Stored], topics: Sequence[Topic]) -> list[Verdicts]:
        """Store what these topics now say of the pages. Return that, for those that may be kept."""
        found = self._own_verdicts(pages, topics)
        articles = parts.later_parts(self._db, pages)
        for page in pages:
            fresh = found.get(page.id, {})
            if later := articles.get(page.id):
                others = self._own_verdicts(later, topics).values()
                fresh = parts.best_verdicts(fresh, others)
            known: Mapping[str, Verdict] = page.verdicts | fresh
            verdicts = {name: known[name] for name in self._topics if name in known}
            if verdicts != page.verdicts:
                self._apply(page, verdicts)
        self._learner.correct(pages, found)
        return [found[page.id] for page in pages if page.id in found and page.dropped is None]

    def _own_verdicts(
        self, pages: Sequence[Stored], topics: Sequence[Topic]
    ) -> dict[int, Verdicts]:
        readings = load_readings(self._db, (page.id for page in pages)) if topics else {}
        read = [page for page in pages if page.id in readings and readings[page.id].is_for(topics)]
        verdicts = self._verdicts([(page.url, readings[page.id]) for page in read], topics)
        return {page.id: it for page, it in zip(read, verdicts, strict=True)}
