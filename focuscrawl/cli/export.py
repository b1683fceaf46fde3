"""`focuscrawl export`: writes a crawl's pages or records to a file, a pipe or S3."""

import argparse
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import PurePath
from typing import BinaryIO

from focuscrawl.cli.arguments import (
    add_folder,
    add_repeatable,
    checked,
)
from focuscrawl.config.textfile import expanded
from focuscrawl.config.values import whole
from focuscrawl.core.page import PageType
from focuscrawl.errors import CrawlError
from focuscrawl.query.export import require
from focuscrawl.query.export.destinations import STANDARD_OUTPUT, destination, spooled
from focuscrawl.query.export.encryption import encrypted, read_recipients
from focuscrawl.query.export.formats import WRITERS, Row, write_xml
from focuscrawl.query.export.page_types import of_types
from focuscrawl.query.rows import page_rows, record_rows
from focuscrawl.storage.cursors import NumberedView, numbered
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.pages import FIELDS
from focuscrawl.storage.records import columns

FORMATS = (*WRITERS, "parquet", "markdown")
_OTHER_ENDINGS = ("xlsx", "xls", "json", "tsv", "gz", "zip", "zst", "md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by the output's ending, or else jsonl"
    )
    parser.add_argument(
        "--records", action="store_true", help="the records of site files and map services"
    )
    parser.add_argument(
        "--markdown", action="store_true", help="add the field `markdown`, made from the archive"
    )
    parser.add_argument(
        "--copies", action="store_true", help="every near-duplicate as a page of its own"
    )
    parser.add_argument("--versions", action="store_true", help="the pages' old versions too")
    summary = f"only pages of this type: {', '.join(PageType)}"
    add_repeatable(parser, "--type", "TYPE", summary, choices=list(map(str, PageType)))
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
        help="a file, s3://BUCKET/KEY, or for markdown a folder (default: standard output)",
    )
    summary = "encrypt with age for this public key, or for those in a file"
    add_repeatable(parser, "--encrypt-to", "KEY|FILE", summary)


def run(args: argparse.Namespace) -> int:
    args.format = args.format or _format_of(args.output)
    _check(args)
    if args.format == "markdown" and not _is_zip(args.output):
        from focuscrawl.query.export.markdown import write_folder

        with numbered(args.folder) as view:
            write_folder(_pages(args, view), expanded(args.output), args.versions)
        return 0
    recipients = read_recipients(args.encrypt_to) if args.encrypt_to else []
    opened = destination(args.output)
    with (
        spooled(opened) if args.folder.is_running() else opened as file,
        numbered(args.folder) as view,
        encrypted(file, recipients) if recipients else nullcontext(file) as output,
    ):
        _write(args, view, output)
    return 0


def _format_of(name: str) -> str:
    ending = PurePath(name.lower().removesuffix(".age")).suffix.lstrip(".")
    if ending in _OTHER_ENDINGS:
        raise CrawlError(f"{name}: cannot write .{ending}; use --format {'|'.join(FORMATS)}")
    return ending if ending in FORMATS else "jsonl"


def _is_zip(name: str) -> bool:
    """Whether Markdown's files go into one zip file, as they must to be piped or encrypted."""
    return name == STANDARD_OUTPUT or name.lower().endswith((".zip", ".age"))


def _check_markdown(args: argparse.Namespace) -> None:
    if args.records:
        raise CrawlError("Markdown is for pages, not for --records")
    if args.format != "markdown":
        return
    if args.output == STANDARD_OUTPUT and sys.stdout.isatty():
        raise CrawlError("this export is a file for each page; add --output FOLDER")
    is_one_file = args.encrypt_to or "://" in args.output or args.output.lower().endswith(".md")
    if is_one_file and not _is_zip(args.output):
        advice = "name a local folder, or a file that ends in .zip (encrypted: .zip.age)"
        raise CrawlError(f"{args.output}: Markdown is a file for each page; {advice}")


def _check(args: argparse.Namespace) -> None:
    if args.markdown or args.format == "markdown":
        _check_markdown(args)
    if args.records and (args.copies or args.versions or args.type):
        raise CrawlError("--copies, --versions and --type are for pages, not for --records")
    if args.format == "parquet":
        require("pyarrow", "parquet", "Parquet")
    if args.output.lower().endswith(".age") and not args.encrypt_to:
        raise CrawlError(f"{args.output}: would not be encrypted; add --encrypt-to")
    if args.output != STANDARD_OUTPUT:
        if args.folder.owns(expanded(args.output)):
            raise CrawlError(f"{args.output}: is a part of the crawl; choose another name")
    elif (args.encrypt_to or args.format == "parquet") and sys.stdout.isatty():
        raise CrawlError("this export is not text for a terminal; add --output FILE")
    with args.folder.reading() as db:
        if spider := read_meta(db, "spider"):
            why = f"the items of `scrapy crawl {spider}` go to its own feeds and pipelines"
            raise CrawlError(f"{args.folder}: holds no pages; {why}")


def _pages(args: argparse.Namespace, view: NumberedView) -> Iterable[Row]:
    rows = page_rows(view, args.since, copies=args.copies, versions=args.versions)
    rows = of_types(rows, args.type, view.crawl) if args.type else rows
    if args.markdown or args.format == "markdown":
        from focuscrawl.query.export.markdown import with_markdown  # slow to load

        return with_markdown(view.crawl, rows)
    return rows


def _write(args: argparse.Namespace, view: NumberedView, output: BinaryIO) -> None:
    rows = record_rows(view, args.since) if args.records else _pages(args, view)
    fields = (*FIELDS, "markdown") if args.markdown else FIELDS
    if args.format == "markdown":
        from focuscrawl.query.export.markdown import write_zip

        write_zip(rows, output, args.versions)
    elif args.format == "parquet":
        from focuscrawl.query.export import parquet  # pyarrow is an extra

        if args.records:  # all of them count, so that a file of changes has the types of a full one
            shapes = parquet.record_shapes(columns(*view.crawl.dbs), record_rows(view, since=0))
        else:
            shapes = parquet.page_shapes(fields)
        parquet.write_parquet(rows, shapes, output)
    elif not args.records:
        WRITERS[args.format](rows, fields, output)
    elif args.format == "xml":
        write_xml(rows, (), output, item="record")
    else:
        WRITERS[args.format](rows, columns(*view.crawl.dbs) if args.format == "csv" else (), output)
