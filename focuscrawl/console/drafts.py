"""Keeps the rule studio's unsaved work on the disk.

A browser's own storage would not do: it belongs to a port, which may change with a restart.
"""

import json
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from focuscrawl.console.errors import NotFoundError
from focuscrawl.console.registry import CrawlRegistry
from focuscrawl.console.snapshots import DRAFTS, PAGE_ID, SnapshotCache
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.folder import Folder

_WORK = "work.json"


@dataclass(frozen=True, slots=True)
class Draft:
    """Unsaved work, under the id of the page on which it began."""

    page: str
    saved_at: str
    work: dict[str, Any]  # as the client gave it


class DraftStore:
    """Saves, lists and discards drafts, each with the pages that its clicks refer to."""

    def __init__(self, registry: CrawlRegistry, snapshots: SnapshotCache) -> None:
        self._registry = registry
        self._snapshots = snapshots
        self._lock = threading.Lock()

    def all(self) -> list[Draft]:
        """Return them with the newest first."""
        drafts = []
        for path in self._registry.inside(self._registry.root / DRAFTS).glob(f"*/{_WORK}"):
            with suppress(OSError, ValueError, TypeError):  # it is being discarded, or is not ours
                drafts.append(Draft(path.parent.name, *json.loads(path.read_bytes())))
        return sorted(drafts, key=lambda draft: draft.saved_at, reverse=True)

    def save(self, page: str, others: Iterable[str], work: dict[str, Any]) -> Draft:
        folder, draft = self._folder(page), Draft(page, datetime.now(UTC).isoformat(), work)
        pages = {name: self._snapshots.find(name) for name in (page, *others)}
        with self._lock, Folder(folder).explained():
            folder.mkdir(parents=True, exist_ok=True)
            for name, snapshot in pages.items():
                if not (folder / name).exists():
                    self._registry.write(folder / name, snapshot.to_bytes())
            self._registry.write(folder / _WORK, json.dumps([draft.saved_at, work]).encode())
        return draft

    def discard(self, page: str) -> None:
        folder = self._folder(page)
        with self._lock, Folder(folder).explained(), suppress(FileNotFoundError):
            shutil.rmtree(folder)

    def _folder(self, page: str) -> Path:
        if not PAGE_ID.fullmatch(page):
            raise NotFoundError(Reason(Code.PAGE_CLOSED))
        return self._registry.inside(self._registry.root / DRAFTS / page)
