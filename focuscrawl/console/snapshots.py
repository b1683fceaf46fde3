"""The pages that are open in the rule studio, each as it was when it was opened."""

import secrets
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from focuscrawl.config.given import Given
from focuscrawl.console.launching import Launch
from focuscrawl.console.refusals import NotFoundError
from focuscrawl.errors import CrawlError
from focuscrawl.sites.document import Document
from focuscrawl.sites.model import Site
from focuscrawl.store.folder import Folder
from focuscrawl.store.replay import archived_response

_KEPT = 16
_LONGEST_FETCH = 30.0  # seconds
_ONE_PAGE = {
    "max_depth": 0, "retries": 0, "processes": 0, "archive": "all", "sitemaps": "ignore",
    "index": "no", "max_time": _LONGEST_FETCH,
    "site": (Site("any"),),  # without a site, a crawl turns JSON and feeds away
}  # fmt: skip


class Snapshot(NamedTuple):
    body: bytes
    url: str
    content_type: str

    def document(self) -> Document:
        return Document(*self)


class Snapshots:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._open: dict[str, Snapshot] = {}
        self._fetching = threading.Lock()  # one at a time, as a crawl asks a host

    def keep(self, snapshot: Snapshot) -> str:
        name = secrets.token_hex(8)
        self._open[name] = snapshot
        for old in list(self._open)[:-_KEPT]:
            self._open.pop(old, None)
        return name

    def find(self, name: str) -> Snapshot:
        if snapshot := self._open.get(name):
            return snapshot
        raise NotFoundError("the page is no longer open; open it again")

    def fetch(self, url: str, manners: Given) -> Snapshot:
        """Fetch by a crawl that follows no links, and so with robots.txt and every guard."""
        with (
            self._fetching,
            Folder(self._home).explained(),
            TemporaryDirectory(prefix=".studio-", dir=self._home) as scratch,
        ):
            folder = Folder(Path(scratch, "page"))  # a level down, where no crawl is looked for
            folder.path.mkdir()
            with Launch(folder, manners | _ONE_PAGE | {"seeds": (url,)}) as launch:
                _await_page(launch, folder)
                launch.check()
            return Snapshot(*archived_response(folder, url))


def _await_page(launch: Launch, folder: Folder) -> None:
    """A crawl tries an unreachable host for a minute, but here someone is waiting."""
    for _ in range(int(4 * _LONGEST_FETCH / 0.25)):
        with suppress(subprocess.TimeoutExpired):
            launch.process.wait(0.25)
            return
        if problem := _problem(folder):
            break
    launch.process.kill()
    launch.process.wait()
    raise CrawlError(problem or "the download takes too long")


def _problem(folder: Folder) -> str | None:
    with suppress(CrawlError), folder.reading() as db:
        problem: str | None = db.execute("SELECT max(problem) FROM origins").fetchone()[0]
        return problem
    return None
