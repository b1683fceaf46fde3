"""Keeps each topic's link model: loads it, tells it of labels, and saves it."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from focuscrawl.core.topic import Topic, Verdict
from focuscrawl.errors import CrawlError
from focuscrawl.relevance.links.evidence import Evidence
from focuscrawl.relevance.links.model import LinkModel
from focuscrawl.relevance.links.topic import TopicLinks
from focuscrawl.relevance.pages.features import Floats
from focuscrawl.relevance.pages.lexicon import reward_of
from focuscrawl.relevance.reading import slots_of
from focuscrawl.storage.bulletins import Kind
from focuscrawl.storage.database import format_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.migrations import model_of_format_1
from focuscrawl.storage.models import SavedModel, load_models, load_spent_evidence, save_model
from focuscrawl.storage.pages import StoredPage, last_page_id, pages_after
from focuscrawl.storage.peers import peers_of
from focuscrawl.writer.learning.sharing import LABEL_WEIGHT, LinkSharing

logger = logging.getLogger(__name__)

_MOST_UNSAVED = 2000  # pages


class Learner:
    """Holds the link models of a crawl's topics."""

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
        self._sharing = LinkSharing(db, peers) if is_used and (peers := peers_of(db)) else None
        self._heard = self._heard_at_save = 0  # of so many pages of other shards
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
            model = _imported(Folder(start), topic, len(topics) == 1) if start else LinkModel()
            self.topics[topic.name] = TopicLinks(topic, place, model)
        if self.renewed:
            self.save()

    def _catch_up(self, links: TopicLinks, saved_at: int) -> None:
        """Learn again from the pages that came after the last save, if the crawl was killed."""
        name = links.topic.name
        later = pages_after(self._db, saved_at, _MOST_UNSAVED) if self._is_used else []
        if pages := [page for page in later if name in page.verdicts]:
            rewards = reward_of(np.array([page.verdicts[name].score for page in pages]))
            evidence = links.evidence_in([load_spent_evidence(self._db, it.id) for it in pages])
            links.model.learn(slots_of([page.url for page in pages]), rewards, evidence)

    def learn(
        self, links: TopicLinks, urls: Sequence[int], rewards: Floats, evidence: Evidence
    ) -> None:
        links.model.learn(urls, rewards, evidence)
        if self._sharing:
            self._sharing.post(Kind.FETCHED, links, urls, rewards, evidence)

    def follow(self) -> int:
        """Learn from other shards' new pages, and return their number."""
        pages = self._sharing.read(self.topics) if self._sharing else 0
        self._heard += pages
        return pages

    def correct(
        self, pages: Sequence[StoredPage], verdicts: Mapping[int, Mapping[str, Verdict]]
    ) -> None:
        """Note the pages' new verdicts, and retrain on a page whose label has changed.

        Retraining on all pages that are judged again gave no better harvest.
        """
        for name, links in self.topics.items() if self._is_used else ():
            judged = [
                (it, verdicts[it.id][name]) for it in pages if name in verdicts.get(it.id, ())
            ]
            urls = np.array(slots_of([page.url for page, _ in judged]), np.intp)
            rewards = reward_of(np.array([verdict.score for _, verdict in judged]))
            changes = dict(links.model.update_rewards(urls, rewards))
            if self._sharing:
                self._sharing.post(Kind.REJUDGED, links, urls[[*changes]], rewards[[*changes]])
            for at, change in changes.items():
                page, verdict = judged[at]
                was = page.verdicts.get(name)
                if verdict.is_label or (was and was.is_label):
                    evidence = links.evidence_in([load_spent_evidence(self._db, page.id)])
                    links.model.correct(int(urls[at]), change, evidence, LABEL_WEIGHT)
                    if self._sharing:
                        example = (urls[[at]], np.array([change]), evidence)
                        self._sharing.post(Kind.LABELLED, links, *example)

    def save_if_due(self, page_id: int) -> None:
        """Save often while there is much to learn, and seldom once the models are large."""
        unsaved = max(page_id - self._saved_at, 0) + self._heard - self._heard_at_save
        if unsaved >= min(max((self._saved_at + self._heard_at_save) // 4, 25), _MOST_UNSAVED):
            self.save()

    def save(self) -> None:
        self._saved_at, self._heard_at_save = last_page_id(self._db), self._heard
        if self._sharing:
            self._sharing.save()
        for name, (topic, place, model) in self.topics.items():
            saved = SavedModel(place, topic.edition, self._saved_at, model.to_bytes())
            save_model(self._db, name, saved)


def _imported(folder: Folder, topic: Topic, alone: bool) -> LinkModel:
    with folder.reading() as db:
        models, is_old = load_models(db), format_of(db) == 1
    saved = models.get(topic.name)
    if saved is None and alone and len(models) == 1:
        (saved,) = models.values()
    if saved is not None:
        model = _unpacked(model_of_format_1(saved.arrays) if is_old else saved.arrays, str(folder))
        model.is_imported = True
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
