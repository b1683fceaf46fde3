"""A topic's example URLs. A topic that has no keywords of its own takes them from its examples."""

import logging
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage.labels import example_text, save_example_text
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.texts import old_outline, text_of
from focuscrawl.storage.trail import final_url
from focuscrawl.storage.view import Tables, first

logger = logging.getLogger(__name__)


def example_labels(tables: Tables, topic: Topic) -> dict[bytes, bool]:
    """Return the labels that the examples amount to, by the keys of the URLs that they lead to."""
    labels = dict.fromkeys(topic.counter_examples, False) | dict.fromkeys(topic.examples, True)
    return {url_key(final_url(tables, url)): yes for url, yes in labels.items()}


class Examples:
    """Follows the examples as they are fetched. `note_` returns True if keywords have changed."""

    def __init__(self, tables: Tables, topics: Sequence[Topic]) -> None:
        self._tables = tables
        self._topics = topics
        self._find_users()
        self._arrived = self._count_arrived()

    def _find_users(self) -> None:
        self._users: dict[bytes, list[Topic]] = {}
        for topic in self._topics:
            for key in example_labels(self._tables, topic):
                self._users.setdefault(key, []).append(topic)

    def _count_arrived(self) -> int:
        return sum(bool(self._text(key)) for key in self._users if self._is_awaited(key))

    def note_other_shards(self) -> bool:
        self._find_users()
        return self._count_arrived() != self._arrived

    def with_keywords(self) -> tuple[Topic, ...]:
        return tuple(self._drafted(topic) if is_bare(topic) else topic for topic in self._topics)

    def note_page(self, db: sqlite3.Connection, page: Page) -> bool:
        key = url_key(page.url)
        if awaited := self._is_awaited(key):
            save_example_text(db, key, f"{page.title}\n{page.text}")
        return awaited

    def note_redirect(self, url: str, target: str) -> bool:
        if url_key(url) not in self._users:
            return False
        key = url_key(target)
        self._users[key] = [*self._users.get(key, ()), *self._users[url_key(url)]]
        return self._is_awaited(key) and first(self._tables, find_page, key) is not None

    def note_failure(self, url: str, reason: Reason) -> None:
        for topic in self._users.get(url_key(url), ()):
            lost = "; with no other example, the topic has no keywords and keeps nothing"
            alone = is_bare(topic) and not self._texts(topic.example_texts, topic.examples)
            facts = (url, topic.name, reason, lost if alone else "")
            logger.warning("The example %s of the topic %r gave no page (%s)%s", *facts)

    def _is_awaited(self, key: bytes) -> bool:
        return any(map(is_bare, self._users.get(key, ())))

    def _drafted(self, topic: Topic) -> Topic:
        from focuscrawl.relevance.suggest import suggest_keywords  # its dictionaries load slowly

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
        fetched = (self._text(url_key(final_url(self._tables, url))) for url in urls)
        return [*from_files, *filter(None, fetched)]

    def _text(self, key: bytes) -> str:
        return first(self._tables, _text_at, key) or ""


def _text_at(db: sqlite3.Connection, key: bytes) -> str | None:
    if saved := example_text(db, key):
        return saved
    # It may have been fetched before it became an example.
    stored = find_page(db, key)
    if stored is None:
        return None
    text = text_of(db, stored.id)
    if text is None and (old := old_outline(db, stored.id)):
        text = old[0]
    return f"{stored.title}\n{text or ''}"


def is_bare(topic: Topic) -> bool:
    return not topic.keywords and not topic.require
