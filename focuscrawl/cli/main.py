"""The entry point. Results go to standard output; progress and errors go to standard error.

Each command is a module with `add_arguments(parser)` and `run(args)`. Only the module of the
command that was typed is imported, which keeps `--help` and `status` quick.
"""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from focuscrawl import __version__
from focuscrawl.cli.arguments import add_command, say
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError

_COMMANDS = {
    "demo": "crawl a small bundled site, with no network",
    "crawl": "start a crawl, or resume one",
    "recrawl": "visit again what is due, and fetch new pages",
    "status": "show how a crawl stands",
    "export": "write out the kept pages or the records, also during a crawl",
    "search": "search the kept pages and the records",
    "serve": "run, watch and search crawls in a browser",
    "why": "explain what the crawl did with a URL",
    "urls": "list a crawl's URLs by state, host and reason",
    "retry": "queue failed or refused URLs again",
    "forget": "remove pages from a crawl for good",
    "backup": "copy a crawl, also while it runs",
    "reshard": "copy a crawl to a new folder with another number of shards",
    "notify": "tell a webhook or a command of new and changed pages",
    "label": "say whether a page is on topic, and retrain",
    "review": "answer yes or no for the pages that would teach a topic most",
    "topic": "draft a topic file from example pages",
    "site": "draft a site file, or show a bundled one",
    "seeds": "find seeds for a topic with search engines",
    "extract": "print the text and links of pages, or their records",
    "pause": "let a running crawl start no more downloads",
    "resume": "let a paused crawl go on",
    "stop": "stop a running crawl cleanly",
    "edit": "change options of a running crawl, or add seeds",
    "worker": "fetch for a cluster, with the options in Redis",
    "reprocess": "read and judge the archived pages again, with no network",
}
_SHARED_MODULES = {"pause": "control", "resume": "control", "stop": "control"}


class _Parser(argparse.ArgumentParser):
    """Reports an error in one line, and loads a command's arguments when it is chosen."""

    module: str | None = None  # of the command, until it is loaded

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def parse_known_args(self, args=None, namespace=None):  # type: ignore[no-untyped-def]
        if self.module:
            command = import_module(self.module)
            command.add_arguments(self)
            self.set_defaults(run=command.run)
            self.module = None
        self.allow_abbrev = False  # a later option must not make a script's flag ambiguous
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            word = unknown[0].partition("=")[0]
            if not word.startswith("-"):
                self.error(f"unexpected argument {unknown[0]!r}")
            self.error(f"unknown option {word}{suggestion(word, self._option_string_actions)}")
        return parsed, unknown


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="focuscrawl", description="A focused web crawler, for Chinese and English.")
    top.add_argument("--version", action="version", version=f"focuscrawl {__version__}")
    commands = top.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    for name, summary in _COMMANDS.items():
        command = add_command(commands, name, summary)
        command.module = f"focuscrawl.cli.{_SHARED_MODULES.get(name, name)}"
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # it was closed, as by `>&-`
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    if logging.lastResort is not None:  # it shows warnings until Scrapy sets up logging
        logging.lastResort.setFormatter(logging.Formatter("focuscrawl: %(message)s"))
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parser().parse_args(arguments)
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except CrawlError as error:
        say(f"focuscrawl: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python would try to flush standard output once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as with `| head`
            return 0
        place = f"{error.filename}: " if error.filename else ""
        say(f"focuscrawl: {place}{error.strerror or error}")
        return 1
