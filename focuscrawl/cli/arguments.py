"""Crawl options as command-line flags, made from their one definition."""

import argparse
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from focuscrawl.config.given import Given, read_given
from focuscrawl.config.options import SPECS, Options, flag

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


def add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    defaults = Options()
    for name in names:
        spec, default = SPECS[name], getattr(defaults, name)
        notes = ["repeatable"] if spec.repeatable else []
        if default:
            notes.append(
                f"default: {default:g}" if isinstance(default, float) else f"default: {default}"
            )
        parser.add_argument(
            flag(name),
            metavar=spec.metavar,
            action="append" if spec.repeatable else "store",
            default=argparse.SUPPRESS,
            help=spec.help + (f" ({', '.join(notes)})" if notes else ""),
        )


def given_in(args: argparse.Namespace) -> Given:
    return read_given({name: value for name, value in vars(args).items() if name in SPECS})


def checked(read: Callable[[str], T]) -> Callable[[str], T]:
    """Make one of the readers in `config.values` an argparse type."""

    def convert(text: str) -> T:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert
