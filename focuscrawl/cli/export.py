"""`focuscrawl export`"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from focuscrawl.cli.arguments import Commands, add_command, checked
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.formats import WRITERS


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", "write out the kept pages, also during a crawl", run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument(
        "--format", choices=list(WRITERS), help="default: by the output's ending, or else jsonl"
    )
    parser.add_argument(
        "--since",
        metavar="CURSOR",
        type=checked(whole(0)),
        help="every change after this value of the `cursor` field, removals too",
    )
    parser.add_argument("--output", metavar="FILE", type=Path, help="default: standard output")


def run(args: argparse.Namespace) -> int:
    from focuscrawl.store.pages import FIELDS, kept_pages

    ending = args.output.suffix.lower().lstrip(".") if args.output else ""
    if not args.format and ending in ("xlsx", "xls", "json", "parquet"):
        raise CrawlError(f"{args.output}: cannot write .{ending}; use {', '.join(WRITERS)}")
    write = WRITERS[args.format or (ending if ending in WRITERS else "jsonl")]
    if args.output and args.folder.owns(args.output):
        raise CrawlError(f"{args.output}: is a part of the crawl; choose another name")
    with _output(args.output) as output, args.folder.reading() as db:
        write(kept_pages(db, args.since), FIELDS, output)
    return 0


@contextmanager
def _output(path: Path | None) -> Iterator[BinaryIO]:
    """An export that fails leaves an earlier file of that name as it was."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise CrawlError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
