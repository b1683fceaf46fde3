"""Brings a folder of an earlier format up to date. Its writer does so once, in one transaction.

Readers leave a folder as it is, so each keeps to the tables that all formats share, or converts
what it reads with the functions here.
"""

import io
import json
import sqlite3
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from focuscrawl.learn import evidence
from focuscrawl.relevance.lexicon import Lexicon, Tallies
from focuscrawl.store.texts import zstd
from focuscrawl.topics.background import RAREST, load_idf

_NUMBERS_1 = """seen parent parent_keywords context nearby_words neighbours in_menu noise closeness
    guess anchor best_context tunnel meaning rarity"""
_EVIDENCE_1 = np.dtype(
    [
        *((name, "<f4") for name in _NUMBERS_1.split()),
        ("words", "<u4", 4),
        ("ending", "<u4"),
        ("parents", "<u4", 6),
        ("blocks", "<u4", 6),
        ("host", "<u4"),
        ("folder", "<u4"),
    ]
)
_FEATURES_1 = """bias parents parent_keywords sightings poor_parents tunnel guess anchor context
    best_context rare closeness anchor_lift best_word nearby_words neighbours parent_yield
    block_yield host_yield folder_yield word_yield ending_yield menu meaning"""
_TF_POWER_1 = 0.75


def migrate(db: sqlite3.Connection) -> None:
    """Format 1 to 2. The pages are read and judged again by the writer's next judging."""
    db.create_function("evidence_2", 1, evidence_of_format_1)
    db.create_function("model_2", 1, model_of_format_1)
    db.create_function("text_2", 3, _text_of_outline)
    tables = files("focuscrawl.store").joinpath("judging.sql").read_text("utf-8")
    db.executescript(
        f"""BEGIN;
        ALTER TABLE outlines RENAME TO outlines_1;
        {tables}
        INSERT INTO old_outlines
            SELECT page, text_2(words, weights, lessons), links FROM outlines_1;
        INSERT INTO spent_evidence
            SELECT page, evidence_2(evidence) FROM outlines_1 WHERE length(evidence);
        UPDATE evidence SET records = evidence_2(records);
        UPDATE models SET arrays = model_2(arrays);
        DELETE FROM meta WHERE name IN ('review', 'new_labels', 'thresholds');
        DROP TABLE outlines_1;
        DROP TABLE unsaved;
        PRAGMA user_version = 2;
        COMMIT;"""
    )


def evidence_of_format_1(records: bytes) -> bytes:
    old = np.frombuffer(records, _EVIDENCE_1)
    new = np.zeros((1, len(old)), evidence.EVIDENCE)
    for name in set(_EVIDENCE_1.names or ()).intersection(evidence.EVIDENCE.names or ()):
        new[name] = old[name]
    return evidence.pack(new)[0]


def model_of_format_1(data: bytes) -> bytes:
    """Keep the link model. Of the page model, only the words that steered it are left."""
    old = np.load(io.BytesIO(data), allow_pickle=False)
    slots, (counts, totals) = old["words_slots"], old["words"]
    words = Tallies(np.append(0, slots), np.append(0, counts), np.append(0, totals))
    same = ("weights", "doubt", "mean_worth", "fetched", "worths", "yields", "yields_slots")
    arrays: dict[str, Any] = {name: old[name] for name in same}
    pages, positives = old["sums"].tolist()
    arrays |= Lexicon(pages, positives, words).pack()
    file = io.BytesIO()
    np.savez(file, features=_FEATURES_1.split(), is_borrowed=False, **arrays)
    return file.getvalue()


def _text_of_outline(words: str, weights: bytes, lessons: str) -> bytes:
    """Spell an outline out, with the keywords once found, so that it can be read as a text."""
    idf, terms = load_idf().get, words.splitlines()
    counts = {
        term: max(round((weight / idf(term, RAREST)) ** (1 / _TF_POWER_1)), 1)
        for term, weight in zip(terms, np.frombuffer(weights, "<f4").tolist(), strict=True)
    }
    found: Sequence[str] = [word for match, _ in json.loads(lessons).values() for word in match[2]]
    lines = [*found, *(f"{term}, " * count for term, count in counts.items())]
    return zstd.compress("\n".join(lines).encode())
