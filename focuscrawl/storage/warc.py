"""The WARC 1.1 files of a crawl folder, one gzip member per record.

The order that survives a crash: append, `sync`, then commit the transaction that `sync` wrote the
file's length into. After a crash, opening the archive moves whatever lies beyond the committed
lengths to `set-aside/`. It may be a last batch, but also all that came after a restored backup.
"""

import io
import logging
import os
import re
import shutil
import sqlite3
from base64 import b32encode
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha1
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType
from isal import igzip  # several times faster than zlib

from focuscrawl import __version__
from focuscrawl.core.capture import Capture
from focuscrawl.core.disk import sync_directory
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

SET_ASIDE = "set-aside"
FILE_SIZE = 10**9  # the size at which a new file is begun, as the standard suggests
RENDERED = "X-Focuscrawl-Rendered"
_NAME = re.compile(r"pages-(\d+)\.warc\.gz")
_STALE_HEADERS = (b"content-length", b"transfer-encoding")
_GZIP_LEVEL = 2
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Archive:
    """Appends responses to the WARC files, and keeps their lengths in step with the database."""

    def __init__(
        self, folder: Path, db: sqlite3.Connection, file_size: int = FILE_SIZE, crashed: bool = True
    ) -> None:
        self._folder = folder
        self._db = db
        self._file_size = file_size
        self._file: BinaryIO | None = None
        self._name = ""
        self._unsynced = False
        if crashed:
            self._set_aside()
            self.cut_back()
        else:
            self._adopt()

    def _adopt(self) -> None:
        """Keep uncommitted records: with no crash, they mean that the database was restored."""
        for path in self._folder.iterdir():
            if _NAME.fullmatch(path.name):
                self._db.execute(
                    """INSERT INTO warcs VALUES (?, ?) ON CONFLICT DO UPDATE
                       SET size = excluded.size WHERE excluded.size > size""",
                    (path.name, path.stat().st_size),
                )

    def read(self, place: tuple[str, int]) -> tuple[bytes, str]:
        if self._file is not None:
            self._file.flush()
        return read_response(self._folder / place[0], place[1])

    def is_partial(self, place: tuple[str, int]) -> bool:
        """Whether a record may lack what its body cannot show: it broke off, or was rendered."""
        with (self._folder / place[0]).open("rb") as file:
            file.seek(place[1])
            record = next(ArchiveIterator(file, max_header_len=2**20))
            return "WARC-Truncated" in record.headers or RENDERED in (record.http_headers or ())

    def append(
        self, capture: Capture, fetched_at: datetime, parent: str | None = None
    ) -> tuple[str, int]:
        """Add a response record, and return its file and offset. An attachment has a `parent`."""
        return self.append_record(response_record(capture, fetched_at, parent))

    def append_record(self, record: bytes) -> tuple[str, int]:
        """Add a whole gzip member."""
        file = self._file
        if file is None or file.tell() >= self._file_size or self._was_removed():
            file = self._next_file()
        offset = file.tell()
        file.write(record)
        self._unsynced = True
        return self._name, offset

    def sync(self) -> None:
        if self._file is not None and self._unsynced:
            self._file.flush()
            os.fsync(self._file.fileno())
            size = self._file.tell()
            self._db.execute("INSERT OR REPLACE INTO warcs VALUES (?, ?)", (self._name, size))
            self._unsynced = False

    def cut_back(self) -> None:
        """Drop whatever no committed transaction knows of."""
        self.close()
        for path, size in self._overlong():
            if size:
                os.truncate(path, size)
            else:
                path.unlink()

    def _overlong(self) -> list[tuple[Path, int]]:
        """Return the files that the database does not know whole, with their committed lengths."""
        sizes = dict(self._db.execute("SELECT name, size FROM warcs"))
        paths = (path for path in self._folder.iterdir() if _NAME.fullmatch(path.name))
        return [
            (it, sizes.get(it.name, 0))
            for it in paths
            if it.stat().st_size > sizes.get(it.name, -1)
        ]

    def _set_aside(self) -> None:
        for path, size in self._overlong():
            if not (length := path.stat().st_size - size):
                continue
            folder = self._folder / SET_ASIDE
            folder.mkdir(exist_ok=True)
            target = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{path.name}"
            if size:
                with path.open("rb") as source, target.open("xb") as copy:
                    source.seek(size)
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
            else:
                path.rename(target)
            sync_directory(folder)
            logger.warning(
                "%s holds %s bytes of responses that the database does not know. "
                "Their pages are fetched again, so you may delete it.",
                target,
                f"{length:,}",
            )

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # anything still buffered is uncommitted
                self._file.close()
        self._file, self._unsynced = None, False

    def _was_removed(self) -> bool:
        """An open file can be removed, and whatever is written to it then is lost."""
        return not self._unsynced and not (self._folder / self._name).exists()

    def _next_file(self) -> BinaryIO:
        self.sync()
        self.close()
        name, size = self._db.execute("SELECT max(name), size FROM warcs").fetchone()
        # The last file is continued, unless it is full or the user has removed it.
        path = self._folder / (name or "")
        if name and size < self._file_size and path.exists() and path.stat().st_size == size:
            self._name, self._file = name, path.open("ab")
            return self._file
        last = _NAME.fullmatch(name or "")
        self._name = f"pages-{int(last[1]) + 1 if last else 1:05}.warc.gz"
        self._file = (self._folder / self._name).open("xb")
        self._file.write(_info_record(self._name))
        sync_directory(self._folder)
        return self._file


def read_response(path: Path, offset: int) -> tuple[bytes, str]:
    """Return the body and the Content-Type of the record at `offset`."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            for record in ArchiveIterator(file, max_header_len=2**20):
                size = record.content_length
                body = record.reader.read()
                if record.http_headers is None or len(body) != size:
                    break
                return body, record.http_headers.get("Content-Type") or ""
    except OSError as error:
        raise CrawlError(f"{path}: cannot read it: {error.strerror or error}") from None
    raise CrawlError(f"{path}: has no whole response at offset {offset}")


def _info_record(name: str) -> bytes:
    fields = f"software: focuscrawl/{__version__}\r\nformat: WARC File Format 1.1\r\n"
    headers = {"WARC-Filename": name, "Content-Type": "application/warc-fields"}
    return _record(WarcRecordType.warcinfo, headers, fields.encode())


def response_record(capture: Capture, fetched_at: datetime, parent: str | None = None) -> bytes:
    """Return a whole gzip member, which can be made on another machine."""
    # The body is stored whole and decompressed, so the headers must say so.
    lines = [f"{capture.protocol} {capture.status} {_PHRASES.get(capture.status, '')}".encode()]
    lines += [
        name + b": " + value.replace(b"\r", b" ").replace(b"\n", b" ")
        for name, value in capture.headers
        if name.lower() not in _STALE_HEADERS
    ]
    lines += [b"Content-Length: %d" % len(capture.body), b"", capture.body]
    digest = b32encode(sha1(capture.body, usedforsecurity=False).digest()).decode()
    headers = {
        "WARC-Date": fetched_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "WARC-Target-URI": capture.url,
        "WARC-Payload-Digest": f"sha1:{digest}",
        "Content-Type": "application/http; msgtype=response",
    }
    if capture.truncated:
        headers["WARC-Truncated"] = "disconnect"
    if parent:
        headers["Focuscrawl-Parent-URI"] = parent
    if capture.address:
        headers["WARC-IP-Address"] = capture.address
    return _record(WarcRecordType.response, headers, b"\r\n".join(lines))


def _record(kind: WarcRecordType, headers: dict[str, str], block: bytes) -> bytes:
    record = WarcRecord()
    record.init_headers(record_type=kind)
    for name, value in headers.items():
        record.headers[name] = value
    record.set_bytes_content(block)
    plain = io.BytesIO()
    record.write(plain, checksum_data=True)
    return igzip.compress(plain.getbuffer(), _GZIP_LEVEL, mtime=0)
