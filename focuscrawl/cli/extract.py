"""`focuscrawl extract`: what a crawl would read from a page, for saved files and for URLs."""

import argparse
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.cli.crawl import crawl
from focuscrawl.config.given import Given
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.formats import WRITERS

_FETCH_OPTIONS = ("delay", "robots", "contact", "networks", "insecure", "max_size", "timeout")
_URL = re.compile(r"https?://", re.IGNORECASE)


def register(commands: Commands) -> None:
    parser = add_command(commands, "extract", "print the text and links of pages, as JSON", run)
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a saved file, or a URL")
    add_options(parser, _FETCH_OPTIONS)


def run(args: argparse.Namespace) -> int:
    given = given_in(args)
    failed = False
    with TemporaryDirectory(prefix="focuscrawl-") as scratch:
        folder = Folder(scratch)
        if failure := _fetch([page for page in args.pages if _URL.match(page)], folder, given):
            return failure
        for name in args.pages:
            try:
                row = _extract(name, folder)
            except CrawlError as error:  # it still gets its line, so that the others keep theirs
                print(f"focuscrawl: {name}: {error}", file=sys.stderr)
                row, failed = {"url": name, "error": str(error)}, True
            WRITERS["jsonl"]([row], list(row), sys.stdout.buffer)
    return int(failed)


def _fetch(pages: list[str], folder: Folder, given: Given) -> int:
    """Download by a crawl that follows no links, and so with all of a crawl's manners."""
    from focuscrawl.pages.urls import normalize

    seeds = tuple(filter(None, map(normalize, pages)))
    if not seeds:
        return 0
    options = {"out": str(folder), "seeds": seeds, "max_depth": 0, "retries": 0, "processes": 0}
    return crawl(given | options, {"FOCUSCRAWL_QUIET": True}, in_project=False)


def _extract(name: str, folder: Folder) -> dict[str, Any]:
    from focuscrawl.pages.analyze import analyze
    from focuscrawl.store.replay import archived_response

    if _URL.match(name):
        page = analyze(*archived_response(folder, name))
    else:
        try:
            page = analyze(Path(name).read_bytes(), Path(name).resolve().as_uri())
        except OSError as error:
            raise CrawlError(f"cannot read it: {error.strerror}") from None
    fields = ("url", "title", "text", "language", "published", "encoding")
    return {
        **{field: getattr(page, field) for field in fields},
        "links": [link._asdict() for link in page.links],
    }
