"""`focuscrawl urls`: lists a crawl's URLs by state, host and reason."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict

from focuscrawl.cli.arguments import add_folder, add_repeatable, printable, say
from focuscrawl.query.urls import ListedUrl, UrlGroup, url_groups, url_page
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.url_lists import STATES, UrlFilter
from focuscrawl.storage.view import viewing

_AT_ONCE = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, ", ".join(STATES))
    parser.add_argument(
        "--count", action="store_true", help="a line for each state, host and reason"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object on each line")


def add_filter(parser: argparse.ArgumentParser, states: str) -> None:
    add_folder(parser)
    add_repeatable(parser, "--state", "STATE", states)
    parser.add_argument("--host", help="only this host and its subdomains")
    parser.add_argument("--reason", help="only this reason: a part of its wording, or its code")


def run(args: argparse.Namespace) -> int:
    wanted, found = UrlFilter.of(vars(args)), False
    lines: Iterator[tuple[ListedUrl | UrlGroup, tuple[str, ...]]]
    if args.count:
        with viewing(args.folder) as crawl:
            groups = url_groups(crawl, wanted)
        lines = ((it, (str(it.urls), it.state, it.host, it.reason)) for it in groups)
    else:
        lines = ((it, (it.url, it.state, it.reason)) for it in _all(args.folder, wanted))
    for entry, cells in lines:
        print(json.dumps(asdict(entry)) if args.json else "\t".join(map(printable, cells)))
        found = True
    if not found:
        say("No URL matches.")
    return 0


def _all(folder: Folder, wanted: UrlFilter) -> Iterator[ListedUrl]:
    """A view for each batch, since one that a pager held open would let the crawl's log grow."""
    after: int | None = 0
    while after is not None:
        with viewing(folder) as crawl:
            page = url_page(crawl, wanted, _AT_ONCE, after)
        yield from page.urls
        after = page.next
