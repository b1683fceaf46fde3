"""Keeps each topic's model: trains it on the pages as they are committed, and saves it."""

import logging
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from focuscrawl.errors import CrawlError
from focuscrawl.learn.evidence import EVIDENCE, Evidence
from focuscrawl.learn.labelled import Labelled
from focuscrawl.learn.link_model import worth_of
from focuscrawl.learn.topic_model import TopicModel, labelled_opinion, verdict_of
from focuscrawl.ledger.examples import example_labels
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store import lessons
from focuscrawl.store.folder import Folder
from focuscrawl.store.lessons import Lesson, SavedModel, Studied
from focuscrawl.store.pages import Stored, find_page, last_page_id, page_by_id
from focuscrawl.topics.model import Topic, Verdict
from focuscrawl.topics.relevance import Match, Outline

if TYPE_CHECKING:
    from focuscrawl.topics.reading import Reader

logger = logging.getLogger(__name__)


@dataclass
class Pupil:
    """One topic, with all that is known about it."""

    topic: Topic
    place: int  # of its record in a URL's evidence
    model: TopicModel
    labels: dict[bytes, bool] = field(default_factory=dict)  # by URL key
    examples: list[tuple[Outline, bool]] = field(default_factory=list)  # from files

    def study(
        self, key: bytes, outline: Outline, match: Match, earlier: Lesson | None = None
    ) -> tuple[Verdict, Lesson, float]:
        """Judge a page and learn from it. Return also its worth to the link model."""
        taught = self.taught_by(earlier)
        label = self.labels.get(key)
        opinion = labelled_opinion(self.model.pages.opinion(outline, match, taught), label)
        self.model.pages.learn(outline, opinion, taught)
        self.model.age()
        verdict = verdict_of(self.topic, match, opinion, label)
        return verdict, Lesson(match, opinion.lesson), worth_of(opinion.strength)

    def taught_by(self, lesson: Lesson | None) -> float | None:
        """A lesson from before the topic was edited is no part of this model."""
        return lesson.taught if lesson and lesson.match.edition == self.topic.edition else None

    def is_new_to(self, studied: Studied) -> bool:
        return self.taught_by(studied.lessons.get(self.topic.name)) is None

    def leaning(self, studied: Studied, labelled: Labelled) -> float:
        """Return -1..1: how much a page is like those labelled no, or those labelled yes."""
        words, novelty = np.asarray(studied.outline.word_slots, np.intp), self.model.pages.novelty
        weights = np.asarray(studied.outline.weights) * novelty(words)
        return labelled.pull(words, weights, novelty(labelled.slots)) if len(labelled) else 0.0

    def evidence_in(self, records: bytes) -> Evidence:
        """Return this topic's one record, of those that a URL has."""
        size = EVIDENCE.itemsize
        own = records[self.place * size : (self.place + 1) * size]
        return np.frombuffer(own.ljust(size, b"\0"), EVIDENCE)


class Learner:
    def __init__(
        self, db: sqlite3.Connection, topics: Sequence[Topic], segmenter: str, start: str | None
    ) -> None:
        """Load the topics' models. A new one is copied from the crawl in `start`, if given."""
        self._db = db
        self._topics = topics
        self._segmenter = segmenter
        self.pupils: dict[str, Pupil] = {}
        self.renewed: list[str] = []  # the topics that are new or edited
        self._saved_at = last_page_id(db)
        saved = lessons.load_models(db)
        places = {name: model.place for name, model in saved.items()}
        for topic in topics:
            place = places.setdefault(topic.name, len(places))
            self.pupils[topic.name] = self._pupil(topic, place, saved.get(topic.name), start)
        if self.renewed:
            self.save()

    @cached_property
    def reader(self) -> "Reader":
        """For the few pages that are read here, and not by an analyser."""
        from focuscrawl.topics.reading import Reader

        return Reader(self._topics, self._segmenter)

    def _pupil(
        self, topic: Topic, place: int, saved: SavedModel | None, start: str | None
    ) -> Pupil:
        pupil = Pupil(topic, place, TopicModel())
        pupil.labels = example_labels(self._db, topic) | lessons.load_labels(self._db, topic.name)
        texts = [(text, True) for text in topic.example_texts]
        texts += [(text, False) for text in topic.counter_example_texts]
        pupil.examples = [(self._outline_of(text), yes) for text, yes in texts]
        if saved is not None and saved.edition == topic.edition:
            pupil.model = _unpacked(saved, "the crawl's database")
            self._catch_up(pupil)
        else:
            self.renewed.append(topic.name)
            if saved is not None:  # an edit may have been undone before its review was over
                lessons.forget_lessons(self._db, topic.name, topic.edition)
            if start is not None:
                pupil.model = _borrowed(Folder(start), topic, alone=len(self._topics) == 1)
            for outline, yes in pupil.examples:
                opinion = pupil.model.pages.opinion(outline, Match(topic.edition))
                pupil.model.pages.learn(outline, labelled_opinion(opinion, yes))
        self.recall_labels(pupil)
        return pupil

    def _outline_of(self, text: str) -> Outline:
        return self.reader.read(Page("", "", text, None, None, "utf-8", ()), links=False).outline

    def _catch_up(self, pupil: Pupil) -> None:
        """Repeat the lessons that came after the last save, if the crawl was killed."""
        pages, links = pupil.model.pages, pupil.model.links
        for page_id, taught in lessons.load_unsaved(self._db, pupil.topic.name):
            studied = lessons.load_outline(self._db, page_by_id(self._db, page_id))
            assert studied is not None
            outline, lesson = studied.outline, studied.lessons[pupil.topic.name]
            opinion = pages.opinion(outline, lesson.match, taught)
            pages.learn(outline, opinion._replace(lesson=lesson.taught), taught)
            if taught is None:
                worth = worth_of(opinion.strength)
                links.note_fetched(outline.url, worth)
                links.learn(np.array([worth]), pupil.evidence_in(studied.evidence))

    def record(self, page_id: int, studied: Studied, earlier: dict[str, Lesson]) -> None:
        """Store what a page has taught. A kill then loses none of it, though a save is not due."""
        lessons.save_outline(self._db, page_id, studied)
        for name, pupil in self.pupils.items():
            if studied.lessons.get(name) is not earlier.get(name):
                lessons.note_unsaved(self._db, name, page_id, pupil.taught_by(earlier.get(name)))

    def recall_labels(self, pupil: Pupil) -> None:
        """Show the model the labelled pages that have been fetched."""
        pages = filter(None, (find_page(self._db, key) for key in pupil.labels))
        pupil.model.pages.labelled = Labelled(pupil.examples + self.labelled_among(pages, pupil))

    def labelled_among(self, pages: Iterable[Stored], pupil: Pupil) -> list[tuple[Outline, bool]]:
        known = []
        for page in pages:
            yes = pupil.labels.get(url_key(page.url))
            if yes is not None and (studied := lessons.load_outline(self._db, page)):
                known.append((studied.outline, yes))
        return known

    def save_if_due(self, page_id: int) -> bool:
        """Save often while there is much to learn, and seldom once the models are large."""
        due = page_id - self._saved_at >= min(max(self._saved_at // 4, 25), 2000)
        if due:
            self.save()
        return due

    def save(self) -> None:
        self._saved_at = last_page_id(self._db)
        for name, pupil in self.pupils.items():
            facts = (pupil.place, pupil.topic.edition, self._saved_at)
            lessons.save_model(self._db, name, SavedModel(*facts, pupil.model.to_bytes()))


def _borrowed(folder: Folder, topic: Topic, alone: bool) -> TopicModel:
    with folder.reading() as db:
        models = lessons.load_models(db)
    saved = models.get(topic.name)
    if saved is None and alone and len(models) == 1:
        (saved,) = models.values()
    if saved is not None:
        return _unpacked(saved, str(folder))
    has = f"it has {', '.join(models)}" if models else "it has no topic"
    problem = f"--model {folder}: no model for the topic {topic.name!r}; {has}"
    if alone or not models:
        raise CrawlError(problem)
    logger.warning("%s", problem)
    return TopicModel()


def _unpacked(saved: SavedModel, where: str) -> TopicModel:
    try:
        return TopicModel.from_bytes(saved.arrays)
    except ValueError as error:
        raise CrawlError(f"{where}: {error}") from None
