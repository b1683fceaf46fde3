"""Notices when a site has changed, and a rule of its site file no longer matches."""

import json
import sqlite3
from collections.abc import Container, Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import BROKE_OFF, Check

# This many misses in a row mean a changed site, if the rule matched nine pages in ten before.
STREAK = 5
_RULE = "site = ? AND name = ? AND field = ?"
_HEALTH = "SELECT site, name, field, matched, missed, lost, streak, example FROM rule_health"
_NAMES = itemgetter(0, 1, 2)


class BrokenRule(NamedTuple):
    """A rule or field of a site file that no longer matches, or never has."""

    site: str
    name: str
    field: str  # empty for the rule as a whole
    state: str  # stopped, or never
    pages: int
    example: str
    message: str  # all of the above, as a line for the user
    message_code: Reason


def save_checks(
    db: sqlite3.Connection,
    page: bytes,
    url: str,
    checks: Iterable[Check],
    leading: Container[tuple[str, str]],
) -> None:
    """Replace a page's checks. `leading` has the site and name of the rows that lead to it."""
    stored = db.execute("DELETE FROM rule_checks WHERE page = ? RETURNING outcomes", (page,))
    before = {tuple(rule): outcome for (text,) in stored for *rule, outcome in json.loads(text)}
    for rule, outcome in before.items():
        db.execute(f"UPDATE rule_health SET {outcome} = {outcome} - 1 WHERE {_RULE}", rule)
    after = []
    for check in checks:
        rule = (check["site"], check["name"], check["field"])
        expected = check["expected"]
        if check.get("detail"):
            if not expected and rule[:2] not in leading:
                continue  # not a detail page, as far as anyone knows
            expected = True
        if check["matched"]:
            outcome, streak = "matched", "0"
        elif before.get(rule, "missed") != "missed":
            outcome, streak = "lost", "streak"
        else:
            outcome, streak = "missed", f"streak + {int(expected and rule not in before)}"
        db.execute("INSERT OR IGNORE INTO rule_health (site, name, field) VALUES (?, ?, ?)", rule)
        db.execute(
            f"""UPDATE rule_health SET {outcome} = {outcome} + 1, streak = {streak},
                    example = CASE WHEN ? OR (? AND NOT lost) THEN ? ELSE example END
                WHERE {_RULE}""",
            (outcome == "lost", outcome == "missed", url, *rule),
        )
        after.append([*rule, outcome])
    if after:
        db.execute("INSERT INTO rule_checks VALUES (?, ?)", (page, json.dumps(after)))


def ailing_rules(*shards: sqlite3.Connection) -> list[BrokenRule]:
    """Return the rules and fields that stopped matching, or that never have."""
    found = []
    rows = sorted((row for db in shards for row in db.execute(_HEALTH)), key=_NAMES)
    for (site, name, field), shares in groupby(rows, _NAMES):
        *counts, examples = list(zip(*shares, strict=True))[3:]
        matched, missed, lost, streak = map(sum, counts)
        example = next(filter(None, examples), "")
        streak = min(streak, missed)
        # One page may well lose an optional field, but not all of its rows.
        if lost and (not field or lost >= min(matched, STREAK)):
            state, pages, problem = "stopped", lost, Code.STOPPED_MATCHING
        elif streak >= STREAK and matched >= max(STREAK, 9 * (missed - streak)):
            state, pages, problem = "stopped", streak, Code.LATELY_UNMATCHED
        elif missed and not matched:
            state, pages, problem = "never", missed, Code.NEVER_MATCHED
        else:
            continue
        rule = (
            Reason(Code.FIELD, repr(field), repr(name)) if field else Reason(Code.RULE, repr(name))
        )
        count = Reason(Code.ONE_PAGE) if pages == 1 else Reason(Code.PAGES, pages)
        message = Reason(problem, site, rule, count, example)
        if field == BROKE_OFF:
            message = Reason(Code.PAGING_BROKE, site, example)
        found.append(BrokenRule(site, name, field, state, pages, example, str(message), message))
    return found
