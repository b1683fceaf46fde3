"""`focuscrawl reprocess`: extracts and judges the archived pages again, with no network."""

import argparse
import sys
from collections import Counter

from focuscrawl.cli.arguments import add_folder, add_options, overrides_in, say
from focuscrawl.node.offline import offline_crawl
from focuscrawl.node.reprocess import reprocess
from focuscrawl.query.rows import count_page_changes
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count

_OPTIONS = ("topic", "keywords", "threshold", "site", "bbox", "prefer", "semantic", "segmenter")
_LEFT = {
    "not archived": "were not archived (see --archive)",
    "unreadable": "could not be read, and stay as they were",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_options(parser, _OPTIONS)


def run(args: argparse.Namespace) -> int:
    folder: Folder = args.folder
    with numbered(folder) as view:
        before, since = view.crawl.total(kept_count), view.pages.last
    tally: Counter[str] = Counter()
    with offline_crawl(folder, overrides_in(args)) as crawl:
        for tally in reprocess(crawl.top):
            if sys.stderr.isatty():
                say(f"{tally.total():,} pages", end="\r")
    with numbered(folder) as view:
        after, changed = view.crawl.total(kept_count), count_page_changes(view, since)
    lines = [f"Read {tally['read']:,} pages again. Kept: {after:,}, from {before:,}."]
    lines += [f"{tally[name]:,} {what}." for name, what in _LEFT.items() if tally[name]]
    if changed:
        lines.append(f"{changed:,} have changed: focuscrawl export {folder} --since {since}")
    say("\n".join(lines))
    return 0
