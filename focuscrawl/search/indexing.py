"""Brings the index nearer to the database, one batch at a time."""

import logging
import sqlite3
import time
from collections.abc import Callable
from dataclasses import replace

from tantivy import IndexWriter

from focuscrawl.search.documents import document_of
from focuscrawl.search.files import Bookmark, DamageError, IndexFiles, damage_noticed
from focuscrawl.search.sources import SOURCES
from focuscrawl.store.folder import Folder

logger = logging.getLogger(__name__)

_HEAP = 24_000_000  # bytes; tantivy writes a segment whenever it has filled them
_BATCH_SECONDS = 5.0  # a reader that stays longer would let the database's log grow
# Documents wait in tantivy's queue, outside its heap, so a batch is bounded in size as well.
_BATCH_CHARACTERS = 8_000_000


def index_batch(
    folder: Folder,
    files: IndexFiles,
    must_stop: Callable[[], bool] = lambda: False,
    damaged: str | None = None,
) -> None:
    """Index the next changes. Raise filelock's Timeout if someone else is at it.

    The index is begun anew if it cannot be used, or is still of the `damaged` generation.
    """
    with files.lock().acquire(timeout=0.1):
        bookmark = files.bookmark()
        with folder.reading() as db:
            if bookmark is None or bookmark.generation == damaged or not bookmark.fits(db):
                bookmark = files.start_anew()
        try:
            _write(folder, files, bookmark, must_stop)
        except DamageError as error:
            logger.warning("the search index is damaged, and is built again (%s)", error)
            _write(folder, files, files.start_anew(), must_stop)


def _write(
    folder: Folder, files: IndexFiles, bookmark: Bookmark, must_stop: Callable[[], bool]
) -> None:
    with damage_noticed():
        writer = files.open(bookmark).writer(_HEAP, num_threads=1)
        try:
            writer.garbage_collect_files()  # a killed writer's files would be in the way
            with folder.reading() as db:
                bookmark = _add_changes(db, writer, bookmark, must_stop)
            writer.commit()
            files.save(bookmark)
        finally:
            writer.wait_merging_threads()


def _add_changes(
    db: sqlite3.Connection, writer: IndexWriter, bookmark: Bookmark, must_stop: Callable[[], bool]
) -> Bookmark:
    cursors, last = dict(bookmark.cursors), dict(bookmark.last)
    deadline, characters = time.monotonic() + _BATCH_SECONDS, 0
    for kind, source in SOURCES.items():
        for entry in source.changes(db, cursors.get(kind, 0)):
            writer.delete_documents_by_term("key", entry.key)
            if not entry.removed:
                writer.add_document(document_of(entry))
                characters += len(entry.text)
            cursors[kind], last[kind] = entry.cursor, (entry.id, entry.cursor)
            if characters > _BATCH_CHARACTERS or time.monotonic() > deadline or must_stop():
                break
        else:
            cursors[kind] = source.last_cursor(db)  # past the pages that were never kept
    return replace(bookmark, cursors=cursors, last=last)
