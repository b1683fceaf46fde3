"""`focuscrawl status`: prints how a crawl stands."""

import argparse
import json
from dataclasses import asdict

from focuscrawl.cli.arguments import add_folder
from focuscrawl.query.status import status_of
from focuscrawl.query.summary import describe
from focuscrawl.storage.view import viewing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--strict", action="store_true", help="exit with 1 if work is undone")


def run(args: argparse.Namespace) -> int:
    running = args.folder.is_running()
    with viewing(args.folder) as crawl:
        status = status_of(crawl, running)
        print(json.dumps(asdict(status)) if args.json else describe(status, crawl))
    return int(args.strict and (bool(status.undone) or status.state in ("killed", "error")))
