"""`focuscrawl worker`: the same as `scrapy crawl topic_spider -s REDIS_URL=...`."""

import argparse
import json
import os
import signal
import threading

from focuscrawl.cli.arguments import Commands, add_command, add_options, given_in
from focuscrawl.cli.crawl import add_settings, crawl
from focuscrawl.config.options import CREW_VARIABLE, REDIS_VARIABLE, WORKERS_OWN
from focuscrawl.errors import CrawlError

_QUIET: dict[str, object] = {
    "FOCUSCRAWL_QUIET": True,
    "LOG_ENABLED": False,
    "LOG_FILE": None,
    "FEEDS": {},
}


def register(commands: Commands) -> None:
    parser = add_command(commands, "worker", "fetch for a cluster, with the options in Redis", run)
    parser.epilog = f"Without --redis, the URL is taken from {REDIS_VARIABLE}."
    add_options(parser, ("redis", "name", *WORKERS_OWN))
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    given = given_in(args)
    if url := given.get("redis") or os.environ.get(REDIS_VARIABLE):
        given["redis"] = url
    if CREW_VARIABLE not in os.environ:
        if not url:
            raise CrawlError("name the cluster's Redis: --redis URL")
        return crawl(given, dict(args.settings))
    # A control node has started us. It shows the progress and warnings, and writes the feeds.
    crew = json.loads(os.environ.pop(CREW_VARIABLE))
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    return crawl(given, crew["settings"] | _QUIET, spider=crew["spider"])


def _leave_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
