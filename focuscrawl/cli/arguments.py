"""What the commands share: argparse helpers, flags made from the crawl options, and printing."""

import argparse
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from focuscrawl.config.options import SPECS, Options, flag
from focuscrawl.config.overrides import Overrides, read_overrides
from focuscrawl.config.values import spelt, whole
from focuscrawl.storage.folder import Folder

Parser = TypeVar("Parser", bound=argparse.ArgumentParser)
T = TypeVar("T")


def add_command(commands: "argparse._SubParsersAction[Parser]", name: str, summary: str) -> Parser:
    return commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Folder)


def add_count(
    parser: argparse.ArgumentParser, name: str, what: str, default: int, *limits: int
) -> None:
    """Add a flag for a whole number. `limits` are the least value, and perhaps the greatest."""
    summary = f"{what} (default: {default})"
    parser.add_argument(
        name, metavar="N", type=checked(whole(*limits)), default=default, help=summary
    )


def add_repeatable(
    parser: argparse.ArgumentParser, name: str, metavar: str, what: str, **more: Any
) -> None:
    summary = f"{what} (repeatable)"
    parser.add_argument(name, metavar=metavar, action="append", default=[], help=summary, **more)


def default_of(name: str) -> str:
    """Return an option's default as a user would type it, or nothing if it has none."""
    default = getattr(Options, name)
    if isinstance(default, bool):
        return spelt(default)
    if not default:
        return ""
    if SPECS[name].metavar == "BYTES":
        return f"{default // 2**20}MiB"
    if SPECS[name].metavar == "TIME":
        return f"{default / 86_400:g}d" if default >= 86_400 else f"{default / 3600:g}h"
    return f"{default:g}" if isinstance(default, float) else str(default)


def add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:
        spec = SPECS[name]
        notes = ["repeatable"] if spec.repeatable else []
        if default := default_of(name):
            notes.append(f"default: {default}")
        bare: dict[str, Any] = {"nargs": "?", "const": "yes"} if spec.may_be_bare else {}
        parser.add_argument(
            flag(name),
            metavar=spec.metavar,
            action="append" if spec.repeatable else "store",
            default=argparse.SUPPRESS,
            **bare,
            help=spec.help + (f" ({', '.join(notes)})" if notes else ""),
        )


def overrides_in(args: argparse.Namespace) -> Overrides:
    return read_overrides({name: value for name, value in vars(args).items() if name in SPECS})


def checked(read: Callable[[str], T]) -> Callable[[str], T]:
    """Make one of the readers in `config.values` an argparse type."""

    def convert(text: str) -> T:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def say(text: str, end: str = "\n") -> None:
    """Tell the user something. Standard output is kept for results."""
    print(text, end=end, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Blank out control characters, with which a page could send the terminal escape codes."""
    return "".join(character if character.isprintable() else " " for character in text)
