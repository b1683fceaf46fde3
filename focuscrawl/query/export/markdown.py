"""Adds Markdown to exported pages, made from their archived bodies, and writes it as files."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, cast
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from focuscrawl.core.page import UnreadableError
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.markdown.download import joined, to_markdown
from focuscrawl.extract.markdown.syntax import paragraphs
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.query.export.destinations import destination
from focuscrawl.query.export.formats import Row, as_json, as_text
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.pages import find_page, is_tombstone, shown_text
from focuscrawl.storage.replay import places_of
from focuscrawl.storage.view import CrawlView
from focuscrawl.storage.warc import read_response

logger = logging.getLogger(__name__)

_NAMED = 10  # pages without Markdown that get a warning of their own
_LONGEST_STEM = 150  # bytes; most file systems take 255
_BODY = ("text", "markdown", "media")
_NOT_YAML = re.compile("[\x7f-\x9f\ufeff\ufffe\uffff]")


class ArchivedMarkdown:
    """Makes the Markdown of a folder's pages from its archive."""

    def __init__(self, crawl: CrawlView) -> None:
        self._crawl = crawl
        self._sites = Sites(saved_options(crawl.top).site)

    def of(self, url: str, version: int, title: str) -> str:
        """Return that of one version of a page, with all its parts, or raise the reason why not."""
        (_, folder, db), parts = self._crawl.shard_at(url), []
        for address, place in places_of(db, url, version):
            if place is None:
                raise CrawlError("its body is not in the archive")
            body, declared = read_response(folder.archive / place[0], place[1])
            declared = self._sites.content_type(address, body, declared)
            try:
                page = replace(analyze(body, address, declared), title=title)
                parts.append(to_markdown(page, body, declared, self._template(url, page.text)))
            except UnreadableError as error:
                raise CrawlError(str(error)) from None
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # such as a Rust panic; one page must not end an export
                raise CrawlError(repr(error)) from error
        return joined(parts)

    def _template(self, url: str, text: str) -> set[str]:
        """Return the lines that the export's text leaves out as the site's own."""
        db = self._crawl.at(url)
        stored = find_page(db, url_key(url))
        own = shown_text(db, stored.id, text) if stored else text
        return set(text.split("\n")).difference(own.split("\n"))


def with_markdown(crawl: CrawlView, pages: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """Add the field `markdown` to each page. Where it cannot be made it is None, with a warning."""
    archived, missing = ArchivedMarkdown(crawl), 0
    for page in pages:
        if is_tombstone(page):
            yield {**page, "markdown": ""}
            continue
        try:
            markdown = archived.of(page["url"], page["version"], page["title"])
        except CrawlError as error:
            markdown, missing = None, missing + 1
            if missing <= _NAMED:
                logger.warning("%s has no Markdown, only plain text: %s", page["url"], error)
        yield {**page, "markdown": markdown}
    if missing > _NAMED:
        logger.warning("%d more page(s) have no Markdown", missing - _NAMED)


def write_folder(pages: Iterable[Row], folder: Path, versions: bool) -> None:
    """Write a file for each page. With `versions`, each name has its version's number."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CrawlError(f"{folder}: cannot make this folder: {error.strerror}") from None
    for page in pages:
        with destination(str(folder.absolute() / _file_name(page, versions))) as file:
            file.write(_file(page))


def write_zip(pages: Iterable[Row], output: BinaryIO, versions: bool) -> None:
    """Write the same files as one stream."""
    # Given more than these, ZipFile would seek, which an upload cannot.
    archive = ZipFile(cast(BinaryIO, SimpleNamespace(write=output.write, flush=output.flush)), "w")
    try:
        for page in pages:
            member = ZipInfo(_file_name(page, versions), time.localtime()[:6])
            member.external_attr = 0o644 << 16
            archive.writestr(member, _file(page), ZIP_DEFLATED)
    except BaseException:
        archive.fp = None  # a directory would make the files so far look like all of them
        raise
    archive.close()


def _file_name(page: Row, versions: bool) -> str:
    """Name a file by its URL alone, so that a later export replaces it. The id keeps it unique."""
    words = re.findall(r"[^\W_]+", unquote(page["url"].partition("://")[2]).lower())
    stem = "-".join(words).encode()[:_LONGEST_STEM].decode(errors="ignore").rstrip("-")
    version = f".v{page['version']}" if versions else ""
    return f"{stem or 'page'}-{page['id'][:16]}{version}.md"


def _file(page: Row) -> bytes:
    """JSON is YAML too, and its quoted strings keep any text from ending the front matter."""
    facts = {name: value for name, value in page.items() if name not in _BODY and value}
    if (body := page["markdown"]) is None:
        facts["plain_text"], body = True, paragraphs(page["text"])
    front = "".join(f"{name}: {as_json(value)}\n" for name, value in facts.items())
    front = _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", front)
    return as_text(f"---\n{front}---\n\n{body}\n").encode()
