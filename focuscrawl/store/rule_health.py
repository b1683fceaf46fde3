"""Notices when a site has changed, and a rule of its site file no longer matches."""

import json
import sqlite3
from collections.abc import Container, Iterable
from typing import NamedTuple

from focuscrawl.sites.harvest import BROKE_OFF, Check

# This many misses in a row are no chance, for a rule that matched nine pages in ten before them.
STREAK = 5
_RULE = "site = ? AND name = ? AND field = ?"


class Ailing(NamedTuple):
    site: str
    name: str
    field: str  # empty for the rule as a whole
    state: str  # stopped, or never
    pages: int
    example: str
    message: str  # all of the above, as a line for the user


def save_checks(
    db: sqlite3.Connection,
    page: bytes,
    url: str,
    checks: Iterable[Check],
    leading: Container[tuple[str, str]],
) -> None:
    """Replace a page's checks. `leading` has the site and name of the rows that lead to it."""
    held = db.execute("DELETE FROM rule_checks WHERE page = ? RETURNING outcomes", (page,))
    before = {tuple(rule): outcome for (text,) in held for *rule, outcome in json.loads(text)}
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


def ailing_rules(db: sqlite3.Connection) -> list[Ailing]:
    """Return the rules and fields that stopped matching, or that never have."""
    found = []
    for site, name, field, matched, missed, lost, streak, example in db.execute(
        "SELECT * FROM rule_health ORDER BY site, name, field"
    ):
        streak = min(streak, missed)
        # One page may well lose an optional field, but not all of its rows.
        if lost and (not field or lost >= min(matched, STREAK)):
            state, pages, problem = "stopped", lost, "stopped matching on"
        elif streak >= STREAK and matched >= max(STREAK, 9 * (missed - streak)):
            state, pages, problem = "stopped", streak, "stopped matching on the last"
        elif missed and not matched:
            state, pages, problem = "never", missed, "matched nothing on"
        else:
            continue
        rule = f"field {field!r} of {name!r}" if field else f"rule {name!r}"
        count = f"{pages:,} page{'s' * (pages != 1)}"
        message = f"site {site}: {rule} {problem} {count}, such as {example}"
        if field == BROKE_OFF:
            message = f"site {site}: paging broke off at {example}, which has no rows and no total"
        found.append(Ailing(site, name, field, state, pages, example, message))
    return found
