"""`focuscrawl.open`: reads a crawl folder, also while a crawl writes to it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from focuscrawl.core.page import PageType
from focuscrawl.errors import CrawlError
from focuscrawl.query.export.page_types import of_types
from focuscrawl.query.rows import page_rows, record_rows
from focuscrawl.query.status import status_of
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.view import viewing


class CrawlFolder:
    """The results of a crawl, as plain dicts. Each call reads each shard as of one commit."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path: Path = Folder(Path(path)).path.absolute()  # the working folder may change
        self._folder = Folder(self.path)
        with self._folder.reading():  # a wrong path fails here, and not at the first page
            pass

    def __repr__(self) -> str:
        return f"focuscrawl.open({str(self.path)!r})"

    def pages(
        self,
        *,
        copies: bool = False,
        versions: bool = False,
        markdown: bool = False,
        type: str | Iterable[str] = (),
    ) -> Iterator[dict[str, Any]]:
        """Yield the kept pages, as `focuscrawl export` does. `type` is one page type or several."""
        return self._pages(None, markdown, _types(type), copies=copies, versions=versions)

    def changes(
        self, since: int = 0, *, markdown: bool = False, type: str | Iterable[str] = ()
    ) -> Iterator[dict[str, Any]]:
        """Yield each page that has changed after the `cursor` given, removals too."""
        return self._pages(_whole("since", since), markdown, _types(type))

    def _pages(
        self, since: int | None, markdown: bool, types: list[str], **choices: Any
    ) -> Iterator[dict[str, Any]]:
        with numbered(self._folder) as view:
            rows = page_rows(view, since, **choices)
            rows = of_types(rows, types, view.crawl) if types else rows
            if markdown:
                from focuscrawl.query.export.markdown import with_markdown  # slow to load

                rows = with_markdown(view.crawl, rows)
            yield from rows

    def records(self, since: int | None = None) -> Iterator[dict[str, Any]]:
        """Yield the records; or with `since`, each change after that `_cursor`, removals too."""
        with numbered(self._folder) as view:
            yield from record_rows(view, None if since is None else _whole("since", since))

    def search(
        self, query: str, *, limit: int = 10, offset: int = 0, **filters: str | Iterable[str]
    ) -> list[dict[str, Any]]:
        """Return the best hits, as `focuscrawl search --json` does. Its flags are the filters."""
        from focuscrawl.query.search.index import SearchIndex  # the engine is slow to load

        limit, offset = _whole("limit", limit), _whole("offset", offset)
        with closing(SearchIndex(self._folder)) as index:
            hits = index.search(query, filters, limit=limit, offset=offset).hits
        return [_plain(hit.as_row()) for hit in hits]

    def status(self) -> dict[str, Any]:
        """Return how the crawl stands, as `focuscrawl status --json` does."""
        with viewing(self._folder) as crawl:
            return _plain(asdict(status_of(crawl, self._folder.is_running())))


def open(path: str | PathLike[str]) -> CrawlFolder:
    """Return the crawl in a folder, or raise `CrawlError`. There is nothing to close."""
    return CrawlFolder(path)


def _whole(name: str, value: int) -> int:
    if not str(value).isdecimal():
        raise CrawlError(f"{name} {value!r}: expected a whole number, 0 or more")
    return int(value)


def _types(value: str | Iterable[str]) -> list[str]:
    types = [value] if isinstance(value, str) else list(value)
    if unknown := [it for it in types if it not in list(PageType)]:
        raise CrawlError(f"type {unknown[0]!r}: expected one of {', '.join(PageType)}")
    return types


def _plain(value: dict[str, Any]) -> dict[str, Any]:
    """Turn tuples and enums into what JSON has, as the commands print them."""
    return dict(json.loads(json.dumps(value)))
