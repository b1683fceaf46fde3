"""The tables that a crawl learns from: page outlines, labels and saved models."""

import json
import sqlite3
from array import array
from typing import NamedTuple

import numpy as np

from focuscrawl.pages.urls import host_of
from focuscrawl.store.pages import Stored
from focuscrawl.topics.relevance import Match, Outline, slot, slots_of


class Lesson(NamedTuple):
    match: Match
    taught: float  # 0..1: how far the page counted as an example of the topic


class Studied(NamedTuple):
    outline: Outline
    lessons: dict[str, Lesson]  # by topic name
    evidence: bytes


class SavedModel(NamedTuple):
    place: int  # of the topic's record in a URL's evidence
    edition: int
    pages: int
    arrays: bytes


def save_outline(db: sqlite3.Connection, page_id: int, studied: Studied) -> None:
    outline = studied.outline
    db.execute(
        "INSERT OR REPLACE INTO outlines VALUES (?, ?, ?, ?, ?, ?)",
        (
            page_id,
            json.dumps(studied.lessons, ensure_ascii=False),
            "\n".join(outline.words),
            np.asarray(outline.weights, "<f4").tobytes(),
            np.asarray(outline.links, "<u4").tobytes(),
            studied.evidence,
        ),
    )


def load_outline(db: sqlite3.Connection, page: Stored) -> Studied | None:
    query = "SELECT lessons, words, weights, links, evidence FROM outlines WHERE page = ?"
    row = db.execute(query, (page.id,)).fetchone()
    if row is None:
        return None
    lessons, lines, weights, links, evidence = row
    words = tuple(lines.split("\n")) if lines else ()
    outline = Outline(
        url=slot(page.url),
        language=page.language or "",
        words=words,
        word_slots=slots_of(words),
        weights=array("f", np.frombuffer(weights, "<f4").tolist()),
        links=array("I", np.frombuffer(links, "<u4").tolist()),
        host=slot(host_of(page.url)),
    )
    taught = {
        name: Lesson(Match(edition, score, tuple(keywords), *rest), value)
        for name, ((edition, score, keywords, *rest), value) in json.loads(lessons).items()
    }
    return Studied(outline, taught, evidence)


def forget_lessons(db: sqlite3.Connection, topic: str, edition: int) -> None:
    """Strike what the pages taught to an earlier model of this edition of the topic."""
    db.execute(
        """UPDATE outlines SET lessons = json_patch(lessons, json_object(?1, NULL))
           WHERE EXISTS (SELECT 1 FROM json_each(outlines.lessons)
                         WHERE key = ?1 AND json_extract(value, '$[0][0]') = ?2)""",
        (topic, edition),
    )


def save_label(db: sqlite3.Connection, key: bytes, topic: str, yes: bool) -> None:
    db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", (key, topic, yes))


def load_labels(db: sqlite3.Connection, topic: str) -> dict[bytes, bool]:
    """Return a topic's labels by URL key, oldest first."""
    rows = db.execute("SELECT key, yes FROM labels WHERE topic = ? ORDER BY rowid", (topic,))
    return {key: bool(yes) for key, yes in rows}


def save_model(db: sqlite3.Connection, topic: str, saved: SavedModel) -> None:
    db.execute("INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?, ?)", (topic, *saved))
    db.execute("DELETE FROM unsaved WHERE topic = ?", (topic,))


def note_unsaved(db: sqlite3.Connection, topic: str, page_id: int, taught: float | None) -> None:
    """Note that a page's lesson has changed from `taught`. The first note since a save stands."""
    db.execute("INSERT OR IGNORE INTO unsaved VALUES (?, ?, ?)", (topic, page_id, taught))


def load_unsaved(db: sqlite3.Connection, topic: str) -> list[tuple[int, float | None]]:
    query = "SELECT page, taught FROM unsaved WHERE topic = ? ORDER BY page"
    return db.execute(query, (topic,)).fetchall()


def load_models(db: sqlite3.Connection) -> dict[str, SavedModel]:
    rows = db.execute("SELECT topic, place, edition, pages, arrays FROM models")
    return {topic: SavedModel(*cells) for topic, *cells in rows}
