"""`focuscrawl export`"""

import argparse
import sqlite3
import sys
from contextlib import ExitStack
from pathlib import PurePath
from typing import BinaryIO

from focuscrawl.cli.arguments import Commands, add_command, checked
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.errors import CrawlError
from focuscrawl.export import require
from focuscrawl.export.destinations import STANDARD_OUTPUT, destination
from focuscrawl.store.folder import Folder
from focuscrawl.store.formats import WRITERS, write_jsonl, write_xml

FORMATS = (*WRITERS, "parquet")
_OTHER_ENDINGS = ("xlsx", "xls", "json", "tsv", "gz", "zip", "zst")


def register(commands: Commands) -> None:
    summary = "write out the kept pages or the records, also during a crawl"
    parser = add_command(commands, "export", summary, run)
    parser.add_argument("folder", metavar="DIR", type=Folder)
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by the output's ending, or else jsonl"
    )
    parser.add_argument(
        "--records", action="store_true", help="the records of site files and map services"
    )
    parser.add_argument(
        "--copies", action="store_true", help="every near-duplicate as a page of its own"
    )
    parser.add_argument("--versions", action="store_true", help="the pages' old versions too")
    parser.add_argument(
        "--since",
        metavar="CURSOR",
        type=checked(whole(0)),
        help="every change after this value of the `cursor` field, removals too",
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        default=STANDARD_OUTPUT,
        help="a file, or s3://BUCKET/KEY (default: standard output)",
    )
    parser.add_argument(
        "--encrypt-to",
        metavar="KEY|FILE",
        action="append",
        default=[],
        help="encrypt with age for this public key, or for those in a file (repeatable)",
    )


def run(args: argparse.Namespace) -> int:
    from focuscrawl.export.encryption import encrypted, read_recipients

    args.format = args.format or _format_of(args.output)
    _check(args)
    recipients = read_recipients(args.encrypt_to) if args.encrypt_to else []
    with ExitStack() as stack:
        db = stack.enter_context(args.folder.reading())
        output = stack.enter_context(destination(args.output))
        if recipients:
            output = stack.enter_context(encrypted(output, recipients))
        (_write_records if args.records else _write_pages)(args, db, output)
    return 0


def _format_of(name: str) -> str:
    ending = PurePath(name.lower().removesuffix(".age")).suffix.lstrip(".")
    if ending in _OTHER_ENDINGS:
        raise CrawlError(f"{name}: cannot write .{ending}; use {', '.join(FORMATS)}")
    return ending if ending in FORMATS else "jsonl"


def _check(args: argparse.Namespace) -> None:
    if args.records and (args.copies or args.versions):
        raise CrawlError("--copies and --versions are for pages, not for --records")
    if args.format == "parquet":
        require("pyarrow", "parquet", "Parquet")
    if args.output.lower().endswith(".age") and not args.encrypt_to:
        raise CrawlError(f"{args.output}: would not be encrypted; add --encrypt-to")
    if args.output != STANDARD_OUTPUT:
        if args.folder.owns(expanded(args.output)):
            raise CrawlError(f"{args.output}: is a part of the crawl; choose another name")
    elif (args.encrypt_to or args.format == "parquet") and sys.stdout.isatty():
        raise CrawlError("this export is not text for a terminal; add --output FILE")


def _write_pages(args: argparse.Namespace, db: sqlite3.Connection, output: BinaryIO) -> None:
    from focuscrawl.store.pages import FIELDS, kept_pages

    pages = kept_pages(db, args.since, copies=args.copies, versions=args.versions)
    if args.format == "parquet":
        from focuscrawl.export.parquet import write_parquet
        from focuscrawl.export.shapes import page_shapes

        write_parquet(pages, page_shapes(FIELDS), output)
    else:
        WRITERS[args.format](pages, FIELDS, output)


def _write_records(args: argparse.Namespace, db: sqlite3.Connection, output: BinaryIO) -> None:
    from focuscrawl.store.site_records import columns, records

    if args.format == "parquet":
        from focuscrawl.export.parquet import write_parquet
        from focuscrawl.export.shapes import record_shapes

        # All records have a say, so that a file of changes has the types of a full one.
        shapes = record_shapes(columns(db), records(db, since=0))
        write_parquet(records(db, args.since), shapes, output)
    elif args.format == "jsonl":
        write_jsonl(records(db, args.since), (), output)
    elif args.format == "xml":
        write_xml(records(db, args.since), (), output, item="record")
    else:
        WRITERS[args.format](records(db, args.since), columns(db), output)
