"""Crawl options as command-line flags, made from their one definition."""

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from focuscrawl.config.given import Given, read_given
from focuscrawl.config.options import SPECS, SWITCH, Options, flag

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = argparse._SubParsersAction

T = TypeVar("T")


def add_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.set_defaults(run=run)
    return parser


def default_of(name: str) -> str:
    """Return an option's default as a user would type it, or nothing if it has none."""
    default = getattr(Options(), name)
    if not default:
        return ""
    if SPECS[name].metavar == "BYTES":
        return f"{default // 2**20}MiB"
    if SPECS[name].metavar == "TIME":
        return f"{default / 86_400:g}d"
    return f"{default:g}" if isinstance(default, float) else str(default)


def add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:
        spec = SPECS[name]
        notes = ["repeatable"] if spec.repeatable else []
        if default := default_of(name):
            notes.append(f"default: {default}")
        may_be_bare = spec.may_be_bare or spec.metavar == SWITCH
        bare: dict[str, Any] = {"nargs": "?", "const": "yes"} if may_be_bare else {}
        parser.add_argument(
            flag(name),
            metavar=spec.metavar,
            action="append" if spec.repeatable else "store",
            default=argparse.SUPPRESS,
            **bare,
            help=spec.help + (f" ({', '.join(notes)})" if notes else ""),
        )


def given_in(args: argparse.Namespace) -> Given:
    return read_given({name: value for name, value in vars(args).items() if name in SPECS})


def page_url(text: str) -> str:
    from focuscrawl.config.addresses import checked_url

    return checked_url(text)


def checked(read: Callable[[str], T]) -> Callable[[str], T]:
    """Make one of the readers in `config.values` an argparse type."""

    def convert(text: str) -> T:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
