"""`focuscrawl backup`: copies a crawl as it was at one moment, also while it runs."""

import argparse

from focuscrawl.cli.arguments import add_folder, say
from focuscrawl.config.textfile import expanded
from focuscrawl.storage.backup import back_up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("target", metavar="NEW_DIR", type=expanded, help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    copy = back_up(args.folder, args.target)
    say(f"{copy.folder} is a crawl folder with {copy.kept:,} kept pages, in {copy.bytes:,} bytes.")
    return 0
