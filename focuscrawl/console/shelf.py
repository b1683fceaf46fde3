"""The served folder: one crawl, or a folder of them. No name in a request leads out of it."""

import os
import re
import threading
from itertools import count
from pathlib import Path

from focuscrawl.console.crawl import Crawl
from focuscrawl.console.refusals import ConflictError, NotFoundError
from focuscrawl.errors import CrawlError
from focuscrawl.search.files import FOLDER_NAME as INDEX
from focuscrawl.store.folder import Folder

SITE_FILES = "site-files"
_NEW_NAME = re.compile(r"[^\W_][\w.-]{0,59}")


class Shelf:
    def __init__(self, path: Path) -> None:
        with Folder(path).explained():
            if path.exists() and not path.is_dir():
                raise CrawlError(f"{path}: is a file, not a folder")
            path.mkdir(parents=True, exist_ok=True)
        self.root = path.resolve()
        self._crawls: dict[str, Crawl] = {}
        self._naming = threading.Lock()

    @property
    def is_one_crawl(self) -> bool:
        return _holds_crawl(self.root)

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
        return is_child and self._holds(path) and _holds_crawl(path)

    def crawl(self, name: str) -> Crawl:
        if not self._has(name):
            raise NotFoundError(f"there is no crawl named {name[:100]!r}")
        path = self.root if self.is_one_crawl else self.root / name
        folder = Folder(path)
        with folder.explained():
            for part in (path, folder.archive, folder.inbox, path / INDEX):
                for link in _links_in(part):
                    self.inside(link)
        return self._crawls.get(name) or self._crawls.setdefault(name, Crawl(name, folder))

    def new_crawl(self, name: str | None, theme: str) -> Crawl:
        """Make an empty folder. With no `name`, it is named after `theme`."""
        if self.is_one_crawl:
            raise ConflictError("one crawl is served; serve the folder above it to make more")
        with self._naming:
            path = self.root / checked_name(name or self._unused_name(theme))
            if self._is_taken(path.name):
                raise ConflictError(f"the name {path.name!r} is taken")
            with Folder(path).explained():
                path.mkdir()
        self._crawls[path.name] = Crawl(path.name, Folder(path))
        return self._crawls[path.name]

    def site_names(self) -> list[str]:
        files = self.inside(self.root / SITE_FILES).glob("*.toml")
        return sorted(f.stem for f in files if self._holds(f) and _NEW_NAME.fullmatch(f.stem))

    def site_file(self, name: str) -> Path:
        return self.inside(self.root / SITE_FILES / f"{checked_name(name)}.toml")

    def saved_site_file(self, name: str) -> Path:
        if name not in self.site_names():
            raise NotFoundError(f"there is no site file named {name[:100]!r}")
        return self.site_file(name)

    def inside(self, path: Path) -> Path:
        if not self._holds(path):
            raise ConflictError(f"{path.name} is a link that leads out of the served folder")
        return path

    def close(self) -> None:
        for crawl in list(self._crawls.values()):
            crawl.close()

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def _is_taken(self, name: str) -> bool:
        return name == SITE_FILES or os.path.lexists(self.root / name)

    def _unused_name(self, theme: str) -> str:
        stem = "-".join(re.findall(r"[^\W_]+", theme.lower()))[:40] or "crawl"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if not self._is_taken(name))


def checked_name(name: str) -> str:
    # A file of that name would make the served folder look like a crawl.
    if not _NEW_NAME.fullmatch(name) or name.lower().startswith(Folder("").database.name):
        raise CrawlError("a name has up to 60 letters, digits, dots and dashes, and no spaces")
    return name


def _links_in(path: Path) -> list[Path]:
    try:
        with os.scandir(path) as entries:
            return [Path(entry) for entry in entries if entry.is_symlink()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _holds_crawl(path: Path) -> bool:
    return os.path.isfile(Folder(path).database)  # noqa: PTH113 (pathlib raises if it may not look)
