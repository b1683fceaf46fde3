"""Every change to a stored page. Each ends in `_settle`, which keeps these true:

1. A kept page is an original, or a copy of a kept original.
2. The counts in `kept` are those of the originals.
3. A page's cursor moves to the end whenever its exported row changes.
"""

import json
import sqlite3
from collections.abc import Mapping

from focuscrawl.pages.likeness import Text
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store import duplicates, texts
from focuscrawl.store.pages import (
    ALL_TOPICS,
    GONE,
    MOVED,
    Place,
    Stored,
    copies_of,
    facts_of,
    hash_of,
    kept_by,
    page_by_id,
    stamp,
)
from focuscrawl.store.records import PageRecord, is_kept
from focuscrawl.store.trail import Step, end_of, parent_page, step_to
from focuscrawl.topics.model import Verdict

_NEXT_CURSOR = "(SELECT coalesce(max(cursor), 0) + 1 FROM pages)"
_VERSIONED = """version, cursor, verdicts, fetched_at, warc_file, warc_offset, language, published,
    content_hash, title, facts, text"""


def save_page(
    db: sqlite3.Connection,
    record: PageRecord,
    place: Place | None,
    earlier: Stored | None = None,
) -> int:
    """Store a page and return its id. Only a new download of it makes a new version."""
    page, key = record.page, url_key(record.page.url)
    step = step_to(db, key) or Step(page.url, None, 0)
    parent = parent_page(db, key) if page.kind != "html" else None
    has_text = record.kept or bool(earlier and earlier.has_text)
    origin = {"parent": parent, "cut": page.cut}  # its body cannot tell these again
    content = {
        "url": page.url,
        **_verdict_columns(record.verdicts),
        "dropped": record.dropped,
        "fetched_at": stamp(record.fetched_at),
        "warc_file": place and place[0],
        "warc_offset": place and place[1],
        "language": page.language,
        "published": page.published,
        "content_hash": hash_of(page.text),
        "title": page.title,
        "facts": facts_of(page, parts=record.parts, **origin),
        "text": page.text if has_text else None,
    }
    if earlier is None:
        page_id = _insert(db, key, step, content, record)
        if not has_text:
            texts.save_dropped_text(db, page_id, page.text)
        return page_id
    _place_text(db, earlier.id, page.text, has_text)
    if not record.replayed and (content["content_hash"], page.title) != (
        earlier.content_hash,
        earlier.title,
    ):
        _keep_version(db, earlier)
    same = "SELECT 1 FROM pages WHERE id = ? AND (content_hash, title, facts, language, published)"
    shown = [content[name] for name in ("content_hash", "title", "facts", "language", "published")]
    rewritten = not db.execute(f"{same} IS (?, ?, ?, ?, ?)", (earlier.id, *shown)).fetchone()
    _update(db, earlier.id, content)
    _settle(db, earlier, record.kept, rewritten)
    return earlier.id


def _insert(
    db: sqlite3.Connection, key: bytes, step: Step, content: dict[str, object], record: PageRecord
) -> int:
    """Most pages are written just once, so the row is made with its standing settled."""
    page, kept = record.page, record.kept
    text = Text(page.url, page.title, page.text)
    original = duplicates.find_original(db, 0, text) if kept else None
    columns = content | {"key": key, "parent": step.parent, "depth": step.depth}
    if kept and original is None:
        columns |= {"kept": True, "exported": True, "status": "new"}
    page_id = db.execute(
        f"""INSERT INTO pages (cursor, {", ".join(columns)})
            VALUES ({_NEXT_CURSOR}{", ?" * len(columns)})""",
        tuple(columns.values()),
    ).lastrowid
    assert page_id is not None
    if original is not None:
        _settle(db, page_by_id(db, page_id), kept, rewritten=True)
    elif kept:
        duplicates.note_original(db, page_id, text)
        _count(db, set(), {ALL_TOPICS, *kept_by(record.verdicts)})
    return page_id


def change_verdicts(
    db: sqlite3.Connection,
    old: Stored,
    verdicts: dict[str, Verdict],
    dropped: str | None,
    text: str | None = None,
    archived: Page | None = None,
) -> list[Stored]:
    """Judge a stored page anew, and return the pages that this brings into the export.

    One that was never kept needs its `text`. If that is from the archive, so are its facts.
    """
    columns = _verdict_columns(verdicts) | {"dropped": dropped}
    if text is not None:
        columns |= {"text": text, "content_hash": hash_of(text)}
        texts.forget_dropped_text(db, old.id)
    if archived is not None:
        columns["facts"] = facts_of(archived, **_facts(db, old))
    kept = is_kept(verdicts, dropped) and (old.has_text or text is not None)
    if kept == old.kept and kept_by(verdicts).keys() == kept_by(old.verdicts).keys():
        _update(db, old.id, columns)
        return []
    old = page_by_id(db, old.id)  # a change to its original or copy may have reached it since
    hidden = copies_of(db, old.id) if old.kept and not old.original else [old]
    _update(db, old.id, columns)
    _settle(db, old, kept, rewritten=text is not None)
    after = (page_by_id(db, page.id) for page in hidden)
    return [page for page in after if page.kept and not page.original]


def _place_text(db: sqlite3.Connection, page_id: int, text: str, is_in_row: bool) -> None:
    if is_in_row:
        texts.forget_dropped_text(db, page_id)
    else:
        texts.save_dropped_text(db, page_id, text)


def drop_page(db: sqlite3.Connection, old: Stored, reason: str) -> None:
    """Take a page out of the collection. Its text and versions stay."""
    if old.dropped != reason:
        _update(db, old.id, {"dropped": reason})
        _settle(db, old, kept=False, rewritten=False)


def extend_page(
    db: sqlite3.Connection,
    old: Stored,
    text: str,
    facts: Mapping[str, object],
    verdicts: dict[str, Verdict],
    is_version: bool,
) -> None:
    """Give the first page of an article the text and the `facts` of all its parts."""
    kept, rewritten = is_kept(verdicts, old.dropped), hash_of(text) != old.content_hash
    if rewritten and is_version:
        _keep_version(db, old)
    columns = _verdict_columns(verdicts) | {"content_hash": hash_of(text)}
    columns["facts"] = facts_of(None, **{**_facts(db, old), **facts})
    _update(db, old.id, columns | ({"text": text} if kept or old.has_text else {}))
    _place_text(db, old.id, text, kept or old.has_text)
    _settle(db, old, kept, rewritten, is_news=is_version)


def choose_originals(db: sqlite3.Connection) -> None:
    """Apply a changed --prefer to the copies that are already known."""
    for (page_id,) in db.execute("SELECT id FROM pages WHERE original IS NOT NULL").fetchall():
        copy = page_by_id(db, page_id)
        if copy.original is not None:
            _attach(db, copy, page_by_id(db, copy.original))


def _facts(db: sqlite3.Connection, page: Stored) -> dict[str, object]:
    (facts,) = db.execute("SELECT facts FROM pages WHERE id = ?", (page.id,)).fetchone()
    return dict(json.loads(facts))


def touch(db: sqlite3.Connection, page_id: int | None) -> None:
    """Say that a kept page's row has changed through another table."""
    db.execute(f"UPDATE pages SET cursor = {_NEXT_CURSOR} WHERE id = ? AND kept", (page_id,))


def _keep_version(db: sqlite3.Connection, old: Stored) -> None:
    if old.has_text:
        copy = f"INSERT INTO versions SELECT id, {_VERSIONED} FROM pages WHERE id = ?"
        db.execute(copy, (old.id,))
        db.execute("UPDATE pages SET version = version + 1 WHERE id = ?", (old.id,))


def _settle(
    db: sqlite3.Connection, old: Stored, kept: bool, rewritten: bool, is_news: bool = True
) -> None:
    """Bring the standing of a page, and of its copies, in line with its content and verdicts."""
    if kept == old.kept and not (kept and rewritten):
        _stand(db, old, kept, old.original, changed=False)
        return
    copies = copies_of(db, old.id)
    query = "SELECT url, title, text FROM pages WHERE id = ?"
    text = Text(*db.execute(query, (old.id,)).fetchone()) if kept else None
    original = duplicates.find_original(db, old.id, text) if text else None
    _stand(db, old, kept, original, changed=rewritten, is_news=is_news)
    if original:
        _attach(db, page_by_id(db, old.id), page_by_id(db, original))
    elif text:
        duplicates.note_original(db, old.id, text)
    for copy in copies:  # each finds its original anew, or becomes one
        _settle(db, page_by_id(db, copy.id), kept=True, rewritten=True, is_news=False)
        copy = page_by_id(db, copy.id)
        if copy.original is None and url_key(end_of(db, copy.url)) == url_key(old.url):
            drop_page(db, copy, MOVED + old.url)  # its text is only an older one


def _attach(db: sqlite3.Connection, copy: Stored, original: Stored) -> None:
    """Let a copy change places with its original, if it is the better address."""
    if not duplicates.outranks(db, copy.url, original.url):
        return
    _stand(db, copy, True, None, changed=False)
    for other in (*copies_of(db, original.id), original):
        _stand(db, other, True, copy.id, changed=False)
    row = db.execute("SELECT url, title, text FROM pages WHERE id = ?", (copy.id,)).fetchone()
    duplicates.note_original(db, copy.id, Text(*row))


def _stand(
    db: sqlite3.Connection,
    old: Stored,
    kept: bool,
    original: int | None,
    changed: bool,
    is_news: bool = True,
) -> None:
    """`old` has the standing and the verdicts that were last counted."""
    new = page_by_id(db, old.id)._replace(kept=kept, original=original)
    _count(db, _counted_in(old), _counted_in(new))
    changed = changed or kept_by(old.verdicts).keys() != kept_by(new.verdicts).keys()
    if (kept, original) == (old.kept, old.original) and not (kept and changed):
        return
    status: str | None
    if not kept:
        status = "gone" if (new.dropped or "").startswith(GONE) else "unkept"
    elif not old.kept or (old.original and not original):
        status = "new"
    else:
        status = "changed" if changed and is_news else None
    db.execute(
        f"""UPDATE pages SET kept = ?, original = ?, exported = exported OR ?,
                status = coalesce(?, status), cursor = {_NEXT_CURSOR} WHERE id = ?""",
        (kept, original, kept and original is None, status, old.id),
    )
    if original != old.original:  # their lists of duplicates have changed
        touch(db, old.original)
        touch(db, original)


def _counted_in(page: Stored) -> set[str]:
    return {ALL_TOPICS, *kept_by(page.verdicts)} if page.kept and not page.original else set()


def _count(db: sqlite3.Connection, before: set[str], after: set[str]) -> None:
    db.executemany(
        "INSERT INTO kept VALUES (?, ?) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages",
        [(topic, 1 if topic in after else -1) for topic in before ^ after],
    )


def _update(db: sqlite3.Connection, page_id: int, columns: dict[str, object]) -> None:
    names = ", ".join(f"{name} = ?" for name in columns)
    db.execute(f"UPDATE pages SET {names} WHERE id = ?", (*columns.values(), page_id))


def _verdict_columns(verdicts: dict[str, Verdict]) -> dict[str, object]:
    best = max((verdict.score for verdict in verdicts.values()), default=None)
    return {"score": best, "verdicts": json.dumps(verdicts, ensure_ascii=False)}
