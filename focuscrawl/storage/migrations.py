"""Brings a folder of an earlier format up to date. Its writer does so once, in one transaction.

Readers leave a folder as it is, so each keeps to the tables that all formats share, or converts
what it reads with the functions here.
"""

import io
import json
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.relevance.links import evidence
from focuscrawl.relevance.pages.lexicon import Lexicon, Tallies
from focuscrawl.relevance.reading import Match
from focuscrawl.relevance.text.background import RAREST, load_idf
from focuscrawl.storage.database import FORMAT, format_of
from focuscrawl.storage.fetched import json_with_reasons
from focuscrawl.storage.texts import zstd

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
    """Run every step from the folder's format on. Each step returns its SQL."""
    steps = (_to_format_2, _to_format_3)
    script = "".join(step(db) for step in steps[format_of(db) - 1 :])
    db.executescript(f"BEGIN; {script} PRAGMA user_version = {FORMAT}; COMMIT;")


def _sql(*names: str) -> str:
    package = files("focuscrawl.storage")
    return "\n".join(package.joinpath(f"{name}.sql").read_text("utf-8") for name in names)


def _to_format_2(db: sqlite3.Connection) -> str:
    """The pages are read and judged again by the writer's next judging."""
    db.create_function("evidence_2", 1, evidence_of_format_1)
    db.create_function("model_2", 1, model_of_format_1)
    db.create_function("text_2", 3, _text_of_outline)
    return f"""
        ALTER TABLE outlines RENAME TO outlines_1;
        {_sql("judging")}
        INSERT INTO old_outlines
            SELECT page, text_2(words, weights, lessons), links FROM outlines_1;
        INSERT INTO spent_evidence
            SELECT page, evidence_2(evidence) FROM outlines_1 WHERE length(evidence);
        UPDATE evidence SET records = evidence_2(records);
        UPDATE models SET arrays = model_2(arrays);
        DELETE FROM meta WHERE name IN ('review', 'new_labels', 'thresholds');
        DROP TABLE outlines_1;
        DROP TABLE unsaved;
        """


def _to_format_3(db: sqlite3.Connection) -> str:
    """Reasons become codes. They were English sentences, which `Reason.load` reads too."""
    db.create_function("reason_3", 1, lambda text: Reason.load(text).stored)
    db.create_function("verdicts_3", 1, partial(_by_topic, Verdict.from_json))
    db.create_function("matches_3", 1, partial(_by_topic, Match.from_json))
    return f"""
        {_sql("peers", "outbox", "repeats", "own_scores", "outages")}
        ALTER TABLE hosts ADD COLUMN set_at REAL NOT NULL DEFAULT 0;
        ALTER TABLE urls ADD COLUMN request TEXT;
        CREATE TABLE shapes (
            name TEXT PRIMARY KEY, good INTEGER NOT NULL DEFAULT 0,
            wasted INTEGER NOT NULL DEFAULT 0, waste TEXT, suppressed INTEGER NOT NULL DEFAULT 0,
            refused INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID;
        CREATE INDEX shapes_suppressed ON shapes (refused) WHERE suppressed;
        DROP INDEX pages_surplus;
        UPDATE urls SET reason = reason_3(reason);
        CREATE INDEX urls_disallowed ON urls (queue, depth)
            WHERE state = 5 AND reason = 'disallowed[]';
        ALTER TABLE urls ADD COLUMN referrer TEXT;
        CREATE TABLE unread (page INTEGER PRIMARY KEY, reason TEXT NOT NULL);
        UPDATE origins SET problem = reason_3(problem) WHERE problem NOT NULL;
        UPDATE blocked SET reason = reason_3(reason);
        UPDATE pages SET verdicts = verdicts_3(verdicts),
            dropped = iif(dropped IS NULL, NULL, reason_3(dropped));
        UPDATE versions SET verdicts = verdicts_3(verdicts);
        UPDATE outlines SET matches = matches_3(matches);
        CREATE INDEX pages_surplus ON pages (score) WHERE dropped = 'surplus[]';
        """


def _by_topic(read: Callable[..., object], text: str) -> str:
    return json_with_reasons({topic: read(*cells) for topic, cells in json.loads(text).items()})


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
