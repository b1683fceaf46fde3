"""`focuscrawl recrawl`: visit the pages of a crawl again, and fetch what is new on them."""

import argparse

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.cli.crawl import add_settings, crawl
from focuscrawl.config import values
from focuscrawl.store.folder import Folder

_SHARED = (
    "per_day", "interval", "delay", "per_host", "concurrency", "processes", "networks", "timeout",
    "retries", "bandwidth", "redis", "workers", "name", "lease",
)  # fmt: skip


def register(commands: Commands) -> None:
    parser = add_command(commands, "recrawl", "visit again what is due, and fetch new pages", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument("--all", action="store_true", help="visit every page, due or not")
    parser.add_argument("--watch", action="store_true", help="go on for ever, as pages fall due")
    parser.add_argument(
        "--max-pages", dest="budget", metavar="N", type=checked(values.whole(0)),
        help="visit at most N URLs in this run",
    )  # fmt: skip
    parser.add_argument(
        "--max-time", dest="seconds", metavar="S", type=checked(values.positive_seconds),
        help="stop after S seconds",
    )  # fmt: skip
    add_options(parser, _SHARED)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    with args.folder.reading():  # it has to be a crawl already
        pass
    run = {
        "out": str(args.folder),
        "recrawl": "all" if args.all else "due",
        "watch": "yes" if args.watch else "no",
        "max_pages": args.budget,
        "max_time": args.seconds,
    }
    del args.watch  # the flag has the name of the spider's argument
    return crawl(given_in(args) | run, dict(args.settings))
