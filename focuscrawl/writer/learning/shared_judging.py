"""Judging in a sharded crawl, which has one classifier for each topic.

A classifier follows from its sample alone, and the sample is drawn from all shards. So it does not
matter who fits it.

1. The top writer fits as the crawl grows, publishes the result in the catalogue, and calls for the
   passes. A shard takes up what is published whenever it next looks.
2. At a start, a label, an edit and the end of a run, a shard draws the sample itself. It takes the
   published classifier if that has the same fingerprint, and otherwise fits and publishes it. So a
   stopped folder needs no top writer.
3. Each writer commits two counts: of its changed pages, and of its *revisions*, which are changes
   that call for a pass everywhere.
"""

import io
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.relevance.pages.lexicon import Lexicon
from focuscrawl.storage.catalogue import CatalogueBusyError, ClassifierSnapshot
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.pages import StoredPage, last_page_id
from focuscrawl.storage.peers import Peers
from focuscrawl.storage.shards import TOP
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.learning.judging import Judging, Verdicts
from focuscrawl.writer.learning.learner import Learner
from focuscrawl.writer.learning.sampling import Sampler, TrainingSample


class SharedJudging(Judging):
    """The judging of a shard, or of the top, which has no pages of its own."""

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        sampler: Sampler,
        learner: Learner,
        apply: Callable[[StoredPage, Verdicts], None],
        peers: Peers,
    ) -> None:
        self._peers, self._catalogue = peers, peers.catalogue
        self._is_top = peers.number == TOP
        self._changes, self._revisions = self._committed = tuple(read_meta(db, "changes", (0, 0)))
        self._others = self._count_others()
        self._drawn_at = dict.fromkeys((it.name for it in sampler.topics), time.time())
        self._pass_at = time.time()
        super().__init__(db, archive, sampler, learner, apply)

    def _page_count(self) -> int:
        return self._peers.crawl.total(last_page_id)

    def _count_others(self) -> tuple[int, int]:
        counts = [read_meta(db, "changes", (0, 0)) for db in self._peers.others.values()]
        return sum(it[0] for it in counts), sum(it[1] for it in counts)

    def note_change(self) -> None:
        super().note_change()
        self._changes += 1

    def note_revision(self) -> None:
        self._revisions += 1

    def keep_up(self) -> None:
        if (counts := (self._changes, self._revisions)) != self._committed:
            write_meta(self._db, "changes", counts)
            self._committed = counts
        if self._is_top:
            super().keep_up()

    def follow(self) -> bool:
        """Catch up with the other writers. Return whether any of them has made a revision."""
        before, self._others = self._others, self._count_others()
        changes, revisions = (
            abs(now - then) for now, then in zip(self._others, before, strict=True)
        )
        self._since_fit += changes
        self._since_pass += changes + revisions
        if revisions:
            self._sampler.recall_labels()
        if self._is_top and revisions:
            self._steps = self._pass()
        elif not self._is_top and not self.is_busy:
            self._take_up_snapshots()
        return bool(revisions)

    def _take_up_snapshots(self) -> None:
        editions = {name: topic.edition for name, topic in self._topics.items()}
        snapshots = [
            it for it in self._catalogue.snapshots() if editions.get(it.topic) == it.edition
        ]
        for name, _, fingerprint, drawn_at, _ in snapshots:
            if drawn_at > self._drawn_at[name] and fingerprint != self._fingerprints.get(name):
                if (model := self._published(name, fingerprint)) is None:
                    return  # it has just been replaced
                self._adopt(name, fingerprint, *model)
                self._drawn_at[name] = drawn_at
        if any(it.pass_at > self._pass_at for it in snapshots):
            self._pass_at = max(it.pass_at for it in snapshots)
            self.fit_missing()
            self._steps = self._judge_all(dict(self._fingerprints))
            write_meta(self._db, "pass", True)

    def _published(self, name: str, fingerprint: str) -> tuple[Classifier, Lexicon] | None:
        if (arrays := self._catalogue.arrays(name, fingerprint)) is None:
            return None
        lexicon = Lexicon.unpack(dict(np.load(io.BytesIO(arrays[1]), allow_pickle=False)))
        return Classifier.from_bytes(arrays[0]), lexicon

    def _fitted(self, sample: TrainingSample) -> tuple[Classifier, Lexicon]:
        name, fingerprint = sample.topic.name, sample.fingerprint
        self._drawn_at[name] = sample.drawn_at
        if model := self._published(name, fingerprint):
            return model
        classifier, lexicon = super()._fitted(sample)
        np.savez(file := io.BytesIO(), allow_pickle=False, **lexicon.pack())
        snapshot = ClassifierSnapshot(name, sample.topic.edition, fingerprint, sample.drawn_at, 0.0)
        with suppress(CatalogueBusyError):  # the others get the next one
            self._catalogue.publish(snapshot, classifier.to_bytes(), file.getvalue())
        if not self._is_top:  # it fits too seldom to keep them
            self._sampler.forget_readings()
        return classifier, lexicon

    def _fit_for_pass(self) -> dict[str, str]:
        self._pass_at = began = time.time()
        fingerprints = super()._fit_for_pass()
        if self._is_top:
            with suppress(CatalogueBusyError):  # the pass at the end is still to come
                self._catalogue.call_for_pass(began)
        return fingerprints

    def judge_now(self, pages: Sequence[StoredPage], name: str) -> None:
        write_meta(self._db, "labelled_at", time.time())
        super().judge_now(pages, name)

    def step(self) -> bool:
        if not (has_more := super().step()):
            write_meta(self._db, "passed_at", self._pass_at)
        return has_more

    def finish(self) -> bool:
        self.follow()
        return super().finish()
