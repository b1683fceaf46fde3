"""Whether `forget` has work left in the folder's files. `status` asks, so this imports little."""

import sqlite3

from focuscrawl.storage.database import read_meta

PURGE = "purge"  # in `meta`: what is left to do in the files, until the last trace is gone


def is_purged(db: sqlite3.Connection) -> bool:
    return read_meta(db, PURGE) is None
