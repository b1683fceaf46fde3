"""`focuscrawl pause`, `resume`, `stop` and `edit`: commands for a running crawl."""

import argparse
import sys
from functools import partial
from typing import Any

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.config.given import to_json
from focuscrawl.config.options import SPECS
from focuscrawl.errors import CrawlError
from focuscrawl.store import inbox
from focuscrawl.store.folder import Folder
from focuscrawl.waiting import wait_until

_PATIENCE = 30.0  # seconds
_ORDERS = {
    "pause": ("let a running crawl start no more downloads", "Paused."),
    "resume": ("let a paused crawl go on", "Resumed."),
    "stop": ("stop a running crawl cleanly", "Stopped."),
}


def register(commands: Commands) -> None:
    for name, (summary, _) in _ORDERS.items():
        parser = add_command(commands, name, summary, partial(_order, name))
        parser.add_argument("folder", metavar="DIR", type=Folder, nargs="?")
        parser.add_argument(
            "--redis", metavar="URL", help="instead of DIR: tell a cluster directly"
        )
        parser.add_argument("--name", help="the crawl in Redis, if there are several")
    parser = add_command(commands, "edit", "change options of a running crawl, or add seeds", _edit)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    add_options(parser, (name for name, spec in SPECS.items() if spec.live))


def _order(name: str, args: argparse.Namespace) -> int:
    if (args.folder is None) == (args.redis is None):
        raise CrawlError("give either the crawl folder or --redis URL")
    if args.redis is not None:
        from focuscrawl.cluster.orders import order

        order(args.redis, args.name, name)
        print(_ORDERS[name][1], file=sys.stderr)
        return 0
    deliver(args.folder, name, {})
    if name == "stop" and not wait_until(lambda: not args.folder.is_running(), _PATIENCE):
        raise CrawlError(f"{args.folder}: the crawl has the order, but is still stopping")
    print(_ORDERS[name][1], file=sys.stderr)
    return 0


def _edit(args: argparse.Namespace) -> int:
    given = given_in(args)
    if given in ({}, {"seeds": ()}):
        raise CrawlError("nothing to change (see focuscrawl edit --help)")
    deliver(args.folder, "edit", to_json(given))
    print("Changed.", file=sys.stderr)
    return 0


def deliver(folder: Folder, name: str, arguments: dict[str, Any]) -> None:
    with folder.reading():
        if not folder.is_running():
            hint = f"`focuscrawl crawl --out {folder}` starts it"
            raise CrawlError(f"{folder}: no crawl is running there; {hint}")
    path = inbox.send(folder.inbox, name, arguments)
    wait_until(lambda: not path.exists() or not folder.is_running(), _PATIENCE)
    if path.exists() and (name != "stop" or folder.is_running()):
        raise CrawlError(f"{folder}: the crawl has not taken the command yet; it waits in {path}")
    if inbox.was_rejected(path):
        raise CrawlError(f"{folder}: the crawl rejected the command: {inbox.why_rejected(path)}")
