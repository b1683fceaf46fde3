"""`focuscrawl forget`: removes pages from the database, the search index and the archive."""

import argparse
import shlex
import sys

from focuscrawl.cli.arguments import add_folder, printable, say
from focuscrawl.node.operations import Forgotten, forget, lift, preview
from focuscrawl.storage.forgetting import checked_pattern

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    summary = "one URL, or any pattern of --deny, such as a domain or a URL that ends in *"
    parser.add_argument("pattern", metavar="PATTERN", help=summary)
    parser.add_argument("--copies", action="store_true", help="the pages' near-duplicates too")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="only list what would be removed")
    mode.add_argument("--yes", action="store_true", help="do not ask first, as on a terminal")
    mode.add_argument("--lift", action="store_true", help="let the pattern be fetched again")


def run(args: argparse.Namespace) -> int:
    folder, pattern = args.folder, checked_pattern(args.pattern)
    if args.lift:
        lift(folder, pattern)
        say("The pattern is lifted, and the pages that it had removed are queued again.")
        return 0
    if args.dry_run:
        _report(preview(folder, pattern, args.copies), "would be removed")
        return 0
    if not args.yes and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        planned = preview(folder, pattern, args.copies)
        say(
            _some(planned.pages) + f"Remove {len(planned.pages):,} page(s) for good? [y/N] ", end=""
        )
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            say("Nothing was removed.")
            return 1
    done = forget(folder, pattern, args.copies)
    _report(done, "removed from the database, the index and the archive")
    if done.pages:
        command = f"focuscrawl export {shlex.quote(str(folder))} --since {done.since}"
        say(f"Earlier exports and backups still have them. To update an export: {command}")
    return 0


def _report(result: Forgotten, fate: str) -> None:
    for url in result.pages:
        print(printable(url), flush=True)
    say(f"{len(result.pages):,} page(s) {fate}; {result.other_urls:,} other URL(s) barred.")
    if result.copies_left:
        say(f"Near-duplicates that stay, unless you add --copies:\n{_some(result.copies_left)}", "")


def _some(urls: list[str]) -> str:
    more = [f"and {len(urls) - _SHOWN:,} more"] * (len(urls) > _SHOWN)
    return "".join(f"  {printable(line)}\n" for line in (*urls[:_SHOWN], *more))
