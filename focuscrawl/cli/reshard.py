"""`focuscrawl reshard`: copies a stopped crawl to a new folder with another number of shards."""

import argparse
import shlex

from focuscrawl.cli.arguments import add_folder, checked, say
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.core.shards import MOST_SHARDS
from focuscrawl.node.reshard import reshard
from focuscrawl.query.status import status_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.view import viewing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("target", metavar="NEW_DIR", type=expanded, help="a new or empty folder")
    parser.add_argument(
        "--shards", metavar="N", type=checked(whole(1, MOST_SHARDS)), required=True,
        help="how many the new folder has",
    )  # fmt: skip


def run(args: argparse.Namespace) -> int:
    reshard(args.folder, args.target, args.shards)
    with viewing(Folder(args.target)) as crawl:
        status = status_of(crawl, running=False)
    shards = f"{args.shards} shard{'s' * (args.shards > 1)}"
    say(
        f"{args.target} is a crawl folder of {shards}, with {status.kept:,} kept pages and "
        f"{status.queued:,} queued URLs. {args.folder} is as it was.\n"
        f"To go on: focuscrawl crawl --out {shlex.quote(str(args.target))}"
    )
    return 0
