"""`focuscrawl retry`: queues failed or refused URLs again, during a crawl or after it."""

import argparse

from focuscrawl.cli.arguments import say
from focuscrawl.cli.label import how_to_fetch
from focuscrawl.cli.urls import add_filter
from focuscrawl.node.operations import retry
from focuscrawl.query.status import status_of
from focuscrawl.storage.view import viewing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_filter(parser, "failed, to_retry or refused; by default, the first two")


def run(args: argparse.Namespace) -> int:
    folder = args.folder
    done = retry(folder, {"state": args.state, "host": args.host, "reason": args.reason})
    if not (done.queued or done.out_of_scope):
        say(
            f"No URL matches, so none is queued; `focuscrawl urls {folder} --count` shows them all."
        )
        return 0
    lines = [f"Queued again: {done.queued:,}."]
    if done.out_of_scope:
        lines.append(f"Left, as they are now out of scope or forgotten: {done.out_of_scope:,}.")
    if done.queued and not folder.is_running():
        with viewing(folder) as crawl:
            lines.append(how_to_fetch(done.queued, status_of(crawl, running=False), folder))
    say("\n".join(lines))
    return 0
