"""The entry point. Results go to standard output; progress and errors go to standard error.

Each command's module imports what is heavy only when the command runs.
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
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError

_COMMANDS = (
    "demo", "crawl", "recrawl", "status", "export", "search", "serve", "why", "label", "review",
    "reprocess", "topic", "site", "seeds", "extract", "control", "worker",
)  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")

    def parse_known_args(self, args=None, namespace=None):  # type: ignore[no-untyped-def]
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
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f"focuscrawl.cli.{name}").register(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # it was closed, as by `>&-`
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    args = parser().parse_args(arguments)
    if logging.lastResort is not None:  # it shows warnings until Scrapy sets up logging
        logging.lastResort.setFormatter(logging.Formatter("focuscrawl: %(message)s"))
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except CrawlError as error:
        print(f"focuscrawl: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python would try to flush standard output once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as with `| head`
            return 0
        place = f"{error.filename}: " if error.filename else ""
        print(f"focuscrawl: {place}{error.strerror or error}", file=sys.stderr)
        return 1
