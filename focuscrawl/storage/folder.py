"""A crawl folder: where its parts are, who may write to it, and which format it has."""

import errno
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focuscrawl.core.disk import sync_directory
from focuscrawl.errors import CrawlError
from focuscrawl.storage.database import APPLICATION_ID, FORMAT, create_tables, format_of

if TYPE_CHECKING:
    from filelock import BaseFileLock

LEAST_FREE_SPACE = 2**20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FolderInUseError(CrawlError):
    """Another process is the folder's writer."""


class WriterConnection(sqlite3.Connection):
    """In a sharded crawl it leads to the other shards, which any change to a page may reach."""

    peers: Any = None  # a `Peers`, which is made of folders; see `peers_of`

    def close(self) -> None:
        if self.peers:
            self.peers.close()
        super().close()


class Folder:
    """The paths of one crawl, its lock, and connections to its database."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on ~nobody)
        self.database = self.path / "crawl.sqlite"
        self.catalogue = self.path / "catalogue.sqlite"
        self.archive = self.path / "warc"
        self.inbox = self.path / "inbox"
        self.log = self.path / "crawl.log"
        self.index = self.path / "search-index"
        self.bloom = self.path / "finished.bloom"
        self.notified = self.path / "notified"
        self.shards = self.path / "shards"
        self.cursors = self.path / "cursors.sqlite"
        self._lock_file = self.path / "lock"
        # It stays behind only when a writer dies, and removing it needs no disk space.
        self._running = self.path / "running"
        self._lock: BaseFileLock | None = None

    def __str__(self) -> str:
        return str(self.path)

    def owns(self, path: Path) -> bool:
        """Whether writing to `path` would harm the crawl."""
        path, home = path.resolve(), self.path.resolve()
        if path == home or not path.is_relative_to(home):
            return False
        parts = [self.archive, self.inbox, self.log, self.bloom, self.notified, self.shards]
        parts += [self._lock_file, self._running]
        name = path.relative_to(home).parts[0]
        databases = (self.database.name, self.cursors.name, self.catalogue.name)  # with side files
        return name.startswith(databases) or name in [part.name for part in parts]

    @property
    def has_crawl(self) -> bool:
        with self.explained():
            return self.database.exists()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield one consistent, read-only view, also while a crawl writes."""
        with self._database_explained():
            if not self.database.is_file():
                raise CrawlError(f"{self}: not a crawl folder (it has no {self.database.name})")
            with closing(self._connect_read_only()) as db:
                db.execute("BEGIN")
                if not self._check_format(db):
                    raise CrawlError(f"{self}: the crawl has not begun")
                yield db

    @contextmanager
    def watching(self) -> Iterator[sqlite3.Connection]:
        """Yield a read-only connection in which each query sees the latest commit."""
        with self.reading() as db:
            db.rollback()
            db.execute("PRAGMA cache_size = 64")  # each commit empties it
            yield db

    def _connect_read_only(self) -> sqlite3.Connection:
        uri = f"{self.database.resolve().as_uri()}?mode=ro"
        db = sqlite3.connect(
            uri, uri=True, isolation_level=None, timeout=30, check_same_thread=False
        )
        try:
            db.execute("PRAGMA user_version")
        except sqlite3.OperationalError:
            db.close()
            if Path(f"{self.database}-wal").exists():
                raise
            # On a read-only or full disk SQLite cannot make its side files, and needs none.
            return sqlite3.connect(f"{uri}&immutable=1", uri=True, isolation_level=None)
        return db

    def lock(self) -> None:
        """Become the folder's one writer. The system frees the lock when its holder dies."""
        from filelock import FileLock, Timeout

        with self.explained():
            if self.path.exists() and not self.path.is_dir():
                raise CrawlError(f"{self}: is a file, not a folder")
            for part in (self.archive, self.inbox, self.bloom, self._running):
                if part.exists() and not self.database.exists():
                    raise CrawlError(f"{self}: has a {part.name!r} but no {self.database.name}")
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._lock_file, thread_local=False)
            try:
                lock.acquire(timeout=1)  # `is_running` takes it for a moment
            except Timeout:
                raise FolderInUseError(f"{self}: in use by a running crawl") from None
            self._lock = lock

    def unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    def is_running(self) -> bool:
        if not self._running.exists():
            return False
        if sys.platform != "win32":  # askers share the lock, so none has to wait for another
            import fcntl

            try:
                with self._lock_file.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError as error:
                return not isinstance(error, FileNotFoundError)
            return False
        from filelock import FileLock, Timeout

        try:
            with FileLock(self._lock_file, timeout=0.1):
                return False
        except (Timeout, PermissionError):
            return True

    def writing(self) -> WriterConnection:
        """Open the database of a locked folder, and make it if it is new."""
        with self.explained():
            self.check_space()
            db = sqlite3.connect(
                self.database,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=512,
                factory=WriterConnection,
            )
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        exists = self._check_format(db)
        if not exists and any(self.archive.glob("*.warc.gz")):
            raise CrawlError(f"{self}: has WARC files, but {self.database.name} holds no crawl")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA cache_size = -32768")
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("PRAGMA wal_autocheckpoint = 4000")
        db.execute(f"PRAGMA journal_size_limit = {2**25}")  # it shrinks again after a long read
        if not exists:
            create_tables(db)
        elif format_of(db) < FORMAT:
            from focuscrawl.storage.migrations import migrate  # NumPy is slow to load

            migrate(db)
        self.archive.mkdir(exist_ok=True)
        self.inbox.mkdir(exist_ok=True)
        sync_directory(self.path)

    def _check_format(self, db: sqlite3.Connection) -> bool:
        """Return whether the database holds a crawl; raise if it holds something unknown."""
        application, version, tables = db.execute(
            """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version"""
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise CrawlError(f"{self.database}: not a focuscrawl database")
        if version > FORMAT:
            raise CrawlError(
                f"{self}: has format {version}, from a newer focuscrawl; this one reads up to "
                f"format {FORMAT}, so upgrade it"
            )
        return bool(tables)

    @property
    def was_killed(self) -> bool:
        """Whether the last writer died. Only the holder of the lock can tell."""
        return self._running.exists()

    def mark_running(self) -> None:
        self._running.touch()
        sync_directory(self.path)

    def mark_stopped(self) -> None:
        with suppress(OSError):
            self._running.unlink()

    def check_space(self) -> None:
        if shutil.disk_usage(self.path).free < LEAST_FREE_SPACE:
            raise self._full()

    def _full(self) -> CrawlError:
        return CrawlError(f"{self}: the disk is full; nothing is lost, so free space and run again")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the folder's disk and database errors into one line."""
        try:
            with self._database_explained():
                yield
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise self._full() from error
            raise CrawlError(f"{error.filename or self}: {error.strerror or error}") from error

    @contextmanager
    def _database_explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_FULL":
                raise self._full() from error
            hint = "; is the disk full?" if name.startswith("SQLITE_IOERR") else ""
            raise CrawlError(f"{self.database}: {error}{hint}") from error
