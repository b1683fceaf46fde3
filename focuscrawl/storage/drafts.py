"""Makes a new crawl folder whole or not at all.

It is built as a draft inside its place, which may be a disk of its own. The database is moved up
last, so what a kill leaves is no crawl folder, and the next try clears it away.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from focuscrawl.core.disk import sync_directory
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import check_whole

_SPARE_SPACE = 64 * 2**20  # bytes that are left for a crawl, which may share the disk


@contextmanager
def drafting(source: Folder, target: Path, purpose: str) -> Iterator[Folder]:
    """Yield an empty draft, which becomes `target` if nothing is raised."""
    final, draft = Folder(target), Folder(target / f"unfinished-{purpose}")
    with source.reading(), final.explained():
        check_whole(source)
        if source.owns(target) or target.resolve().is_relative_to(source.index.resolve()):
            raise CrawlError(f"{target}: is a part of the crawl; choose another name")
        is_new = not target.exists()
        found = set(target.iterdir()) - {draft.path} if target.is_dir() else set()
        was_moving = draft.database.exists() and not final.database.exists()
        if not (is_new or target.is_dir()) or not all(
            was_moving and final.owns(it) for it in found
        ):
            raise CrawlError(f"{target}: exists; a {purpose} needs a new or empty folder")
        target.mkdir(source.path.stat().st_mode & 0o777 | 0o700, parents=True, exist_ok=True)
    with final.explained():
        try:
            for leftover in found:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            clear(draft)
            yield draft
            _publish(draft, target)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
            if is_new and not any(target.iterdir()):
                target.rmdir()


def clear(draft: Folder) -> None:
    shutil.rmtree(draft.path, ignore_errors=True)
    draft.path.mkdir()


def check_room(draft: Folder, needed: int) -> None:
    if shutil.disk_usage(draft.path).free < needed + _SPARE_SPACE:
        raise CrawlError(f"{draft.path.parent}: has no room for a copy of {needed:,} bytes")


def size_of(path: Path) -> int:
    return sum(it.stat().st_size for it in path.rglob("*") if it.is_file())


def _publish(draft: Folder, target: Path) -> None:
    for path in draft.path.rglob("*"):
        if path.is_dir():
            sync_directory(path)
        else:
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    for part in sorted(draft.path.iterdir(), key=lambda it: it == draft.database):
        part.rename(target / part.name)
        sync_directory(target)
    sync_directory(target.resolve().parent)
