"""Looks into a crawl folder from outside the product."""

import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

from warcio.archiveiterator import ArchiveIterator

from support.product import BIN


def query(folder, sql, *parameters):
    uri = f"{(folder / 'crawl.sqlite').as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as db:
        return db.execute(sql, parameters).fetchall()


def paths_of(rows):
    return sorted(urlsplit(row["url"]).path for row in rows)


def archived_paths(folder):
    """The path of each response record, after `warcio check` has passed every file."""
    files = sorted(folder.glob("warc/*.warc.gz"))
    if files:
        check = subprocess.run([BIN / "warcio", "check", *files], capture_output=True, text=True)
        assert (check.returncode, check.stdout, check.stderr) == (0, "", "")
    paths = []
    for file in files:
        with file.open("rb") as stream:
            for record in ArchiveIterator(stream):
                if record.rec_type == "response":
                    paths.append(urlsplit(record.rec_headers["WARC-Target-URI"]).path)
    return sorted(paths)
