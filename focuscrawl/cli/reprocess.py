"""`focuscrawl reprocess`: extract and judge the archived pages again, with no network."""

import argparse
import sys
from collections import Counter

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.store.folder import Folder

_OPTIONS = ("topic", "keywords", "threshold", "site", "bbox", "prefer", "semantic", "segmenter")
_LEFT = {
    "not archived": "were not archived (see --archive)",
    "unreadable": "could not be read, and stay as they were",
}


def register(commands: Commands) -> None:
    summary = "read and judge the archived pages again, with no network"
    parser = add_command(commands, "reprocess", summary, run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    add_options(parser, _OPTIONS)


def run(args: argparse.Namespace) -> int:
    from focuscrawl.ledger.ledger import Ledger
    from focuscrawl.runtime.reprocess import reprocess
    from focuscrawl.store.pages import kept_count, kept_pages, last_cursor

    folder: Folder = args.folder
    with folder.reading() as db:
        before, since = kept_count(db), last_cursor(db)
    ledger = Ledger(folder, given_in(args), {}, needs_seed=False)
    tally: Counter[str] = Counter()
    try:
        with folder.explained():
            for tally in reprocess(ledger):
                if sys.stderr.isatty():
                    print(f"{tally.total():,} pages", end="\r", file=sys.stderr)
            after, changed = kept_count(ledger.db), sum(1 for _ in kept_pages(ledger.db, since))
    finally:
        ledger.close()
    lines = [f"Read {tally['read']:,} pages again. Kept: {after:,}, from {before:,}."]
    lines += [f"{tally[name]:,} {what}." for name, what in _LEFT.items() if tally[name]]
    if changed:
        lines.append(f"{changed:,} have changed: focuscrawl export {folder} --since {since}")
    print("\n".join(lines), file=sys.stderr)
    return 0
