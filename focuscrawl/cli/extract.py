"""`focuscrawl extract`: prints what a crawl would read from saved files and URLs."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from focuscrawl.cli.arguments import add_options, overrides_in, say
from focuscrawl.cli.fetching import FETCH_OPTIONS, downloaded, page_content
from focuscrawl.core.page import UnreadableError
from focuscrawl.core.records import Extracted
from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.records.extraction import try_out
from focuscrawl.extract.rows import markdown_field, row_of
from focuscrawl.query.export.formats import write_jsonl
from focuscrawl.storage import records
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.rule_health import ailing_rules

_HISTORY_FIELDS = ("_version", "_status", "_cursor")  # they mean nothing outside a crawl


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pages", metavar="PAGE", nargs="+", help="a saved file, or a URL")
    parser.add_argument("--markdown", action="store_true", help="add the field `markdown`")
    add_options(parser, ("site", *FETCH_OPTIONS))


def run(args: argparse.Namespace) -> int:
    failed, overrides = False, overrides_in(args)
    if args.markdown and overrides.get("site"):
        raise CrawlError("--markdown is for pages, not for the records of --site")
    with downloaded(args.pages, overrides) as folder:
        if overrides.get("site"):
            return _print_records(overrides["site"], args.pages, folder)
        for name in args.pages:
            try:
                row = _extract(name, folder, args.markdown)
            except (CrawlError, UnreadableError) as error:
                say(f"focuscrawl: {name}: {error}")
                row, failed = {"url": name, "error": str(error)}, True  # still a line per page
            write_jsonl([row], (), sys.stdout.buffer)
    return int(failed)


def _extract(name: str, folder: Folder, markdown: bool) -> dict[str, Any]:
    body, url, content_type = page_content(name, folder)
    page = analyze(body, url or Path(name).resolve().as_uri(), content_type)
    return row_of(page) | (markdown_field(page, body, content_type) if markdown else {})


def _print_records(sites: Sequence[Site], pages: Sequence[str], folder: Folder) -> int:
    """Print a JSON line for each record, merged as in a crawl. Return the exit status."""
    failed = False
    order: dict[str, int] = {}
    with closing(folder.writing()) as db:
        db.execute("BEGIN")  # never committed, which spares a disk sync for each record
        for name in pages:
            try:
                body, url, content_type = page_content(name, folder)
            except CrawlError as error:
                say(f"focuscrawl: {name}: {error}")
                failed = True
                continue
            extracted = try_out(sites, url, body, content_type)
            if url is None or len(pages) == 1:
                _promote_details(extracted)
            cursor = records.last_cursor(db)
            records.save(db, url or Path(name).resolve().as_uri(), extracted)
            for row in records.records(db, cursor):
                order.setdefault(row["_id"], len(order))
        for row in sorted(records.records(db), key=lambda row: order[row["_id"]]):
            write_jsonl(
                [row], [key for key in row if key not in _HISTORY_FIELDS], sys.stdout.buffer
            )
        for rule in ailing_rules(db):
            say(f"focuscrawl: {rule.message}")
    return int(failed)


def _promote_details(extracted: Extracted) -> None:
    """Make records of a detail page's fields, where no list row can lead to that page."""
    listed = {(record["site"], record["name"]) for record in extracted["records"]}
    for detail in extracted["details"]:
        site, name = detail["site"], detail["name"]
        if (site, name) not in listed:
            extracted["records"].append({"site": site, "name": name, "fields": detail["fields"]})
            extracted["checks"] = [
                {**check, "expected": True}
                for check in extracted["checks"]
                if check["name"] != "next_page" and (check["name"] != name or "detail" in check)
            ]
