"""Finds the pages that a pattern names, and takes them out of every table.

A page's row stays as a tombstone, with its URL and no content, since `--since` has to report it.
"""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.shards import shard_of
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.core.urls.forgotten import ForgottenUrls, matches_any_url, one_url, overreach
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.queries import urls_after
from focuscrawl.storage import parts, records
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.pages import (
    Place,
    StoredPage,
    copies_of,
    find_page,
    last_page_id,
    page_by_id,
    twins_of,
)
from focuscrawl.storage.peers import PageRef
from focuscrawl.storage.purges import PURGE
from focuscrawl.storage.saving import blank_page, drop_page, touch
from focuscrawl.storage.trail import end_of
from focuscrawl.storage.view import Tables, dbs_of

# A table loses a page's rows if one of its columns is named and typed so. That goes for a new
# table too, unless it is spared.
_NAMING = {("page", "INTEGER"), ("page", "BLOB"), ("key", "BLOB"), ("url", "TEXT")}
_SPARED = {"pages", "attachments", "urls", "seeds", "redirects", "held"}


@dataclass(frozen=True, slots=True)
class Selection:
    """What forgetting a pattern takes away, and what it leaves."""

    pages: list[StoredPage]
    others: list[str]  # URLs that go too: the ends of redirects, articles' other parts, copies
    copies: list[str]  # near-duplicates at other addresses, which stay


def checked_pattern(text: str) -> str:
    pattern = text.strip()
    try:
        ForgottenUrls({pattern: ()})
        if not pattern or not pattern.isprintable():
            raise re.error("it is empty, or not text")
    except re.error as error:
        expected = "not a URL, a domain, a wildcard or a regular expression"
        raise CrawlError(f"{text[:200]!r}: {expected} ({error})") from None
    if matches_any_url(pattern):
        raise CrawlError(f"{pattern[:200]!r} matches any URL; to be rid of all, delete the folder")
    return pattern


def forget_rules(db: sqlite3.Connection) -> dict[str, list[str]]:
    return dict(read_meta(db, "forgotten", {}))


def select(
    tables: Tables, pattern: str, with_copies: bool, others: Collection[str] | None = None
) -> Selection:
    """This only reads, also in a folder of an old format.

    A shard is given the `others` of a selection that was made, and checked, in the whole crawl.
    """
    named, dbs = ForgottenUrls({pattern: ()}), dbs_of(tables)
    urls = (url for db in dbs for (url,) in db.execute("SELECT url FROM pages ORDER BY id"))
    wanted = [*(url for url in urls if url in named), *(others or ())]
    is_new = others is None and pattern not in forget_rules(dbs[0])
    if is_new and (pair := overreach(pattern, wanted)):
        meant, other = pair
        raise CrawlError(
            f"{pattern[:200]!r} names {meant[:200]}, but matches {other[:200]} too; give "
            f"{meant[:200] + '$' * meant.endswith('/')!r} for the one, or {pattern[:200] + '*'!r} "
            "for all"
        )
    if (url := one_url(pattern)) and not wanted:
        end = end_of(tables, url)
        # A site sends the address of a page that it has removed to its home page.
        if end != f"{origin_of(end)}/" or url == f"{origin_of(url)}/":
            wanted.append(end)
    found: dict[str, StoredPage] = {}
    copies: dict[str, None] = {}
    for url in wanted:  # it grows meanwhile
        db = dbs[shard_of(url, len(dbs))]
        page = find_page(db, url_key(url))
        if page is None or page.url in found or has_code(page.dropped, Code.FORGOTTEN):
            continue
        found[page.url] = page
        if article := parts.article_at(db, url_key(url)):  # its first page has the text of all
            wanted += article.urls
        if page.url not in copies:  # or its family is known
            family = _family_of(dbs, db, page)
            copies |= dict.fromkeys(family)
            wanted += family if with_copies else []
    unnamed = [url for url in found if url not in named]
    return Selection(list(found.values()), unnamed, [url for url in copies if url not in found])


def _family_of(
    dbs: list[sqlite3.Connection], db: sqlite3.Connection, page: StoredPage
) -> list[str]:
    """Return the URLs of a page's original and of all its copies, as far as `dbs` have them."""
    if page.original and page.original > 0:
        page = page_by_id(db, page.original)
    elif page.original and len(dbs) > 1:
        shard, page_id = PageRef.load(page.original)
        if page_id <= last_page_id(dbs[shard]):  # or it is newer than the view of its shard
            db, page = dbs[shard], page_by_id(dbs[shard], page_id)
    return [page.url, *(it.url for it in copies_of(db, page.id)), *twins_of(db, page.id).values()]


def other_urls(db: sqlite3.Connection, pattern: str) -> int:
    """Count the URLs that match and have given no page."""
    named = ForgottenUrls({pattern: ()})
    urls = (row.url for _, row in urls_after(db, 0, State, "") if row.url in named)
    return sum(find_page(db, url_key(url)) is None for url in urls)


def tombstones(db: sqlite3.Connection, since: int = 0) -> list[str]:
    query = f"SELECT url FROM pages WHERE cursor > ? AND dropped GLOB '{Code.FORGOTTEN}[[]*'"
    return [url for (url,) in db.execute(f"{query} ORDER BY id", (since,))]


def forget(db: sqlite3.Connection, pattern: str, selection: Selection) -> None:
    """Empty the tables, keep the pattern as a rule, and note that the files need a purge."""
    rules = forget_rules(db)
    rules[pattern] = list(dict.fromkeys((*rules.get(pattern, ()), *selection.others)))
    write_meta(db, "forgotten", rules)
    forgotten, reason = ForgottenUrls(rules), Reason(Code.FORGOTTEN, pattern)
    places = _release_attachments(db, {page.id for page in selection.pages}, forgotten)
    # Copies go first, or each would take its original's place in the export for a moment.
    for page in sorted(selection.pages, key=lambda it: it.original is None):
        query = "SELECT warc_file, warc_offset FROM versions WHERE page = ? AND warc_file NOT NULL"
        places += [*db.execute(query, (page.id,)), *filter(None, [page.place])]
        drop_page(db, page_by_id(db, page.id), reason)
        blank_page(db, page.id, reason)
        records.save(db, page.url, {})
    for url in records.detail_pages(db):  # a row here may have its details from another shard
        if url in forgotten:
            records.save(db, url, {})
    records.blank_gone(db, forgotten)
    _delete_rows(db, selection.pages)
    purge = read_meta(db, PURGE) or {"places": [], "erasing": None}
    write_meta(
        db, PURGE, purge | {"places": purge["places"] + places, "failure": None, "waits": False}
    )
    write_meta(db, "purges", read_meta(db, "purges", 0) + 1)


def swept_columns(db: sqlite3.Connection) -> Iterator[tuple[str, str, str]]:
    """Yield each table that loses rows, with the name and type of a column that names pages."""
    query = """SELECT list.name, info.name, info.type
        FROM sqlite_schema AS list, pragma_table_info(list.name) AS info
        WHERE list.type = 'table'"""
    for table, column, kind in db.execute(query).fetchall():
        if table not in _SPARED and (column, kind) in _NAMING:
            yield table, column, kind


def _delete_rows(db: sqlite3.Connection, pages: Collection[StoredPage]) -> None:
    """One statement for each column, since most of them have no index."""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS doomed (as_INTEGER, as_BLOB, as_TEXT)")
    rows = ((page.id, url_key(page.url), page.url) for page in pages)
    db.executemany("INSERT INTO doomed VALUES (?, ?, ?)", rows)
    for table, column, kind in swept_columns(db):
        db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT as_{kind} FROM doomed)")
    db.execute("DELETE FROM doomed")


def _release_attachments(
    db: sqlite3.Connection, page_ids: Collection[int], forgotten: ForgottenUrls
) -> list[Place]:
    """Remove the files that are forgotten, or that no other page names. Return their places."""
    owners: dict[bytes, int] = dict(db.execute("SELECT key, page FROM attachments"))
    doomed = {key for key, page_id in owners.items() if page_id in page_ids}
    query = """SELECT id, facts FROM pages WHERE instr(facts, '"media"')"""
    for page_id, facts in db.execute(query).fetchall() if owners else ():
        for url, *_ in json.loads(facts).get("media", ()) if page_id not in page_ids else ():
            key = url_key(url)
            if key in owners and url in forgotten:
                doomed.add(key)
                touch(db, page_id)  # its exported row has the file's place
            elif key in doomed:
                doomed.remove(key)
                db.execute("UPDATE attachments SET page = ? WHERE key = ?", (page_id, key))
    delete = "DELETE FROM attachments WHERE key = ? RETURNING warc_file, warc_offset"
    return [place for key in doomed for place in db.execute(delete, (key,)).fetchall() if place[0]]


def offsets_in_use(db: sqlite3.Connection, warc_file: str) -> tuple[set[int], set[int]]:
    """Return the records of a file that pages need, and those that attachments do."""
    query = "SELECT warc_offset FROM {} WHERE warc_file = ?"
    pages, versions, attachments = (
        {offset for (offset,) in db.execute(query.format(table), (warc_file,))}
        for table in ("pages", "versions", "attachments")
    )
    return pages | versions, attachments


def unplace_attachments(db: sqlite3.Connection, warc_file: str, offsets: Collection[int]) -> None:
    """A file may have come by a redirect to a forgotten URL, which only its record tells."""
    update = """UPDATE attachments SET warc_file = NULL, warc_offset = NULL
        WHERE warc_file = ? AND warc_offset IN (SELECT value FROM json_each(?)) RETURNING page"""
    for (page_id,) in db.execute(update, (warc_file, str(list(offsets)))).fetchall():
        touch(db, page_id)
