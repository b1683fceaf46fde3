"""Manages the index's files, and the bookmark that says how far they follow the database.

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
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock
from tantivy import Index

from focuscrawl.query.search.documents import SCHEMA, TOKENIZER, VERSION
from focuscrawl.query.search.sources import cursor_of, last_cursors
from focuscrawl.query.search.tokens import analyzer

_GENERATION = re.compile("[0-9a-f]{16}")


class CorruptIndexError(Exception):
    """tantivy cannot use the files."""


@contextmanager
def detecting_corruption() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # tantivy reports every failure as ValueError, or panics, which is not even an Exception.
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        # A rebuild would not cure a lack of permission, file handles or space.
        if number := re.search(r"os error (13|24|27|28|30|122)\b", str(error)):
            raise OSError(int(number[1]), str(error)) from error
        raise CorruptIndexError(str(error)) from error


@dataclass(frozen=True, slots=True)
class Bookmark:
    """The last database cursors that one generation of the index holds."""

    generation: str = ""  # empty if there is no usable index
    cursors: dict[str, int] = field(default_factory=dict)  # by kind
    last: dict[str, tuple[str, int]] = field(default_factory=dict)  # an entry's id and cursor
    version: int = VERSION

    def lag(self, cursors: Mapping[str, int]) -> int:
        return sum(max(0, last - self.cursors.get(kind, 0)) for kind, last in cursors.items())

    def fits(self, db: sqlite3.Connection) -> bool:
        """False if the database is another crawl's, or was put back from an older copy."""
        newest = last_cursors(db)
        return all(newest[kind] >= cursor for kind, cursor in self.cursors.items()) and all(
            cursor_of(db, kind, entry_id) >= cursor
            for kind, (entry_id, cursor) in self.last.items()
        )


class IndexFiles:
    """Opens, locks and replaces the index in one folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.corrupt = ""  # a generation that has to be built again
        self._bookmark = path / "bookmark.json"

    def lock(self) -> FileLock:
        self.path.mkdir(exist_ok=True)
        return FileLock(self.path / "lock")

    def bookmark(self, db: sqlite3.Connection) -> Bookmark:
        """Return an empty one if there is no sound index of this version and this database.

        The view of `db` must be no older than the bookmark, or a good index looks foreign.
        """
        with suppress(OSError, AttributeError, KeyError, TypeError, ValueError):  # lost or garbled
            found = Bookmark(**json.loads(self._bookmark.read_bytes()))
            is_ours = found.version == VERSION and _GENERATION.fullmatch(found.generation)
            if is_ours and found.generation != self.corrupt and found.fits(db):
                return found
        return Bookmark()

    def save(self, bookmark: Bookmark) -> None:
        draft = self._bookmark.with_suffix(".part")
        draft.write_text(json.dumps(asdict(bookmark)), encoding="utf-8")
        draft.replace(self._bookmark)

    def open(self, bookmark: Bookmark) -> Index:
        with detecting_corruption():
            index = Index.open(str(self.path / bookmark.generation))
            index.config_reader("manual")
        if index.schema != SCHEMA:
            raise CorruptIndexError("it has other fields")
        index.register_tokenizer(TOKENIZER, analyzer())
        return index

    def new_generation(self) -> Bookmark:
        self.clear()
        bookmark = Bookmark(secrets.token_hex(8))
        (self.path / bookmark.generation).mkdir()
        with detecting_corruption():
            Index(SCHEMA, str(self.path / bookmark.generation))
        self.save(bookmark)
        return bookmark

    def clear(self) -> bool:
        """Remove every generation, and return whether they are gone. Hold the lock for it.

        A deleted document's terms stay in its segment for as long as that is not merged.
        """
        self._bookmark.unlink(missing_ok=True)
        generations = [old for old in self.path.iterdir() if _GENERATION.fullmatch(old.name)]
        for old in generations:
            shutil.rmtree(old, ignore_errors=True)  # Windows refuses while it is open
        return not any(map(Path.exists, generations))

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.path.glob("*/*"))

    def copy_to(self, path: Path, bookmark: Bookmark) -> "IndexFiles":
        """tantivy writes a lock file even to read, so a read-only index is used through a copy."""
        copy = IndexFiles(path)
        if bookmark.generation:
            source, target = self.path / bookmark.generation, path / bookmark.generation
            locks = shutil.ignore_patterns("*.lock")
            with suppress(OSError):  # with no bookmark, the copy is built anew
                shutil.copytree(source, target, copy_function=_link, ignore=locks)
                target.chmod(0o700)
                copy.save(bookmark)
        return copy


def _link(source: str, target: str) -> None:
    """Segments never change, so only the lists of them need a true copy."""
    if source.endswith(".json"):
        shutil.copyfile(source, target)
    else:
        Path(target).symlink_to(Path(source).resolve())
