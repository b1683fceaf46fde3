"""`focuscrawl pause`, `resume` and `stop`: control a running crawl."""

import argparse
from typing import Any

from focuscrawl.cli.arguments import say
from focuscrawl.core.waiting import wait_until
from focuscrawl.errors import CrawlError
from focuscrawl.storage import inbox
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import check_whole

_TIMEOUT = 30.0  # seconds
_DONE = {"pause": "Paused.", "resume": "Resumed.", "stop": "Stopped."}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Folder, nargs="?")
    parser.add_argument("--redis", metavar="URL", help="instead of DIR: tell a cluster directly")
    parser.add_argument("--name", help="the crawl in Redis, if there are several")


def run(args: argparse.Namespace) -> int:
    if (args.folder is None) == (args.redis is None):
        raise CrawlError("give either the crawl folder or --redis URL")
    if args.redis is not None:
        from focuscrawl.addon.orders import order  # redis-py is slow to load

        order(args.redis, args.name, args.command)
    else:
        deliver(args.folder, args.command, {})
        if args.command == "stop" and not wait_until(
            lambda: not args.folder.is_running(), _TIMEOUT
        ):
            raise CrawlError(f"{args.folder}: the crawl has the order, but is still stopping")
    say(_DONE[args.command])
    return 0


def deliver(folder: Folder, name: str, arguments: dict[str, Any]) -> None:
    """Put a command in a running crawl's inbox, and wait until it is applied."""
    with folder.reading():
        check_whole(folder)
        if not folder.is_running():
            hint = f"`focuscrawl crawl --out {folder}` starts it"
            raise CrawlError(f"{folder}: no crawl is running there; {hint}")
    path = inbox.send(folder.inbox, name, arguments)
    wait_until(lambda: not path.exists() or not folder.is_running(), _TIMEOUT)
    if path.exists() and (name != "stop" or folder.is_running()):
        raise CrawlError(f"{folder}: the crawl has not taken the command yet; it waits in {path}")
    if inbox.was_rejected(path):
        raise CrawlError(f"{folder}: the crawl rejected the command: {inbox.why_rejected(path)}")
