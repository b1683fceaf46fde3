"""`focuscrawl demo`: serves a small site on loopback, and crawls it."""

import argparse
from itertools import count
from pathlib import Path

from focuscrawl.cli.arguments import say
from focuscrawl.cli.crawl import crawl
from focuscrawl.config.overrides import read_overrides
from focuscrawl.demo.server import serve
from focuscrawl.demo.site import KEYWORDS
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_pages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="a new folder (default: demo-crawl)"
    )


def run(args: argparse.Namespace) -> int:

    folder = Folder(args.out or _unused_name())
    if folder.database.exists():  # the site has a new port each time, so nothing would resume
        raise CrawlError(f"{folder}: already holds a crawl; the demo needs a new folder")
    with serve() as home:
        options = {"keywords": ",".join(KEYWORDS), "seeds": home, "delay": 0.05, "scope": "seeds"}
        say(f"Crawling the demo site at {home} for: {', '.join(KEYWORDS)}")
        overrides = read_overrides({"out": folder.path, **options})
        if failure := crawl(overrides, {"HTTPPROXY_ENABLED": False}, in_project=False):
            return failure
    with folder.reading() as db:
        pages = [(max(page["topics"].values()), page["title"]) for page in kept_pages(db)]
    print("\nThe kept pages, with their scores:")
    for score, title in sorted(pages, reverse=True):
        print(f"  {score:.2f}  {title}")
    return 0


def _unused_name() -> Path:
    names = (Path("demo-crawl" if number == 1 else f"demo-crawl-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
