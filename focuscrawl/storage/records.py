"""Structured records: saved page by page, joined with their detail pages, and merged by key.

Writes belong inside the writer's transaction. Saving a page twice changes nothing, and the order
in which pages arrive does not change the records' fields.
"""

import heapq
import json
import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import groupby
from typing import Any

from focuscrawl.core.records import Extracted, Record
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.routes import routed
from focuscrawl.extract.records.merging import RecordPart, canonical, is_absent, merge
from focuscrawl.storage import far_details
from focuscrawl.storage.peers import crawl_of
from focuscrawl.storage.rule_health import save_checks
from focuscrawl.storage.trail import end_of

Row = dict[str, Any]

# A field's name never begins with an underscore.
METADATA = ("_id", "_record", "_sources", "_version", "_status", "_cursor")
# The most parts merged into a record, so that a row repeated on every page has a bounded cost.
MAX_MERGED = 100
_COLUMNS = "id, name, sources, version, status, cursor, fields"


def save(
    db: sqlite3.Connection,
    url: str,
    extracted: Extracted,
    is_first: bool = False,
    is_recrawl: bool = False,
) -> int:
    """Replace what the page at `url` gave before, and return how many records that changed.

    An empty result withdraws the page.
    A rule that no longer matches at all keeps its earlier records, since the
    site's layout has more likely changed than its content; `rule_health` reports it.

    What a page's first download adds to a record completes it, and makes no new version. The
    exception is a row that a recrawl finds.
    """
    page = url_key(url)
    checks = extracted.get("checks", [])
    leading = set(db.execute("SELECT site, name FROM record_parts WHERE detail = ?", (page,)))
    save_checks(db, page, url, checks, leading)
    broken = {(c["site"], c["name"]) for c in checks if not c["field"] and not c["matched"]}
    touched = _replace_parts(db, page, url, extracted.get("records", []), broken)

    details = {(d["site"], d["name"]): d["fields"] for d in extracted.get("details", [])}
    tried = {(check["site"], check["name"]) for check in checks if check.get("detail")}
    stored = set(db.execute("SELECT site, name FROM record_details WHERE page = ?", (page,)))
    for rule in stored - tried - details.keys():
        where = "= ? AND site = ? AND name = ?"
        db.execute(f"DELETE FROM record_details WHERE page {where}", (page, *rule))
        dead = f"DELETE FROM record_parts WHERE unlisted AND detail {where} RETURNING record"
        touched += [record for (record,) in db.execute(dead, (page, *rule))]
    db.executemany(
        "INSERT OR REPLACE INTO record_details VALUES (?, ?, ?, ?, ?)",
        [(page, *rule, url, _json(fields)) for rule, fields in details.items()],
    )
    if details or stored:
        far_details.announce(db, url)
    detailed = _rejoin(db, page)
    changed = _merge_all(db, touched, is_news=is_recrawl or not is_first)
    return changed + _merge_all(db, detailed, is_news=not is_first)


def save_redirect(db: sqlite3.Connection, url: str, target: str) -> int:
    """Let the rows that lead to `url` take their details from where it redirects to."""
    page = _destination(db, target)
    far_details.announce(db, url)
    moved = db.execute("UPDATE record_parts SET detail = ? WHERE detail = ?", (page, url_key(url)))
    far_details.ask_for(db, [_end_of(db, target)] if moved.rowcount else ())
    return _merge_all(db, _rejoin(db, page), is_news=False) if moved.rowcount else 0


def join_far_details(db: sqlite3.Connection, url: str) -> None:
    """Give the rows that lead to another shard's URL what it now has."""
    if url_key(end := _end_of(db, url)) != url_key(url):
        save_redirect(db, url, end)
        return
    before = db.execute("SELECT record FROM record_parts WHERE detail = ?", (url_key(url),))
    touched = [record for (record,) in before]
    is_news = far_details.copy(db, url)
    _merge_all(db, touched + _rejoin(db, url_key(url)), is_news)


def undo_redirect(db: sqlite3.Connection, url: str) -> None:
    """A URL that redirected gives a page again, so the rows that lead to it come back to it."""
    page, away = url_key(url), _destination(db, url)
    query = "SELECT rowid, json_extract(given, '$.detail') FROM record_parts WHERE detail = ?"
    rows = db.execute(query, (away,)).fetchall() if away != page else ()
    back = [(page, row) for row, link in rows if url_key(routed(link) or link) == page]
    db.executemany("UPDATE record_parts SET detail = ? WHERE rowid = ?", back)


def detail_pages(db: sqlite3.Connection) -> list[str]:
    return [url for (url,) in db.execute("SELECT DISTINCT url FROM record_details")]


def blank_gone(db: sqlite3.Connection, urls: Container[str]) -> None:
    """Empty the gone records that any of these pages had a share in."""
    query = "SELECT id, sources FROM records WHERE status = 'gone' AND fields != '{}'"
    for identity, text in db.execute(query).fetchall():
        sources = [{"site": it["site"], "url": it["url"]} for it in json.loads(text)]
        if any(source["url"] in urls for source in sources):
            update = "UPDATE records SET cursor = ?, sources = ?, fields = '{}' WHERE id = ?"
            db.execute(update, (last_cursor(db) + 1, _json(sources), identity))


def records(db: sqlite3.Connection, since: int | None = None) -> Iterator[Row]:
    """Yield each record once, by cursor. With `since`: every later change, removals included."""
    wanted = "status != 'gone'" if since is None else "1"
    query = f"SELECT {_COLUMNS} FROM records WHERE cursor > ? AND {wanted} ORDER BY cursor"
    return map(_row, db.execute(query, (since or 0,)))


def record(db: sqlite3.Connection, identity: str) -> Row | None:
    """Return the record whose `_id` this is."""
    query = f"SELECT {_COLUMNS} FROM records WHERE id = ?"
    return next(map(_row, db.execute(query, (bytes.fromhex(identity),))), None)


def joined(shards: Sequence[sqlite3.Connection], shares: Sequence[Row]) -> Row:
    """Return a record as one, given the shards that have a share of it, the latest share last."""
    latest = shares[-1]
    version = 1 + sum(share["_version"] - 1 for share in shares)
    if (merged := _merged(shards, bytes.fromhex(latest["_id"]))) is None:
        return latest | {"_version": version}
    name, fields, sources = merged
    status = "new" if all(share["_status"] == "new" for share in shares) else "changed"
    about = (latest["_id"], name, sources, version, status, latest["_cursor"])
    return {**fields, **dict(zip(METADATA, about, strict=True))}


def columns(*shards: sqlite3.Connection) -> list[str]:
    """Return the names of all the records' fields, and then `METADATA`, for a table's header."""
    query = "SELECT DISTINCT field.key FROM records, json_each(fields) AS field"
    return [*dict.fromkeys(name for db in shards for (name,) in db.execute(query)), *METADATA]


def counts(*shards: sqlite3.Connection) -> dict[str, int]:
    """Return how many records there are of each name. One that shards share counts once."""
    query = "SELECT name, count(*) FROM records WHERE status != 'gone' GROUP BY 1"
    found = [dict(db.execute(query)) for db in shards]
    totals = {}
    for name in sorted(set().union(*found)):
        holders = [db for db, own in zip(shards, found, strict=True) if name in own]
        ids = "SELECT id FROM records WHERE +name = ? AND status != 'gone' ORDER BY id"
        if len(holders) == 1:
            totals[name] = sum(own.get(name, 0) for own in found)
        else:
            merged = heapq.merge(*(db.execute(ids, (name,)) for db in holders))
            totals[name] = sum(1 for _ in groupby(merged))
    return totals


def last_cursor(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(cursor), 0) FROM records").fetchone()[0])


def _replace_parts(
    db: sqlite3.Connection, page: bytes, url: str, given: list[Record], broken: set[tuple[str, str]]
) -> list[bytes]:
    """Return the ids of the records that may have changed."""
    rules = [(record["site"], record["name"]) for record in given]
    ends = [_end_of(db, r["detail"]) if "detail" in r else None for r in given]
    details = [url_key(end) if end else None for end in ends]
    far_details.ask_for(db, filter(None, ends))
    listed, per_rule = set(zip(rules, details, strict=True)), Counter(rules)
    touched = []
    earlier = "SELECT rowid, site, name, detail, record FROM record_parts WHERE page = ?"
    for row, site, name, detail, identity in db.execute(earlier, (page,)).fetchall():
        rule = (site, name)
        if rule in broken and rule not in per_rule:
            continue
        touched.append(identity)
        # An article that newer ones have pushed off its list is still there.
        if rule in per_rule and (rule, detail) not in listed and _detail(db, detail, site, name):
            db.execute("UPDATE record_parts SET unlisted = 1 WHERE rowid = ?", (row,))
        else:
            db.execute("DELETE FROM record_parts WHERE rowid = ?", (row,))

    fresh = []
    alike: Counter[str] = Counter()
    for place, (record, rule, detail) in enumerate(zip(given, rules, details, strict=True)):
        content = canonical(record["fields"]) if per_rule[rule] > 1 else ""
        alike[content] += bool(content)
        where = [record["detail"]] if detail else [page.hex(), content, alike[content]]
        keyless = _digest(["place", *rule, *where])
        fresh.append(_keyed(db, record, detail) or keyless)
        db.execute(
            "INSERT INTO record_parts VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?)",
            (page, url, *rule, place, detail, keyless, fresh[-1], _json(record)),
        )
    return fresh + touched


def _rejoin(db: sqlite3.Connection, page: bytes) -> list[bytes]:
    """Recompute the ids of the rows that link to a detail page, which may hold their key."""
    touched = []
    leading = "SELECT rowid, given, keyless, record FROM record_parts WHERE detail = ?"
    for row, given, keyless, before in db.execute(leading, (page,)).fetchall():
        after = _keyed(db, json.loads(given), page) or keyless
        if after != before:
            db.execute("UPDATE record_parts SET record = ? WHERE rowid = ?", (after, row))
        touched += [before, after]
    return touched


def _keyed(db: sqlite3.Connection, record: Record, detail: bytes | None) -> bytes | None:
    """Return the id that a record has by its key, if all of the key is there."""
    key, fields = record.get("key", []), record["fields"]
    if any(is_absent(fields.get(name)) for name in key):
        own = RecordPart(record["site"], "", fields)
        details = _detail(db, detail, record["site"], record["name"])
        fields, _ = merge([own, *details], record.get("defaults", {}))
    values = [fields.get(name) for name in key]
    if not values or any(map(is_absent, values)):
        return None
    return _digest(["key", record["name"], *map(str, values)])


def _detail(db: sqlite3.Connection, page: bytes | None, site: str, name: str) -> list[RecordPart]:
    query = "SELECT url, fields FROM record_details WHERE page = ? AND site = ? AND name = ?"
    found = db.execute(query, (page, site, name)) if page else ()
    return [RecordPart(site, url, json.loads(fields)) for url, fields in found]


def _destination(db: sqlite3.Connection, url: str) -> bytes:
    return url_key(_end_of(db, url))


def _end_of(db: sqlite3.Connection, url: str) -> str:
    return end_of(crawl_of(db), routed(url) or url)  # a row's link may have an anchor


def _merge_all(db: sqlite3.Connection, identities: Iterable[bytes], is_news: bool) -> int:
    return sum(_merge(db, identity, is_news) for identity in dict.fromkeys(identities))


def _merged(
    shards: Sequence[sqlite3.Connection], identity: bytes
) -> tuple[str, Row, list[Row]] | None:
    """Return the name, the fields and the sources that a record has by its parts, if it has any."""
    query = """SELECT unlisted, site, url, place, name, detail, given FROM record_parts
        WHERE record = ? ORDER BY unlisted, site, url, place LIMIT ?"""
    found = [(row, db) for db in shards for row in db.execute(query, (identity, MAX_MERGED))]
    found.sort(key=lambda pair: pair[0][:4])
    parts: list[RecordPart] = []
    defaults: Row = {}
    for (_, site, url, _, name, detail, text), db in found[:MAX_MERGED]:
        given = json.loads(text)
        # A detail page comes before its row, since lists cut titles short.
        blank = RecordPart(site, url, dict.fromkeys(given["fields"]))
        parts += [blank, *_detail(db, detail, site, name), RecordPart(site, url, given["fields"])]
        defaults = given.get("defaults", {}) | defaults
    return (name, *merge(parts, defaults)) if parts else None


def add_share(db: sqlite3.Connection, row: Row, version: int) -> None:
    """Put an exported record into a new shard, as the parts that are there give it."""
    identity, own = bytes.fromhex(row["_id"]), {k: v for k, v in row.items() if k not in METADATA}
    name, fields, sources = _merged([db], identity) or (row["_record"], own, row["_sources"])
    cells = (row["_cursor"], identity, name, version, row["_status"], _json(sources), _json(fields))
    db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", cells)


def _merge(db: sqlite3.Connection, identity: bytes, is_news: bool) -> bool:
    """Bring a record up to date with its parts, and return whether it changed."""
    query = "SELECT name, version, status, sources, fields FROM records WHERE id = ?"
    stored = db.execute(query, (identity,)).fetchone()
    was_there = stored is not None and stored[2] != "gone"
    if merged := _merged([db], identity):
        name, fields, sources = merged
        status, content = "changed" if was_there else "new", (_json(sources), _json(fields))
        if was_there and content == stored[3:]:
            return False
    elif was_there:
        name, status, content = stored[0], "gone", stored[3:]
    else:
        return False
    version = stored[1] + 1 if stored else 1
    if status == "changed" and not is_news:
        version, status = stored[1:3]
    db.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
        (last_cursor(db) + 1, identity, name, version, status, *content),
    )
    return True


def _row(stored: tuple[Any, ...]) -> Row:
    identity, name, sources, *state, fields = stored
    about = (identity.hex(), name, json.loads(sources), *state)
    return {**json.loads(fields), **dict(zip(METADATA, about, strict=True))}


def _digest(value: list[Any]) -> bytes:
    return blake2b(canonical(value).encode(), digest_size=16).digest()


def _json(value: Any) -> str:
    # SQLite refuses half a surrogate pair, which JSON from the web can hold.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
