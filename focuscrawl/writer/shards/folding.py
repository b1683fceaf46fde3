"""Finishes the folding of duplicates across shards, which no one transaction can do.

A page that is kept looks for its original in the catalogue, and mostly finds it then. For the rest:

1. An original is entered in the catalogue only after its commit, and then looks at the entries that
   have come in between. So of two copies that arrive at once, the later entry meets the earlier.
2. It stays in `uncatalogued` until that is done, so a kill only repeats the work.
3. A shard changes only its own pages, and sends a `Notice` where another's may have to follow.
"""

import sqlite3
from collections.abc import Callable, Iterable, Sequence

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage import duplicates, twins
from focuscrawl.storage.catalogue import CatalogueBusyError
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.duplicates import nearest_original
from focuscrawl.storage.pages import StoredPage, last_page_id, page_by_id
from focuscrawl.storage.peers import Ask, Notice, PageRef, Peers
from focuscrawl.storage.saving import drop_page, settle_again, touch
from focuscrawl.storage.trail import end_of

_AT_ONCE = 200


class Folding:
    """One shard's part. `on_kept` hears of a copy that has become an original."""

    def __init__(
        self, db: sqlite3.Connection, peers: Peers, on_kept: Callable[[StoredPage], None]
    ) -> None:
        self._db = db
        self._peers = peers
        self._on_kept = on_kept
        self._entered: list[int] = []  # pages, since the last transaction
        self._last_entry = 0
        self._found: list[tuple[int, int]] = []  # such pages, each with an earlier copy of it
        self._has_backlog = True

    def recover(self) -> None:
        """Enter all originals again if the catalogue is new, or has lost its last commits."""
        entered = self._peers.catalogue.last_entries().get(self._peers.number, 0)
        if (known := read_meta(self._db, "catalogued")) is None or entered < known:
            twins.note_uncatalogued(self._db)
            write_meta(self._db, "catalogued", 0)

    def enter(self) -> bool:
        """Call after each commit. Return whether `apply` has work that should not wait."""
        db, peers, fresh = self._db, self._peers, self._peers.new_originals
        if not (fresh or self._has_backlog):
            return False
        page_ids = twins.uncatalogued(db, _AT_ONCE)
        self._has_backlog = len(page_ids) == _AT_ONCE
        pages = {it: fresh.get(it) or self._read_bands(it) for it in page_ids}
        fresh.clear()
        if not pages:
            return False
        rows = [(peers.ref(page_id), bands) for page_id, (bands, _) in pages.items()]
        try:
            entries = peers.catalogue.enter(peers.number, rows)
        except CatalogueBusyError:
            self._has_backlog = True
            return False
        self._entered, self._last_entry = page_ids, entries[-1]
        for page_id, (bands, met) in pages.items():
            has_missed_some = bands and met + 1 < entries[0]
            if has_missed_some and (original := self._between(page_id, bands, met, entries[0])):
                self._found.append((page_id, original))
        return bool(self._found) or self._has_backlog

    def _between(self, page_id: int, bands: Sequence[int], after: int, before: int) -> int | None:
        """Return a page's original among the entries between these two."""
        others = duplicates.far_pages(self._peers, bands, after, before)
        text = duplicates.text_of_original(self._db, page_id) if others else None
        return nearest_original(self._db, text, others) if text else None

    def _read_bands(self, page_id: int) -> tuple[list[int], int]:
        text = duplicates.text_of_original(self._db, page_id)
        return text.bands if text else [], 0

    def apply(self) -> None:
        """Call first in each transaction."""
        db, peers = self._db, self._peers
        if self._entered:
            twins.note_catalogued(db, self._entered)
            write_meta(db, "catalogued", self._last_entry)
        found, self._found, self._entered = self._found, [], []
        for page_id, ref in found:
            page, earlier = page_by_id(db, page_id), twins.far_page(peers, ref)
            if earlier and duplicates.outranks(db, page.url, earlier.url):
                peers.notices.append(Notice(Ask.ORIGINAL, ref, peers.ref(page_id)))
            elif _is_original(page):
                settle_again(db, page, ref)

    def receive(self, notices: Iterable[Notice]) -> None:
        for ask, ours, theirs in notices:
            page_id, other = PageRef.load(ours).page, twins.far_page(self._peers, theirs)
            if other and page_id <= last_page_id(self._db):
                answer = self._list_copy if ask is Ask.COPY else self._look_for_original
                answer(page_by_id(self._db, page_id), theirs, other)

    def _list_copy(self, page: StoredPage, ref: int, copy: StoredPage) -> None:
        db, ours = self._db, self._peers.ref(page.id)
        if copy.original != ours:
            has_changed = _is_original(page) and twins.remove_twin(db, page.id, ref)
        elif (text := duplicates.text_at(db, ref)) and nearest_original(db, text, [page.id]):
            has_changed = twins.add_twin(db, page.id, ref, copy.url)
        else:  # it has chosen this page as it was a moment ago
            self._peers.notices.append(Notice(Ask.ORIGINAL, ref, ours))
            return
        if has_changed:
            touch(db, page.id)

    def _look_for_original(self, page: StoredPage, ref: int, other: StoredPage) -> None:
        db = self._db
        if page.original == ref:  # which has changed
            settle_again(db, page)
            page = page_by_id(db, page.id)
            if page.original == ref:  # its shard may have struck this page off meanwhile
                self._peers.notices.append(Notice(Ask.COPY, ref, self._peers.ref(page.id)))
            elif page.original:
                return
            elif url_key(end_of(self._peers.crawl, page.url)) == url_key(other.url):
                drop_page(db, page, Reason(Code.MOVED, other.url))  # its text is only an older one
            else:
                self._on_kept(page)
        elif (text := duplicates.text_of_original(db, page.id)) and (
            duplicates.outranks(db, other.url, page.url) and nearest_original(db, text, [ref])
        ):
            settle_again(db, page, ref)


def _is_original(page: StoredPage) -> bool:
    return page.kept and page.original is None
