"""Finds crawls and site files by name in the served folder."""

import os
import re
import shutil
import threading
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

from focuscrawl.console.errors import ConflictError, NotFoundError
from focuscrawl.console.handle import CrawlHandle
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder

SITE_FILES = "site-files"
BACKUPS = "backups"
_NEW_NAME = re.compile(r"[^\W_][\w. -]{0,59}(?<! )")


class CrawlRegistry:
    """Maps names to the crawls in a folder, or to the one crawl that the folder is.

    Neither a name nor a symbolic link can lead out of the folder.
    """

    def __init__(self, path: Path) -> None:
        with Folder(path).explained():
            if path.exists() and not path.is_dir():
                raise CrawlError(f"{path}: is a file, not a folder")
            path.mkdir(parents=True, exist_ok=True)
        self.root = path.resolve()
        self._crawls: dict[str, CrawlHandle] = {}
        self._naming = threading.Lock()

    @property
    def is_one_crawl(self) -> bool:
        return _is_crawl(self.root)

    def names(self) -> list[str]:
        if self.is_one_crawl:
            return [self.root.name]
        with Folder(self.root).explained():
            return sorted(path.name for path in self.root.iterdir() if self._has(path.name))

    def _has(self, name: str) -> bool:
        if self.is_one_crawl:
            return name == self.root.name
        path = self.root / name
        is_child = name.isprintable() and path.name == name != ".."
        return is_child and self._contains(path) and _is_crawl(path)

    def crawl(self, name: str) -> CrawlHandle:
        if not self._has(name):
            raise NotFoundError(Reason(Code.NO_CRAWL, repr(name[:100])))
        path = self.root if self.is_one_crawl else self.root / name
        folder = Folder(path)
        with folder.explained():
            folders = (folder, *map(Folder, folder.shards.glob("*")))
            parts = (part for it in folders for part in (it.path, it.archive, it.inbox, it.index))
            for part in filter(Path.is_dir, (folder.shards, *parts)):
                for link in filter(Path.is_symlink, part.iterdir()):
                    self.inside(link)
        return self._crawls.get(name) or self._crawls.setdefault(name, CrawlHandle(name, folder))

    def new_crawl(self, name: str | None, hint: str) -> CrawlHandle:
        """Make an empty folder. With no `name`, it is named after `hint`."""
        self._require_many()
        with self._naming:
            path = self._free_path(name or self._unused_name(hint))
            with Folder(path).explained():
                path.mkdir()
        self._crawls[path.name] = CrawlHandle(path.name, Folder(path))
        return self._crawls[path.name]

    def rename(self, crawl: CrawlHandle, name: str) -> CrawlHandle:
        self._require_many()
        if name == crawl.name:
            return crawl
        with crawl.closed(), self._naming:
            path = crawl.folder.path.rename(self._free_path(name))
            self._crawls.pop(crawl.name, None)
            renamed = self._crawls[path.name] = CrawlHandle(path.name, Folder(path))
        renamed.password = crawl.password
        return renamed

    def delete(self, crawl: CrawlHandle) -> None:
        self._require_many()
        with crawl.closed():
            # It moves out of sight first, so that no half of a crawl is ever listed.
            trash = Path(mkdtemp(prefix=".deleted-", dir=self.root))
            try:
                crawl.folder.path.rename(trash / "crawl")
                self._crawls.pop(crawl.name, None)
            finally:
                shutil.rmtree(trash)

    def _require_many(self) -> None:
        if self.is_one_crawl:
            raise ConflictError(Reason(Code.ONE_CRAWL_SERVED))

    def _free_path(self, typed: str) -> Path:
        name = checked_name(" ".join(typed.split()))  # an input method may give a wide space
        if self._is_taken(name):
            raise ConflictError(Reason(Code.NAME_TAKEN, repr(name)))
        return self.root / name

    def site_names(self) -> list[str]:
        files = self.inside(self.root / SITE_FILES).glob("*.toml")
        return sorted(f.stem for f in files if self._contains(f) and _NEW_NAME.fullmatch(f.stem))

    def site_file(self, name: str) -> Path:
        return self.inside(self.root / SITE_FILES / f"{checked_name(name)}.toml")

    def saved_site_file(self, name: str) -> Path:
        if name not in self.site_names():
            raise NotFoundError(Reason(Code.NO_SITE_FILE, repr(name[:100])))
        return self.site_file(name)

    def write(self, path: Path, data: bytes) -> None:
        """Replace a file in one step, so that a kill leaves the old one or the new."""
        partial = self.inside(path.with_suffix(".draft"))
        partial.write_bytes(data)
        partial.replace(path)

    def inside(self, path: Path) -> Path:
        if not self._contains(path):
            raise ConflictError(f"{path.name} is a link that leads out of the served folder")
        return path

    def close(self) -> None:
        for crawl in list(self._crawls.values()):
            crawl.close()

    def _contains(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def _is_taken(self, name: str) -> bool:
        return name in (SITE_FILES, BACKUPS) or os.path.lexists(self.root / name)

    def _unused_name(self, hint: str) -> str:
        stem = "-".join(re.findall(r"[^\W_]+", hint.lower()))[:40] or "crawl"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if not self._is_taken(name))


def checked_name(name: str) -> str:
    # A file of that name would make the served folder look like a crawl.
    if not _NEW_NAME.fullmatch(name) or name.lower().startswith(Folder("").database.name):
        raise CrawlError(Reason(Code.BAD_NAME))
    return name


def _is_crawl(path: Path) -> bool:
    return os.path.isfile(Folder(path).database)  # noqa: PTH113 (pathlib raises if it may not look)
