"""`focuscrawl worker`: joins a cluster, as `scrapy crawl topic_spider -s REDIS_URL=...` does."""

import argparse
import json
import os
import signal
import threading

from focuscrawl.cli.arguments import add_options, overrides_in
from focuscrawl.cli.crawl import add_settings, crawl
from focuscrawl.config.options import LOCAL_WORKER_VARIABLE, REDIS_VARIABLE, WORKERS_OWN
from focuscrawl.errors import CrawlError

_QUIET: dict[str, object] = {
    "FOCUSCRAWL_QUIET": True,
    "LOG_ENABLED": False,
    "LOG_FILE": None,
    "FEEDS": {},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Without --redis, the URL is taken from {REDIS_VARIABLE}."
    add_options(parser, ("redis", "name", *WORKERS_OWN))
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    overrides = overrides_in(args) | {"out": ""}  # whatever the project's settings say
    if url := overrides.get("redis") or os.environ.get(REDIS_VARIABLE):
        overrides["redis"] = url
    if LOCAL_WORKER_VARIABLE not in os.environ:
        if not url:
            raise CrawlError("name the cluster's Redis: --redis URL")
        return crawl(overrides, dict(args.settings))
    # A control node has started us. It shows the progress and warnings, and writes the feeds.
    for_workers = json.loads(os.environ.pop(LOCAL_WORKER_VARIABLE))
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    return crawl(overrides, for_workers["settings"] | _QUIET, spider=for_workers["spider"])


def _leave_with_parent() -> None:
    """The control node holds our standard input open for as long as it lives."""
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
