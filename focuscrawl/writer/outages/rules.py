"""Looks again at the URLs that a robots.txt has refused, when it changes."""

import sqlite3

from focuscrawl.core.frontier import Snooze
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.fetch.robots import AGENT, allows
from focuscrawl.frontier.sqlite.queries import disallowed_on, one_disallowed_each
from focuscrawl.storage import outages as tables
from focuscrawl.storage.revisits import RevisitState, save_visit
from focuscrawl.writer.outages.orders import Orders
from focuscrawl.writer.recrawl.schedule import digest_of


class RuleChanges:
    """Puts refused URLs back. A worker refuses again, with no request, what is still forbidden."""

    def __init__(self, db: sqlite3.Connection, orders: Orders) -> None:
        self._db = db
        self._orders = orders

    def begin(self, now: float) -> None:
        """A robots.txt is read only for a queued URL, so queue one where the rules are stale.

        Those that refuse a seed are stale at once.
        """
        refused = one_disallowed_each(self._db, now)
        self._orders.snooze(*(Snooze(origin_of(url), rereads=True) for url in refused))
        self._orders.put_back(refused)

    def read(self, origin: str, rules: str) -> None:
        lines = (line.partition("#")[0].strip() for line in rules.splitlines())
        if tables.save_rules_digest(self._db, origin, digest_of(filter(None, lines))):
            urls = disallowed_on(self._db, origin)
            self._orders.put_back(urls, Reason(Code.RULES_CHANGED))
            for url in urls if self._orders.config.options.recrawl else ():
                save_visit(self._db, RevisitState(url, due_at=0.0))  # as a new link is

    def forbid_all(self, origin: str, rules: str) -> str | None:
        """Return the origin's last good page, if the rules now forbid it and the home page."""
        witness = tables.witness_of(self._db, origin).url
        is_shut = witness and not any(allows(rules, it, AGENT) for it in (witness, f"{origin}/"))
        return witness if is_shut else None
