"""Gives labels to a crawl, running or not, and says what came of them."""

import sqlite3
from collections.abc import Mapping

from focuscrawl.cli.control import deliver
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder, read_meta
from focuscrawl.store.status import saved_options, status_of
from focuscrawl.waiting import wait_until

_PATIENCE = 10.0  # seconds, for a running crawl to judge its pages again
_TITLES_SHOWN = 3


def chosen_topic(db: sqlite3.Connection, name: str | None) -> str:
    names = [topic.name for topic in saved_options(db).topics]
    if not names:
        raise CrawlError("the crawl has no topic")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        wrong = f"no topic is named {name!r}" if name else "name the topic with --topic"
        hint = suggestion(name or "", names) or f"; the crawl has {', '.join(names)}"
        raise CrawlError(wrong + hint)
    return name


def apply_labels(folder: Folder, topic: str, answers: Mapping[str, bool | None]) -> list[str]:
    """Give the labels, wait until they have had their effect, and return that in words."""
    with folder.reading() as db:
        before = _kept_by(db, topic)
    if not folder.is_running():
        _label_at_rest(folder, topic, answers)
    elif answers:
        deliver(folder, "labels", {"topic": topic, "answers": dict(answers)})
        if not wait_until(lambda: _has_judged(folder), _PATIENCE):
            return ["The crawl is judging its pages again."]
    with folder.reading() as db:
        after = _kept_by(db, topic)
        lines = [f"Pages kept by {topic!r}: {len(after):,}, from {len(before):,}."]
        for what, ids in ("Now kept", after - before), ("Now dropped", before - after):
            if ids:
                lines.append(f"  {what}: {_titles(db, sorted(ids))}")
    return lines


def finish_judging(folder: Folder) -> None:
    """Do what an earlier release, or a run that was killed, has left undone."""
    with folder.reading() as db:
        is_due = status_of(db, running=False).judging_left
    if is_due and not folder.is_running():
        _label_at_rest(folder, "", {})


def printable(text: str) -> str:
    """A page's words must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _has_judged(folder: Folder) -> bool:
    with folder.reading() as db:
        return read_meta(db, "pass") is False


def _label_at_rest(folder: Folder, topic: str, answers: Mapping[str, bool | None]) -> None:
    from focuscrawl.ledger.ledger import Ledger

    ledger = Ledger(folder, {}, {}, needs_seed=False)
    try:
        with folder.explained():
            if answers:
                with ledger.transaction():
                    ledger.label(topic, answers)
            ledger.finish_judging()
            with ledger.transaction():
                ledger.collection.learner.save()
    finally:
        ledger.close()


def _kept_by(db: sqlite3.Connection, topic: str) -> set[int]:
    query = """SELECT pages.id FROM pages, json_each(verdicts) AS verdict
        WHERE kept AND original IS NULL AND verdict.key = ? AND json_extract(value, '$[3]') IS NULL
            AND json_extract(value, '$[0]') >= json_extract(value, '$[1]')"""
    return {page_id for (page_id,) in db.execute(query, (topic,))}


def _titles(db: sqlite3.Connection, ids: list[int]) -> str:
    query = "SELECT iif(title = '', url, title) FROM pages WHERE id = ?"
    titles = [db.execute(query, (it,)).fetchone()[0][:60] for it in ids[:_TITLES_SHOWN]]
    more = len(ids) - len(titles)
    return printable("; ".join(titles)) + f"; and {more:,} more" * (more > 0)
