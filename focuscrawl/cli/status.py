"""`focuscrawl status`"""

import argparse
import json
from dataclasses import asdict

from focuscrawl.cli.arguments import Commands, add_command
from focuscrawl.store.folder import Folder
from focuscrawl.store.report import describe
from focuscrawl.store.status import status_of


def register(commands: Commands) -> None:
    parser = add_command(commands, "status", "show how a crawl stands", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    running = args.folder.is_running()
    with args.folder.reading() as db:
        status = status_of(db, running)
        print(json.dumps(asdict(status)) if args.json else describe(status, db, args.folder))
    return 0
