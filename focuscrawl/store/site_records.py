"""Structured records: saved page by page, joined with their detail pages, and merged by key.

Writes belong inside the writer's transaction. Saving a page twice changes nothing, and the order
in which pages arrive does not change the records' fields.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from focuscrawl.pages.routes import routed
from focuscrawl.pages.urls import url_key
from focuscrawl.sites.harvest import Harvest, Record
from focuscrawl.sites.merging import Part, canonical, is_absent, merge
from focuscrawl.store.rule_health import save_checks

Row = dict[str, Any]

# A field's name never begins with an underscore.
METADATA = ("_id", "_record", "_sources", "_version", "_status", "_cursor")
# A row that stands on every page of a site must not cost more with each page.
MAX_MERGED = 100
_MAX_REDIRECTS = 10
_COLUMNS = "id, name, sources, version, status, cursor, fields"


def save(db: sqlite3.Connection, url: str, harvest: Harvest, cursor: int = 0) -> int:
    """Replace what the page at `url` gave before, and return how many records that changed.

    Each changed record gets a cursor of its own, which is `cursor` or later. An empty harvest
    withdraws the page. A rule that no longer matches at all keeps its earlier records, since the
    site's layout has more likely changed than its content; `rule_health` reports it.
    """
    page = url_key(url)
    checks = harvest.get("checks", [])
    leading = set(db.execute("SELECT site, name FROM record_parts WHERE detail = ?", (page,)))
    save_checks(db, page, url, checks, leading)
    broken = {(c["site"], c["name"]) for c in checks if not c["field"] and not c["matched"]}
    touched = _replace_parts(db, page, url, harvest.get("records", []), broken)

    details = {(d["site"], d["name"]): d["fields"] for d in harvest.get("details", [])}
    tried = {(check["site"], check["name"]) for check in checks if check.get("detail")}
    held = set(db.execute("SELECT site, name FROM record_details WHERE page = ?", (page,)))
    for rule in held - tried - details.keys():
        where = "= ? AND site = ? AND name = ?"
        db.execute(f"DELETE FROM record_details WHERE page {where}", (page, *rule))
        dead = f"DELETE FROM record_parts WHERE unlisted AND detail {where} RETURNING record"
        touched += [record for (record,) in db.execute(dead, (page, *rule))]
    db.executemany(
        "INSERT OR REPLACE INTO record_details VALUES (?, ?, ?, ?, ?)",
        [(page, *rule, url, _json(fields)) for rule, fields in details.items()],
    )
    return _merge_all(db, touched + _rejoin(db, page), cursor)


def save_redirect(db: sqlite3.Connection, url: str, target: str, cursor: int = 0) -> int:
    """Let the rows that lead to `url` take their details from where it redirects to."""
    page = _destination(db, target)
    moved = db.execute("UPDATE record_parts SET detail = ? WHERE detail = ?", (page, url_key(url)))
    return _merge_all(db, _rejoin(db, page), cursor) if moved.rowcount else 0


def records(db: sqlite3.Connection, since: int | None = None) -> Iterator[Row]:
    """Yield each record once, by cursor. With `since`: every later change, removals included."""
    wanted = "status != 'gone'" if since is None else "1"
    query = f"SELECT {_COLUMNS} FROM records WHERE cursor > ? AND {wanted} ORDER BY cursor"
    return map(_row, db.execute(query, (since or 0,)))


def record(db: sqlite3.Connection, identity: str) -> Row | None:
    """Return the record whose `_id` this is."""
    query = f"SELECT {_COLUMNS} FROM records WHERE id = ?"
    return next(map(_row, db.execute(query, (bytes.fromhex(identity),))), None)


def columns(db: sqlite3.Connection) -> list[str]:
    """Return the names of all the records' fields, and then `METADATA`, for a table's header."""
    names = db.execute("SELECT DISTINCT field.key FROM records, json_each(fields) AS field")
    return [*(name for (name,) in names), *METADATA]


def counts(db: sqlite3.Connection) -> dict[str, int]:
    """Return how many records there are of each name."""
    return dict(db.execute("SELECT name, count(*) FROM records WHERE status != 'gone' GROUP BY 1"))


def last_cursor(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(cursor), 0) FROM records").fetchone()[0])


def _replace_parts(
    db: sqlite3.Connection, page: bytes, url: str, given: list[Record], broken: set[tuple[str, str]]
) -> list[bytes]:
    """Return the ids of the records that may have changed."""
    rules = [(record["site"], record["name"]) for record in given]
    details = [_destination(db, r["detail"]) if "detail" in r else None for r in given]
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
    """Identify anew the rows that lead to a page, since their key may be one of its fields."""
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
        own = Part(record["site"], "", fields)
        details = _detail(db, detail, record["site"], record["name"])
        fields, _ = merge([own, *details], record.get("defaults", {}))
    values = [fields.get(name) for name in key]
    if not values or any(map(is_absent, values)):
        return None
    return _digest(["key", record["name"], *map(str, values)])


def _detail(db: sqlite3.Connection, page: bytes | None, site: str, name: str) -> list[Part]:
    query = "SELECT url, fields FROM record_details WHERE page = ? AND site = ? AND name = ?"
    found = db.execute(query, (page, site, name)) if page else ()
    return [Part(site, url, json.loads(fields)) for url, fields in found]


def _destination(db: sqlite3.Connection, url: str) -> bytes:
    key = url_key(routed(url) or url)  # a row's link may have an anchor
    for _ in range(_MAX_REDIRECTS):
        found = db.execute("SELECT target FROM redirects WHERE key = ?", (key,)).fetchone()
        if found is None:
            break
        key = url_key(found[0])
    return key


def _merge_all(db: sqlite3.Connection, identities: Iterable[bytes], cursor: int) -> int:
    return sum(_merge(db, identity, cursor) for identity in dict.fromkeys(identities))


def _merge(db: sqlite3.Connection, identity: bytes, cursor: int) -> bool:
    """Bring a record up to date with its parts, and return whether it changed."""
    parts: list[Part] = []
    defaults: Row = {}
    for site, name, url, detail, text in db.execute(
        """SELECT site, name, url, detail, given FROM record_parts WHERE record = ?
           ORDER BY unlisted, site, url, place LIMIT ?""",
        (identity, MAX_MERGED),
    ).fetchall():
        given = json.loads(text)
        # A detail page comes before its row, since lists cut titles short.
        blank = Part(site, url, dict.fromkeys(given["fields"]))
        parts += [blank, *_detail(db, detail, site, name), Part(site, url, given["fields"])]
        defaults = given.get("defaults", {}) | defaults
    query = "SELECT name, version, status, sources, fields FROM records WHERE id = ?"
    held = db.execute(query, (identity,)).fetchone()
    was_there = held is not None and held[2] != "gone"
    if parts:
        fields, sources = merge(parts, defaults)
        status, content = "changed" if was_there else "new", (_json(sources), _json(fields))
        if was_there and content == held[3:]:
            return False
    elif was_there:
        name, status, content = held[0], "gone", held[3:]
    else:
        return False
    version = held[1] + 1 if held else 1
    db.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
        (max(cursor, last_cursor(db) + 1), identity, name, version, status, *content),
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
