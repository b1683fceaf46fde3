"""Looks into a crawl folder from outside the product."""

import re
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from warcio.archiveiterator import ArchiveIterator

from focuscrawl.storage.texts import zstd
from support.product import BIN


def query(folder, sql, *parameters):
    uri = f"{(folder / 'crawl.sqlite').as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as db:
        return db.execute(sql, parameters).fetchall()


def paths_of(rows):
    return sorted(urlsplit(row["url"]).path for row in rows)


def archived_paths(folder, status="2", check=True):
    """The path of each response whose status begins so, once `warcio check` has passed."""
    files = sorted(folder.glob("warc/*.warc.gz"))
    if files and check:
        done = subprocess.run([BIN / "warcio", "check", *files], capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    paths = []
    for file in files:
        with file.open("rb") as stream:
            for record in ArchiveIterator(stream):
                if record.rec_type == "response" and record.http_headers.statusline.startswith(
                    status
                ):
                    paths.append(urlsplit(record.rec_headers["WARC-Target-URI"]).path)
    return sorted(paths)


def files_with(folder, word):
    """The names of the files that hold a word, be it in any gzip member or Zstandard frame."""
    packings = {
        b"\x1f\x8b\x08": lambda: zlib.decompressobj(31),
        b"(\xb5/\xfd": zstd.ZstdDecompressor,
    }

    def contents(data):
        yield data
        for magic, unpacker in packings.items():
            for found in re.finditer(re.escape(magic), data):
                with suppress(zlib.error, zstd.ZstdError):
                    yield unpacker().decompress(data[found.start() :])

    files = filter(Path.is_file, folder.rglob("*"))
    return {
        file.name
        for file in files
        if any(word.encode() in content.lower() for content in contents(file.read_bytes()))
    }
