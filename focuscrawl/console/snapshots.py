"""Fetches the pages that are open in the rule studio, and keeps them."""

import json
import re
import secrets
import threading
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from focuscrawl.config.overrides import Overrides
from focuscrawl.console.errors import NotFoundError
from focuscrawl.console.launcher import launch
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.lookup import Sites, covers
from focuscrawl.frontier.sqlite.host_reports import any_origin_problem
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.replay import archived_response

DRAFTS = ".studio"  # a folder for each piece of unsaved work, with its pages
PAGE_ID = re.compile(r"[0-9a-f]{16}")

_KEPT = 16
_LONGEST_FETCH = 30.0  # seconds
_ONE_PAGE = {
    "max_depth": 0, "retries": 0, "processes": 0, "archive": "all", "sitemaps": "ignore",
    "index": False, "max_time": _LONGEST_FETCH,
}  # fmt: skip


class Snapshot(NamedTuple):
    """A response as it was when the page was opened."""

    body: bytes
    url: str
    content_type: str

    def document(self) -> Document:
        return Document(*self)

    @property
    def is_rendered(self) -> bool:
        """Whether it is what the browser made of the page, which always begins like this."""
        return self.body.startswith(BOM_UTF8 + b"<!doctype html><html")

    def as_read_by(self, site: Site) -> "Snapshot":
        return self._replace(
            content_type=Sites([site]).content_type(self.url, self.body, self.content_type)
        )

    def to_bytes(self) -> bytes:
        return json.dumps([self.url, self.content_type]).encode() + b"\n" + self.body

    @staticmethod
    def from_bytes(data: bytes) -> "Snapshot":
        head, _, body = data.partition(b"\n")
        return Snapshot(body, *json.loads(head))


class SnapshotCache:
    """Keeps the most recently opened pages in memory, each under a random id.

    Those of a draft are on the disk too, and so outlast the console.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._open: dict[str, Snapshot] = {}
        self._fetching = threading.Lock()  # one fetch at a time, for politeness

    def keep(self, snapshot: Snapshot, name: str = "") -> str:
        name = name or secrets.token_hex(8)
        self._open[name] = snapshot
        for old in list(self._open)[:-_KEPT]:
            self._open.pop(old, None)
        return name

    def find(self, name: str) -> Snapshot:
        if snapshot := self._open.get(name):
            return snapshot
        for path in self._home.glob(f"{DRAFTS}/*/{name}") if PAGE_ID.fullmatch(name) else ():
            with suppress(OSError, ValueError):  # its draft is just being discarded
                self.keep(snapshot := Snapshot.from_bytes(path.read_bytes()), name)
                return snapshot
        raise NotFoundError(Reason(Code.PAGE_CLOSED))

    def fetch(self, url: str, fetch_options: Overrides, site: Site | None = None) -> Snapshot:
        """Fetch with a crawl of depth 0, so that robots.txt and --networks apply.

        A `site` lends its headers, its encoding and its actions.
        """
        if site and covers(site, url) and (url.startswith("https:") or not site.is_secure):
            site = replace(site, seeds=(url,), next_page=None, records=())
        else:
            site = Site("any")  # without a site, a crawl turns JSON and feeds away
        with (
            self._fetching,
            Folder(self._home).explained(),
            TemporaryDirectory(prefix=".studio-", dir=self._home) as scratch,
        ):
            folder = Folder(Path(scratch, "page"))  # nested, so the registry does not list it
            folder.path.mkdir()
            options = fetch_options | _ONE_PAGE | {"seeds": (url,), "site": (site,)}
            # Give up at the first fetch error: a crawl would retry for a minute as the user waits.
            crawl = launch(folder, options, lambda: bool(_problem(folder)), 4 * _LONGEST_FETCH)
            if crawl.returncode != 0:
                problem = _problem(folder)
                crawl.kill()
                crawl.wait()
                raise CrawlError(problem or Reason(Code.SLOW_DOWNLOAD))
            return Snapshot(*archived_response(folder, url)).as_read_by(site)


def _problem(folder: Folder) -> Reason | None:
    with suppress(CrawlError), folder.reading() as db:
        return any_origin_problem(db)
    return None
