"""Keeps each topic's link model: loads it, tells it of labels, and saves it."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from focuscrawl.errors import CrawlError
from focuscrawl.learn.evidence import Evidence, unpack
from focuscrawl.learn.link_model import LinkModel
from focuscrawl.relevance.lexicon import worth_of
from focuscrawl.store.folder import Folder, format_of
from focuscrawl.store.migrations import model_of_format_1
from focuscrawl.store.models import SavedModel, load_models, load_spent_evidence, save_model
from focuscrawl.store.pages import Stored, last_page_id, pages_after
from focuscrawl.topics.model import Topic, Verdict
from focuscrawl.topics.relevance import slots_of

logger = logging.getLogger(__name__)

LABEL_WEIGHT = 4.0  # a label moves a page's links as much as this many fetched children would
_MOST_UNSAVED = 2000  # pages


class TopicLinks(NamedTuple):
    """A topic with its link model."""

    topic: Topic
    place: int  # of the topic in a URL's evidence
    model: LinkModel

    def evidence_in(self, records: Sequence[bytes]) -> Evidence:
        return unpack(records, self.place + 1)[:, self.place]


class Learner:
    def __init__(
        self, db: sqlite3.Connection, topics: Sequence[Topic], start: str | None, is_used: bool
    ) -> None:
        """A new model is copied from the crawl in `start`, if given.

        Under a strategy that has no use for the models they are kept, and given only the words.
        """
        self._db = db
        self._is_used = is_used
        self.topics: dict[str, TopicLinks] = {}
        self.renewed: list[str] = []  # the topics that are new or edited
        self._saved_at = last_page_id(db)
        saved = load_models(db)
        places = {name: model.place for name, model in saved.items()}
        for topic in topics:
            place, own = places.setdefault(topic.name, len(places)), saved.get(topic.name)
            if own is not None and own.edition == topic.edition:
                model = _unpacked(own.arrays, "the crawl's database")
                self.topics[topic.name] = TopicLinks(topic, place, model)
                self._catch_up(self.topics[topic.name], own.pages)
                continue
            self.renewed.append(topic.name)
            model = _borrowed(Folder(start), topic, len(topics) == 1) if start else LinkModel()
            self.topics[topic.name] = TopicLinks(topic, place, model)
        if self.renewed:
            self.save()

    def _catch_up(self, links: TopicLinks, saved_at: int) -> None:
        """Repeat the lessons that came after the last save, if the crawl was killed."""
        name = links.topic.name
        later = pages_after(self._db, saved_at, _MOST_UNSAVED) if self._is_used else []
        if pages := [page for page in later if name in page.verdicts]:
            worths = worth_of(np.array([page.verdicts[name].score for page in pages]))
            evidence = links.evidence_in([load_spent_evidence(self._db, it.id) for it in pages])
            links.model.learn(slots_of([page.url for page in pages]), worths, evidence)

    def correct(
        self, pages: Sequence[Stored], verdicts: Mapping[int, Mapping[str, Verdict]]
    ) -> None:
        """Note the pages' new verdicts, and replace what a page taught if its label has changed.

        Replacing the lessons of all pages that are judged again gave no better harvest.
        """
        for name, links in self.topics.items() if self._is_used else ():
            judged = [
                (it, verdicts[it.id][name]) for it in pages if name in verdicts.get(it.id, ())
            ]
            urls = np.array(slots_of([page.url for page, _ in judged]), np.intp)
            worths = worth_of(np.array([verdict.score for _, verdict in judged]))
            for at, change in links.model.revalue(urls, worths):
                page, verdict = judged[at]
                was = page.verdicts.get(name)
                if verdict.is_label or (was and was.is_label):
                    evidence = links.evidence_in([load_spent_evidence(self._db, page.id)])
                    links.model.correct(int(urls[at]), change, evidence, LABEL_WEIGHT)

    def save_if_due(self, page_id: int) -> None:
        """Save often while there is much to learn, and seldom once the models are large."""
        if page_id - self._saved_at >= min(max(self._saved_at // 4, 25), _MOST_UNSAVED):
            self.save()

    def save(self) -> None:
        self._saved_at = last_page_id(self._db)
        for name, (topic, place, model) in self.topics.items():
            saved = SavedModel(place, topic.edition, self._saved_at, model.to_bytes())
            save_model(self._db, name, saved)


def _borrowed(folder: Folder, topic: Topic, alone: bool) -> LinkModel:
    with folder.reading() as db:
        models, is_old = load_models(db), format_of(db) == 1
    saved = models.get(topic.name)
    if saved is None and alone and len(models) == 1:
        (saved,) = models.values()
    if saved is not None:
        model = _unpacked(model_of_format_1(saved.arrays) if is_old else saved.arrays, str(folder))
        model.is_borrowed = True
        return model
    has = f"it has {', '.join(models)}" if models else "it has no topic"
    problem = f"--model {folder}: no model for the topic {topic.name!r}; {has}"
    if alone or not models:
        raise CrawlError(problem)
    logger.warning("%s", problem)
    return LinkModel()


def _unpacked(arrays: bytes, where: str) -> LinkModel:
    try:
        return LinkModel.from_bytes(arrays)
    except ValueError as error:
        raise CrawlError(f"{where}: {error}") from None
