"""The index's files, and the bookmark that says how far they have followed the database.

- The bookmark is written after tantivy's commit, and indexing an entry twice does no harm. So a
  kill at any point leaves an index that is at least as new as its bookmark.
- Whoever holds the lock may write: a crawl or a search. It is held for one batch at a time.
- A rebuild starts a new generation in a folder of its own, so an open reader is not disturbed.
"""

import json
import re
import secrets
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock
from tantivy import Index

from focuscrawl.search.documents import SCHEMA, TOKENIZER, VERSION
from focuscrawl.search.sources import SOURCES
from focuscrawl.search.tokens import analyzer

FOLDER_NAME = "search-index"

_GENERATION = re.compile("[0-9a-f]{16}")


class DamageError(Exception):
    """tantivy cannot use the files."""


@contextmanager
def damage_noticed() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # tantivy reports all trouble as ValueError, or panics, which is not even an Exception.
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        if number := re.search(r"os error (13|24|27|28|30|122)\b", str(error)):
            raise OSError(int(number[1]), str(error)) from error  # a rebuild would not help
        raise DamageError(str(error)) from error


@dataclass(frozen=True, slots=True)
class Bookmark:
    generation: str
    cursors: dict[str, int] = field(default_factory=dict)  # by kind
    last: dict[str, tuple[str, int]] = field(default_factory=dict)  # an entry's id and cursor
    version: int = VERSION

    def lag(self, cursors: Mapping[str, int]) -> int:
        return sum(max(0, last - self.cursors.get(kind, 0)) for kind, last in cursors.items())

    def fits(self, db: sqlite3.Connection) -> bool:
        """False if the database is another crawl's, or was put back from an older copy."""
        try:
            return all(
                SOURCES[kind].last_cursor(db) >= cursor for kind, cursor in self.cursors.items()
            ) and all(
                (SOURCES[kind].cursor_of(db, entry_id) or 0) >= cursor
                for kind, (entry_id, cursor) in self.last.items()
            )
        except (AttributeError, KeyError, TypeError, ValueError):  # it is JSON, but not ours
            return False


class IndexFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._bookmark = path / "bookmark.json"

    def lock(self) -> FileLock:
        self.path.mkdir(exist_ok=True)
        return FileLock(self.path / "lock")

    def bookmark(self) -> Bookmark | None:
        """None if there is no index of this version. Read it before the database, never after."""
        try:
            found = Bookmark(**json.loads(self._bookmark.read_bytes()))
            return found if found.version == VERSION and _is_generation(found.generation) else None
        except (OSError, TypeError, ValueError):
            return None

    def save(self, bookmark: Bookmark) -> None:
        draft = self._bookmark.with_suffix(".part")
        draft.write_text(json.dumps(asdict(bookmark)), encoding="utf-8")
        draft.replace(self._bookmark)

    def open(self, bookmark: Bookmark) -> Index:
        with damage_noticed():
            index = Index.open(str(self.path / bookmark.generation))
            index.config_reader("manual")
        if index.schema != SCHEMA:
            raise DamageError("it has other fields")
        index.register_tokenizer(TOKENIZER, analyzer())
        return index

    def start_anew(self) -> Bookmark:
        for old in self.path.iterdir():
            if _is_generation(old.name):
                shutil.rmtree(old, ignore_errors=True)
        bookmark = Bookmark(secrets.token_hex(8))
        (self.path / bookmark.generation).mkdir()
        with damage_noticed():
            Index(SCHEMA, str(self.path / bookmark.generation))
        self.save(bookmark)
        return bookmark

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.path.glob("*/*"))

    def copy_to(self, path: Path) -> "IndexFiles":
        """tantivy writes a lock file even to read, so a read-only index is used through a copy."""
        copy = IndexFiles(path)
        if bookmark := self.bookmark():
            source, target = self.path / bookmark.generation, path / bookmark.generation
            try:
                shutil.copytree(source, target, copy_function=_link, ignore=_LOCKS)
                target.chmod(0o700)
            except OSError:
                return copy
            copy.save(bookmark)
        return copy


_LOCKS = shutil.ignore_patterns("*.lock")


def _link(source: str, target: str) -> None:
    """Segments never change, so only the lists of them need a true copy."""
    if source.endswith(".json"):
        shutil.copyfile(source, target)
    else:
        Path(target).symlink_to(Path(source).resolve())


def _is_generation(name: str) -> bool:
    return _GENERATION.fullmatch(name) is not None
