"""`focuscrawl extract`: what a crawl would read from a page, for saved files and for URLs."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.cli.crawl import crawl
from focuscrawl.cli.site_trial import print_records
from focuscrawl.config.examples import is_url
from focuscrawl.config.given import Given
from focuscrawl.errors import CrawlError
from focuscrawl.sites.model import Site
from focuscrawl.store.folder import Folder, read_meta
from focuscrawl.store.formats import WRITERS

FETCH_OPTIONS = (
    "delay",
    "robots",
    "contact",
    "networks",
    "insecure",
    "max_size",
    "timeout",
    "render",
    "browser",
)
FIELDS = """url kind title author published language encoding canonical text noindex nofollow part
    next_part moved_to obstacle shell cut"""


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "extract", "print the text and links of pages, or their records", run
    )
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a saved file, or a URL")
    add_options(parser, ("site", *FETCH_OPTIONS))


def run(args: argparse.Namespace) -> int:
    failed, given = False, given_in(args)
    with downloaded(args.pages, given) as folder:
        if given.get("site"):
            return print_records(given["site"], args.pages, folder)
        for name in args.pages:
            try:
                row = _extract(name, folder)
            except CrawlError as error:  # it still gets its line, so that the others keep theirs
                print(f"focuscrawl: {name}: {error}", file=sys.stderr)
                row, failed = {"url": name, "error": str(error)}, True
            WRITERS["jsonl"]([row], list(row), sys.stdout.buffer)
    return int(failed)


@contextmanager
def downloaded(pages: list[str], given: Given) -> Iterator[Folder]:
    """Fetch the URLs among `pages` by a crawl that follows no links, and so with its manners."""
    from focuscrawl.pages.routes import routed

    seeds = tuple(filter(None, map(routed, filter(is_url, pages))))
    with TemporaryDirectory(prefix="focuscrawl-") as scratch:
        folder = Folder(scratch)
        if seeds:
            options = {"out": scratch, "seeds": seeds, "max_depth": 0, "retries": 0, "processes": 0}
            sites = _fetching_rules(given.get("site", ()), seeds)
            options |= {"site": sites, "archive": "all", "index": "no"}
            if failure := crawl(given | options, {"FOCUSCRAWL_QUIET": True}, in_project=False):
                raise SystemExit(failure)
            with folder.reading() as db:
                if read_meta(db, "run")["state"] == "shutdown":
                    raise KeyboardInterrupt
        yield folder


def _fetching_rules(sites: Iterable[Site], urls: tuple[str, ...]) -> tuple[Site, ...]:
    """Keep the sites' headers and pace, but not their seeds. The last one lets JSON through."""
    rules = []
    for site in sites:
        seeds = tuple(url for url in urls if url.startswith("https:")) if site.is_secure else ()
        if seeds or not site.is_secure:  # or its secrets could go out over plain http
            rules.append(replace(site, seeds=seeds, deny=(), records=(), next_page=None))
    return (*rules, Site(" any"))


def _extract(name: str, folder: Folder) -> dict[str, Any]:
    from focuscrawl.pages.analyze import analyze
    from focuscrawl.pages.model import UnreadableError
    from focuscrawl.store.replay import archived_response

    try:
        if is_url(name):
            page = analyze(*archived_response(folder, name))
        else:
            page = analyze(Path(name).read_bytes(), Path(name).resolve().as_uri())
    except OSError as error:
        raise CrawlError(f"cannot read it: {error.strerror}") from None
    except UnreadableError as error:
        raise CrawlError(str(error)) from None
    return {
        **{field: getattr(page, field) for field in FIELDS.split()},
        "listings": list(page.listings),
        "media": [media._asdict() for media in page.media],
        "links": [link._asdict() for link in page.links],
    }
