"""`focuscrawl edit`: changes the options of a running crawl."""

import argparse

from focuscrawl.cli.arguments import add_folder, add_options, overrides_in, say
from focuscrawl.cli.control import deliver
from focuscrawl.config.options import SPECS
from focuscrawl.config.overrides import to_json
from focuscrawl.errors import CrawlError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_options(parser, (name for name, spec in SPECS.items() if spec.live))


def run(args: argparse.Namespace) -> int:
    overrides = overrides_in(args)
    if overrides in ({}, {"seeds": ()}):
        raise CrawlError("nothing to change (see focuscrawl edit --help)")
    deliver(args.folder, "edit", to_json(overrides))
    say("Changed.")
    return 0
