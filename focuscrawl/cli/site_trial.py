"""`focuscrawl extract --site`: the records that a crawl would make of some pages."""

import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from focuscrawl.config.examples import is_url
from focuscrawl.errors import CrawlError
from focuscrawl.store.folder import Folder
from focuscrawl.store.formats import WRITERS

if TYPE_CHECKING:
    from focuscrawl.sites.harvest import Harvest
    from focuscrawl.sites.model import Site


def page_content(name: str, folder: Folder) -> tuple[bytes, str | None, str]:
    """Return the body, URL and Content-Type of a saved file, or of a URL that `folder` holds."""
    from focuscrawl.store.replay import archived_response

    if is_url(name):
        return archived_response(folder, name)
    try:
        return Path(name).read_bytes(), None, ""
    except OSError as error:
        raise CrawlError(f"cannot read it: {error.strerror}") from None


def print_records(sites: Sequence["Site"], pages: Sequence[str], folder: Folder) -> int:
    """Print a JSON line for each record, merged as in a crawl. Return the exit code."""
    from focuscrawl.sites.extraction import try_out
    from focuscrawl.store import site_records
    from focuscrawl.store.rule_health import ailing_rules

    failed = False
    order: dict[str, int] = {}
    with closing(sqlite3.connect(":memory:")) as db:
        for part in ("schema.sql", "site_records.sql"):
            db.executescript(files("focuscrawl.store").joinpath(part).read_text("utf-8"))
        for name in pages:
            try:
                body, url, content_type = page_content(name, folder)
            except CrawlError as error:
                print(f"focuscrawl: {name}: {error}", file=sys.stderr)
                failed = True
                continue
            harvest = try_out(sites, url, body, content_type)
            if url is None or len(pages) == 1:
                _show_details_alone(harvest)
            cursor = site_records.last_cursor(db)
            site_records.save(db, url or Path(name).resolve().as_uri(), harvest)
            for row in site_records.records(db, cursor):
                order.setdefault(row["_id"], len(order))
        for row in sorted(site_records.records(db), key=lambda row: order[row["_id"]]):
            shown = [name for name in row if name not in ("_version", "_status", "_cursor")]
            WRITERS["jsonl"]([{name: row[name] for name in shown}], shown, sys.stdout.buffer)
        for rule in ailing_rules(db):
            print(f"focuscrawl: {rule.message}", file=sys.stderr)
    return int(failed)


def _show_details_alone(harvest: "Harvest") -> None:
    """No row can lead to a saved detail page, whose address is unknown."""
    listed = {(record["site"], record["name"]) for record in harvest["records"]}
    for detail in harvest["details"]:
        site, name = detail["site"], detail["name"]
        if (site, name) not in listed:
            harvest["records"].append({"site": site, "name": name, "fields": detail["fields"]})
            harvest["checks"] = [
                {**check, "expected": True}
                for check in harvest["checks"]
                if check["name"] != "next_page" and (check["name"] != name or "detail" in check)
            ]
