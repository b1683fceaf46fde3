"""Lets a stored page into the collection, or out of it, when its verdicts change.

A late verdict never takes the collection past `--max-kept`. A page that qualifies waits, and the
best of those that wait get any room there is.
"""

import sqlite3
from collections.abc import Callable

from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.storage import pages, texts
from focuscrawl.storage.fetched import is_kept
from focuscrawl.storage.pages import SURPLUS, StoredPage
from focuscrawl.storage.saving import change_verdicts
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.learning.rereading import from_archive

_AT_ONCE = 200


class Admission:
    """Applies new verdicts to stored pages, within the room that is left.

    `on_kept` hears of each page that enters. `fetch_again` is asked for one that has no text.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        most: int | None,
        on_kept: Callable[[StoredPage], None],
        fetch_again: Callable[[str, dict[str, Verdict]], None],
    ) -> None:
        self._db = db
        self._archive = archive
        self.most = most
        self._on_kept = on_kept
        self._fetch_again = fetch_again

    def apply(self, page: StoredPage, verdicts: dict[str, Verdict]) -> None:
        dropped = None if page.dropped == SURPLUS else page.dropped
        if self.most is not None and needs_room(verdicts, dropped):
            had_no_place = page.kept and not needs_room(page.verdicts, None)  # a label kept it
            if not page.kept or (had_no_place and pages.kept_count(self._db) > self.most):
                dropped = SURPLUS
        self._change(page, verdicts, dropped)

    def waiting(self) -> list[StoredPage]:
        """Return pages that there is room for."""
        room = _AT_ONCE if self.most is None else self.most - pages.kept_count(self._db)
        return pages.best_surplus(self._db, min(room, _AT_ONCE)) if room > 0 else []

    def admit(self) -> None:
        for page in self.waiting():
            self._change(page, page.verdicts, None)

    def _change(
        self, page: StoredPage, verdicts: dict[str, Verdict], dropped: Reason | None
    ) -> None:
        text = restored = None
        if is_kept(verdicts, dropped) and not page.has_text:
            text = texts.text_of(self._db, page.id)
            if text is None and (restored := from_archive(self._archive, page)):
                text = restored.text
            if text is None:
                self._fetch_again(page.url, verdicts)
        entered = change_verdicts(self._db, page, verdicts, dropped, text, restored)
        for each in entered:
            self._on_kept(each)


def needs_room(verdicts: dict[str, Verdict], dropped: Reason | None) -> bool:
    """Whether a page qualifies, and not by the user's own word, which outranks the budget."""
    is_asked_for = any(verdict.kept and verdict.is_label for verdict in verdicts.values())
    return is_kept(verdicts, dropped) and not is_asked_for
