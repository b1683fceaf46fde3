"""Deals out the pages and the records, with the tables that name a page by its id.

Pages get new ids, in their old order. Their stored cursors become the old export's, so a cursor
that was handed out still means the same.
"""

from array import array
from collections import Counter
from collections.abc import Sequence

from focuscrawl.frontier.sqlite.dealing import Cells, insert, rows_of
from focuscrawl.storage import changes, pages, records, twins
from focuscrawl.storage.changes import Mark
from focuscrawl.storage.cursors import NumberedView
from focuscrawl.storage.database import write_meta
from focuscrawl.storage.peers import PageRef
from focuscrawl.storage.resharding.archive import ArchiveDealer
from focuscrawl.storage.resharding.homes import home_of
from focuscrawl.storage.view import CrawlView

BY_PAGE = (
    "versions", "unread", "bands", "outlines", "strengths", "dropped_texts", "spent_evidence",
    "old_outlines", "attachments", "site_samples", "site_pages",
)  # fmt: skip


class PageDealer:
    """Gives each page its new shard and id, and then copies it."""

    def __init__(self, old: NumberedView, new: CrawlView, archive: ArchiveDealer) -> None:
        self._old, self._new, self._archive = old, new, archive
        ends = [pages.last_page_id(db) for db in old.crawl.dbs]
        self._refs = [array("q", bytes(8 * (end + 1))) for end in ends]  # by old shard and id
        self._counts = [0] * len(new.shards)
        self._recrawls = changes.recrawls(old.crawl)[::-1]
        # The pages from before a recrawl come first, since its mark tells new ones by their ids.
        self._counts_at_marks, starts = [], [0] * len(ends)
        for bounds in (*([it.last_page for it in marks] for marks in self._recrawls), ends):
            for source, (start, end) in enumerate(zip(starts, bounds, strict=True)):
                self._assign(source, start, end)
            starts = list(map(max, starts, bounds))
            self._counts_at_marks.append(list(self._counts))

    def _assign(self, source: int, start: int, end: int) -> None:
        query = "SELECT id, url FROM pages WHERE id > ? AND id <= ? ORDER BY id"
        for page_id, url in self._old.crawl.dbs[source].execute(query, (start, end)):
            shard = home_of(self._new, url)
            self._counts[shard] += 1
            self._refs[source][page_id] = PageRef(shard, self._counts[shard]).stored

    def _new_ref(self, source: int, page_id: int) -> PageRef | None:
        refs = self._refs[source]
        return PageRef.load(refs[page_id]) if page_id < len(refs) and refs[page_id] else None

    def deal(self) -> None:
        for source, db in enumerate(self._old.crawl.dbs):
            for row in rows_of(db, "SELECT * FROM pages ORDER BY id"):
                self._deal_page(source, row)
            for table in BY_PAGE:
                for row in rows_of(db, f"SELECT * FROM {table}"):
                    if ref := self._new_ref(source, row["page"]):
                        row = self._moved(source, row, ref.shard) | {"page": ref.page}
                        insert(self._new.dbs[ref.shard], table, row, "IGNORE")
        for shard in self._new.shards:
            self._pair_twins(shard.number)
            self._count_kept(shard.number)

    def _deal_page(self, source: int, row: Cells) -> None:
        ref = self._new_ref(source, row["id"])
        assert ref is not None
        row = self._moved(source, row, ref.shard) | {"id": ref.page}
        if row["original"] is not None:
            if original := self._new_ref(*PageRef.load(row["original"], source)):
                row["original"] = original.page if original.shard == ref.shard else original.stored
            else:  # a shard that was put back from an older copy has lost it
                row |= {"original": None, "exported": True}
        insert(self._new.dbs[ref.shard], "pages", row)

    def _moved(self, source: int, row: Cells, shard: int) -> Cells:
        if "cursor" in row:
            row["cursor"] = self._old.pages.exported(source, row["cursor"])
        if row.get("warc_file"):
            place = self._archive.place(source, row["warc_file"], row["warc_offset"], shard)
            row["warc_file"], row["warc_offset"] = place or (None, None)
        return row

    def _pair_twins(self, shard: int) -> None:
        db, query = self._new.dbs[shard], "SELECT id, url, original FROM pages WHERE original < 0"
        for page_id, url, stored in db.execute(query):
            original = PageRef.load(stored)
            other = self._new.dbs[original.shard]
            twins.add_twin(db, page_id, stored, pages.page_by_id(other, original.page).url)
            twins.add_twin(other, original.page, PageRef(shard, page_id).stored, url)

    def _count_kept(self, shard: int) -> None:
        db, counts = self._new.dbs[shard], Counter[str]()
        for (page_id,) in db.execute("SELECT id FROM pages WHERE kept AND original IS NULL"):
            verdicts = pages.page_by_id(db, page_id).verdicts
            counts.update((pages.ALL_TOPICS, *pages.kept_by(verdicts)))
        db.executemany("INSERT INTO kept VALUES (?, ?)", counts.items())

    def mark_recrawls(self) -> None:
        """Call when the pages and the records are all there."""
        old = self._old
        for shard, db in enumerate(self._new.dbs):
            marks = [
                Mark(
                    marks[0].at,
                    min(old.pages.before([it.cursor for it in marks]), pages.last_cursor(db)),
                    counts[shard],
                    min(
                        old.records.before([it.record_cursor for it in marks]),
                        records.last_cursor(db),
                    ),
                )
                for marks, counts in zip(self._recrawls, self._counts_at_marks, strict=False)
            ]
            for target in (db, self._new.top)[: 1 if shard else 2]:
                write_meta(target, "recrawls", marks[::-1])


def deal_record(new: CrawlView, row: records.Row) -> None:
    """Each shard that has a part of it gets a share. Call when the parts are all there."""
    query, identity = "SELECT 1 FROM record_parts WHERE record = ?", bytes.fromhex(row["_id"])
    holders: Sequence[int] = [
        n for n, db in enumerate(new.dbs) if db.execute(query, (identity,)).fetchone()
    ]
    for place, shard in enumerate(holders or [home_of(new, row["_sources"][0]["url"])]):
        records.add_share(new.dbs[shard], row, 1 if place else row["_version"])
