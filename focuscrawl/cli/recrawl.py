"""`focuscrawl recrawl`: visits the pages of a crawl again, and fetches what is new on them."""

import argparse

from focuscrawl.cli.arguments import add_folder, add_options, checked, overrides_in
from focuscrawl.cli.crawl import add_settings, crawl
from focuscrawl.config import values

_SHARED = (
    "per_day", "interval", "delay", "per_host", "concurrency", "processes", "networks", "timeout",
    "retries", "bandwidth", "redis", "workers", "name", "lease", "proxy", "webhook",
    "notify_command", "render", "browser",
    "patience", "strict",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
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
    this_run = {
        "out": str(args.folder),
        "recrawl": "all" if args.all else "due",
        "watch": args.watch,
        "max_pages": args.budget,
        "max_time": args.seconds,
    }
    del args.watch  # already a boolean, which `overrides_in` would read as the option's text
    return crawl(overrides_in(args) | this_run, dict(args.settings))
