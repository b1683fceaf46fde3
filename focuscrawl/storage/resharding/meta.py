"""Deals out the `meta` table: what held for the old shards together holds for the new ones."""

import json
import sqlite3
from typing import Any

from focuscrawl.storage.database import write_meta
from focuscrawl.storage.view import CrawlView, summed

# These belong to the old folder alone: its place in Redis, and what its shards knew of each other.
_LEFT_BEHIND = (
    "id", "name", "stream_head", "load", "shards", "catalogued", "bulletins", "changes", "retries",
    "recrawls", "bloom",
)  # fmt: skip
_FROM_THE_TOP = ("options", "spider", "round", "run", "reprocessing")


def deal_meta(old: CrawlView, new: CrawlView) -> None:
    top, shards = _all_of(old.top), list(map(_all_of, old.dbs))
    common = shards[0] | {name: top[name] for name in _FROM_THE_TOP if name in top}
    common["pass"] = any(old.metas("pass"))
    for name, unknown in ("judged", {}), ("editions", None):
        if any(value != common.get(name) for value in old.metas(name)):
            common[name] = unknown
    rules: dict[str, dict[str, None]] = {}
    for pattern, others in (it for meta in shards for it in meta.get("forgotten", {}).items()):
        rules.setdefault(pattern, {}).update(dict.fromkeys(others))
    common["forgotten"] = {pattern: list(others) for pattern, others in rules.items()}
    common["run"] = common.get("run", {}) | {"found": None, "faults": [], "waiting": None}
    for name in ("unsure", "recrawled"):
        common.pop(name, None)
    for db in dict.fromkeys((new.top, *new.dbs)):
        for name, value in common.items():
            write_meta(db, name, value)
    for name, value in _sums(shards, common["run"]).items():
        write_meta(new.dbs[0], name, value)
    write_meta(new.top, "shards", len(new.shards))


def _sums(shards: list[dict[str, Any]], run: dict[str, Any]) -> dict[str, Any]:
    """Return what readers add up over the shards. The first one gets all of it."""
    runs = [meta.get("run", {}) for meta in shards]
    found = [it["found"] for it in runs if it.get("found") is not None]
    faults = list(dict.fromkeys(fault for it in runs for fault in it.get("faults", ())))
    sums: dict[str, Any] = {
        "run": run | {"found": summed(found) if found else None, "faults": faults},
        "unsure": summed(meta.get("unsure", {}) for meta in shards),
    }
    if days := summed(dict([meta["recrawled"]]) for meta in shards if "recrawled" in meta):
        sums["recrawled"] = max(days.items())
    return sums


def _all_of(db: sqlite3.Connection) -> dict[str, Any]:
    rows = db.execute("SELECT name, value FROM meta")
    return {name: json.loads(value) for name, value in rows if name not in _LEFT_BEHIND}
