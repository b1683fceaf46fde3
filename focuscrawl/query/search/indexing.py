"""Indexes the database's changes, one batch at a time."""

import logging
import sqlite3
import time
from collections.abc import Callable
from dataclasses import replace

from tantivy import IndexWriter

from focuscrawl.query.search.documents import document_of
from focuscrawl.query.search.files import (
    Bookmark,
    CorruptIndexError,
    IndexFiles,
    detecting_corruption,
)
from focuscrawl.query.search.sources import changes, last_cursors
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)

_HEAP = 24_000_000  # bytes; tantivy writes a segment whenever it has filled them
_BATCH_SECONDS = 5.0  # a reader that stays longer would let the database's log grow
# Documents wait in tantivy's queue, outside its heap, so a batch is bounded in size as well.
_BATCH_CHARACTERS = 8_000_000


def index_batch(folder: Folder, files: IndexFiles, must_stop: Callable[[], bool]) -> None:
    """Index the next changes. Raise filelock's Timeout if another process is indexing.

    The index is rebuilt if it cannot be used.
    """
    with files.lock().acquire(timeout=0.1):
        with folder.reading() as db:
            bookmark = files.bookmark(db)
        if not bookmark.generation:
            bookmark = files.new_generation()
        try:
            _write(folder, files, bookmark, must_stop)
        except CorruptIndexError as error:
            logger.warning("the search index is damaged, and is built again (%s)", error)
            _write(folder, files, files.new_generation(), must_stop)


def _write(
    folder: Folder, files: IndexFiles, bookmark: Bookmark, must_stop: Callable[[], bool]
) -> None:
    with detecting_corruption():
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
    for kind, newest in last_cursors(db).items():
        for entry in changes(db, kind, cursors.get(kind, 0)):
            writer.delete_documents_by_term("key", entry.key)
            if not entry.removed:
                writer.add_document(document_of(entry))
                characters += len(entry.text)
            cursors[kind], last[kind] = entry.cursor, (entry.id, entry.cursor)
            if characters > _BATCH_CHARACTERS or time.monotonic() > deadline or must_stop():
                break
        else:
            cursors[kind] = newest  # past the pages that were never kept
    return replace(bookmark, cursors=cursors, last=last)
