"""A topic's example URLs. A topic that has no keywords of its own takes them from its examples."""

import logging
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.pages import find_page
from focuscrawl.store.texts import old_outline, text_of
from focuscrawl.store.trail import final_url
from focuscrawl.topics.model import Topic

logger = logging.getLogger(__name__)


def example_labels(db: sqlite3.Connection, topic: Topic) -> dict[bytes, bool]:
    """Return the labels that the examples amount to, by the keys of the URLs that they lead to."""
    labels = dict.fromkeys(topic.counter_examples, False) | dict.fromkeys(topic.examples, True)
    return {url_key(final_url(db, url)): yes for url, yes in labels.items()}


class Examples:
    """Each `note_` method that returns True has changed some topic's keywords."""

    def __init__(self, db: sqlite3.Connection, topics: Sequence[Topic]) -> None:
        self._db = db
        self._topics = topics
        self._users: dict[bytes, list[Topic]] = {}
        for topic in topics:
            for key in example_labels(db, topic):
                self._users.setdefault(key, []).append(topic)

    def with_keywords(self) -> tuple[Topic, ...]:
        return tuple(self._drafted(topic) if is_bare(topic) else topic for topic in self._topics)

    def note_page(self, page: Page) -> bool:
        key = url_key(page.url)
        if awaited := self._is_awaited(key):
            text = f"{page.title}\n{page.text}"
            self._db.execute("INSERT OR REPLACE INTO example_texts VALUES (?, ?)", (key, text))
        return awaited

    def note_redirect(self, url: str, target: str) -> bool:
        if url_key(url) not in self._users:
            return False
        key = url_key(target)
        self._users[key] = [*self._users.get(key, ()), *self._users[url_key(url)]]
        return self._is_awaited(key) and find_page(self._db, key) is not None

    def note_failure(self, url: str, reason: str) -> None:
        for topic in self._users.get(url_key(url), ()):
            lost = "; with no other example, the topic has no keywords and keeps nothing"
            alone = is_bare(topic) and not self._texts(topic.example_texts, topic.examples)
            facts = (url, topic.name, reason, lost if alone else "")
            logger.warning("The example %s of the topic %r gave no page (%s)%s", *facts)

    def _is_awaited(self, key: bytes) -> bool:
        return any(map(is_bare, self._users.get(key, ())))

    def _drafted(self, topic: Topic) -> Topic:
        from focuscrawl.topics.suggest import suggest_keywords

        examples = self._texts(topic.example_texts, topic.examples)
        if not examples:
            return topic
        against = self._texts(topic.counter_example_texts, topic.counter_examples)
        if keywords := suggest_keywords(examples, against):
            logger.info("The topic %r has these keywords: %s", topic.name, ", ".join(keywords))
        else:
            logger.warning("The examples of the topic %r give it no keywords", topic.name)
        return replace(topic, keywords=keywords)

    def _texts(self, from_files: Sequence[str], urls: Sequence[str]) -> list[str]:
        fetched = (self._text(url_key(final_url(self._db, url))) for url in urls)
        return [*from_files, *filter(None, fetched)]

    def _text(self, key: bytes) -> str:
        query = "SELECT text FROM example_texts WHERE key = ?"
        if row := self._db.execute(query, (key,)).fetchone():
            return str(row[0])
        # It may have been fetched before it became an example.
        stored = find_page(self._db, key)
        if stored is None:
            return ""
        text = text_of(self._db, stored.id)
        if text is None and (old := old_outline(self._db, stored.id)):
            text = old[0]
        return f"{stored.title}\n{text or ''}"


def is_bare(topic: Topic) -> bool:
    return not topic.keywords and not topic.require
