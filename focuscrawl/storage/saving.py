"""Makes every change to a stored page. Each ends in `_settle`, which keeps these true:

1. A kept page is an original, or a copy of a kept original. If that is in another shard, it may
   have changed since; `writer/shards/folding.py` sees to that.
2. The counts in `kept` are those of the originals.
3. A page's cursor moves to the end whenever its exported row changes.
"""

import sqlite3
from collections.abc import Mapping

from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.topic import Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.extract.minhash import ShingledText
from focuscrawl.storage import duplicates, pages, texts, twins
from focuscrawl.storage.fetched import FetchedPage, is_kept, json_with_reasons
from focuscrawl.storage.pages import Place, StoredPage, copies_of, hash_of, kept_by, page_by_id
from focuscrawl.storage.peers import crawl_of
from focuscrawl.storage.trail import Hop, end_of, parent_page, step_to

_NEXT_CURSOR = "(SELECT coalesce(max(cursor), 0) + 1 FROM pages)"
_VERSIONED = """version, cursor, verdicts, fetched_at, warc_file, warc_offset, language, published,
    content_hash, title, facts, text"""


def save_page(
    db: sqlite3.Connection,
    record: FetchedPage,
    place: Place | None,
    earlier: StoredPage | None = None,
) -> int:
    """Store a page and return its id. Only a new download of it makes a new version."""
    page, key = record.page, url_key(record.page.url)
    step = step_to(db, key) or Hop(page.url, None, 0)
    parent = parent_page(crawl_of(db), key) if page.kind != "html" else None
    has_text = record.kept or bool(earlier and earlier.has_text)
    origin = {"parent": parent, "cut": page.cut}  # its body cannot tell these again
    content = {
        "url": page.url,
        **_verdict_columns(record.verdicts),
        "dropped": record.dropped,
        "fetched_at": pages.stamp(record.fetched_at),
        "warc_file": place and place[0],
        "warc_offset": place and place[1],
        "language": page.language,
        "published": page.published,
        "content_hash": hash_of(page.text),
        "title": page.title,
        "facts": pages.facts_of(page, parts=record.parts, **origin),
        "text": page.text if has_text else None,
    }
    if earlier is None:
        page_id = _insert(db, key, step, content, record)
        if not has_text:
            texts.save_dropped_text(db, page_id, record.prepared.packed_text or page.text)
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
    db: sqlite3.Connection, key: bytes, step: Hop, content: dict[str, object], record: FetchedPage
) -> int:
    """Most pages are written just once, so the row is made with its export state settled."""
    page, kept = record.page, record.kept
    text = ShingledText(page.url, page.title, page.text, record.prepared.bands)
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
        _settle(db, page_by_id(db, page_id), kept, rewritten=True, original=original)
    elif kept:
        duplicates.note_original(db, page_id, text)
        _count(db, set(), {pages.ALL_TOPICS, *kept_by(record.verdicts)})
    return page_id


def change_verdicts(
    db: sqlite3.Connection,
    old: StoredPage,
    verdicts: dict[str, Verdict],
    dropped: Reason | None,
    text: str | None = None,
    archived: Page | None = None,
) -> list[StoredPage]:
    """Judge a stored page anew, and return the pages that this brings into the export.

    One that was never kept needs its `text`. If that is from the archive, so are its facts.
    """
    columns = _verdict_columns(verdicts) | {"dropped": dropped}
    if text is not None:
        columns |= {"text": text, "content_hash": hash_of(text)}
        texts.forget_dropped_text(db, old.id)
    if archived is not None:
        columns["facts"] = pages.facts_of(archived, **pages.stored_facts(db, old.id))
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


def drop_page(db: sqlite3.Connection, old: StoredPage, reason: Reason) -> None:
    """Take a page out of the collection. Its text and versions stay."""
    if old.dropped != reason:
        _update(db, old.id, {"dropped": reason})
        _settle(db, old, kept=False, rewritten=False)


def blank_page(db: sqlite3.Connection, page_id: int, reason: Reason) -> None:
    """Leave only the URL of a dropped page. If the export has ever had it, it is gone."""
    db.execute(
        f"""UPDATE pages SET dropped = ?, title = '', text = '', content_hash = ?, facts = '{{}}',
                verdicts = '{{}}', score = NULL, language = NULL, published = NULL,
                warc_file = NULL, warc_offset = NULL, cursor = {_NEXT_CURSOR},
                status = iif(status IS NULL, NULL, 'gone') WHERE id = ?""",
        (reason, hash_of(""), page_id),
    )


def extend_page(
    db: sqlite3.Connection,
    old: StoredPage,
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
    columns["facts"] = pages.facts_of(None, **{**pages.stored_facts(db, old.id), **facts})
    _update(db, old.id, columns | ({"text": text} if kept or old.has_text else {}))
    _place_text(db, old.id, text, kept or old.has_text)
    _settle(db, old, kept, rewritten, is_news=is_version)


def choose_originals(db: sqlite3.Connection) -> None:
    """Apply a changed --prefer to the copies that are already known."""
    for (page_id,) in db.execute("SELECT id FROM pages WHERE original IS NOT NULL").fetchall():
        copy = page_by_id(db, page_id)
        if copy.original is not None:
            _attach(db, copy)


def touch(db: sqlite3.Connection, page_id: int | None) -> None:
    """Move a kept page's cursor, when its exported row has changed through another table."""
    db.execute(f"UPDATE pages SET cursor = {_NEXT_CURSOR} WHERE id = ? AND kept", (page_id,))


def _keep_version(db: sqlite3.Connection, old: StoredPage) -> None:
    if old.has_text and not has_code(old.dropped, Code.FORGOTTEN):
        copy = f"INSERT INTO versions SELECT id, {_VERSIONED} FROM pages WHERE id = ?"
        db.execute(copy, (old.id,))
        db.execute("UPDATE pages SET version = version + 1 WHERE id = ?", (old.id,))


def settle_again(db: sqlite3.Connection, page: StoredPage, original: int | None = None) -> None:
    """Let a kept page find its original anew or become one, or give it this `original`."""
    _settle(db, page, kept=True, rewritten=True, is_news=False, original=original)


def _settle(
    db: sqlite3.Connection,
    old: StoredPage,
    kept: bool,
    rewritten: bool,
    is_news: bool = True,
    original: int | None = None,
) -> None:
    """Derive whether a page and its copies are exported from its content and verdicts."""
    if kept == old.kept and not (kept and rewritten):
        _set_export_state(db, old, kept, old.original, changed=False)
        return
    copies = copies_of(db, old.id)
    query = "SELECT url, title, text FROM pages WHERE id = ?"
    text = ShingledText(*db.execute(query, (old.id,)).fetchone()) if kept else None
    original = original or (duplicates.find_original(db, old.id, text) if text else None)
    _set_export_state(db, old, kept, original, changed=rewritten, is_news=is_news)
    if original:
        _attach(db, page_by_id(db, old.id))
    elif text:
        duplicates.note_original(db, old.id, text)
    for copy in copies:
        settle_again(db, page_by_id(db, copy.id))
        copy = page_by_id(db, copy.id)
        if copy.original is None and url_key(end_of(db, copy.url)) == url_key(old.url):
            drop_page(db, copy, Reason(Code.MOVED, old.url))  # its text is only an older one


def _attach(db: sqlite3.Connection, copy: StoredPage) -> None:
    """Let a copy change places with its original, if it is the better address."""
    if not duplicates.outranks(db, copy.url, twins.original_url(db, copy)):
        return
    _set_export_state(db, copy, True, None, changed=False)
    if copy.original and copy.original > 0:  # another shard's gives way when it is told
        for other in (*copies_of(db, copy.original), page_by_id(db, copy.original)):
            _set_export_state(db, other, True, copy.id, changed=False)
    row = db.execute("SELECT url, title, text FROM pages WHERE id = ?", (copy.id,)).fetchone()
    duplicates.note_original(db, copy.id, ShingledText(*row), found_none=False)


def _set_export_state(
    db: sqlite3.Connection,
    old: StoredPage,
    kept: bool,
    original: int | None,
    changed: bool,
    is_news: bool = True,
) -> None:
    """`old` has the export state and the verdicts that were last counted."""
    new = page_by_id(db, old.id)._replace(kept=kept, original=original)
    _count(db, _counted_in(old), _counted_in(new))
    twins.note_change(db, old, new, rewritten=changed)
    changed = changed or kept_by(old.verdicts).keys() != kept_by(new.verdicts).keys()
    if (kept, original) == (old.kept, old.original) and not (kept and changed):
        return
    status: str | None
    if not kept:
        status = "gone" if has_code(new.dropped, Code.GONE) else "unkept"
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


def _counted_in(page: StoredPage) -> set[str]:
    return {pages.ALL_TOPICS, *kept_by(page.verdicts)} if page.kept and not page.original else set()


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
    return {"score": best, "verdicts": json_with_reasons(verdicts)}
