import gzip
import random
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from warcio.archiveiterator import ArchiveIterator

from focuscrawl.core.capture import Capture
from focuscrawl.errors import CrawlError
from focuscrawl.storage.warc import Archive, read_response

WHEN = datetime.fromisoformat("2024-05-06T15:08:09.000010+08:00")
FIRST, SECOND = "pages-00001.warc.gz", "pages-00002.warc.gz"


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE warcs (name TEXT PRIMARY KEY, size INTEGER NOT NULL)")
        yield connection


@pytest.fixture
def archive(tmp_path, db):
    with closing(Archive(tmp_path, db, file_size=5000)) as opened:
        yield opened


def store(archive, body, *headers):
    headers = ((b"Content-Type", b"text/html"), *headers)
    capture = Capture("http://a.test/%E6?x", "HTTP/1.1", 200, headers, body, "127.0.0.1")
    place = archive.append(capture, WHEN)
    archive.sync()
    return place


def responses(path):
    """Read a file with another library, which checks every digest."""
    found = []
    with path.open("rb") as file:
        for number, record in enumerate(ArchiveIterator(file, check_digests=True)):
            body = record.content_stream().read()
            assert record.digest_checker.passed is True
            assert record.rec_headers.protocol == "WARC/1.1"
            assert record.rec_type == ("response" if number else "warcinfo")
            found.append((record, body))
    return found[1:]


def bodies(path):
    return [body for _, body in responses(path)]


def test_a_record_says_what_was_fetched_and_when(archive, tmp_path):
    stale = (b"Transfer-Encoding", b"chunked"), (b"Content-Length", b"99")
    store(archive, b"body", *stale, (b"X-Note", b"a\r\n\r\nb\xff"))
    ((record, body),) = responses(tmp_path / FIRST)
    assert body == b"body"
    assert record.rec_headers["WARC-Date"] == "2024-05-06T07:08:09.000010Z"
    assert record.rec_headers["WARC-Target-URI"] == "http://a.test/%E6?x"
    assert record.rec_headers["WARC-IP-Address"] == "127.0.0.1"
    assert record.http_headers["Content-Length"] == "4"
    assert record.http_headers["Transfer-Encoding"] is None


def test_each_response_is_read_back_from_its_offset(archive, tmp_path):
    wanted = [b"", "线程".encode("gbk"), b"\r\n\r\nWARC/1.1\r\n", bytes(500_000)]
    places = [store(archive, body, (b"Cookie", b"c" * 50_000)) for body in wanted]
    for (name, offset), body in zip(places, wanted, strict=True):
        assert read_response(tmp_path / name, offset) == (body, "text/html")


def test_what_was_not_committed_is_set_aside(archive, db, tmp_path, caplog):
    store(archive, b"committed")
    db.commit()
    store(archive, large := random.randbytes(6000))
    assert store(archive, b"lost")[0] == SECOND
    archive.close()
    db.rollback()
    (tmp_path / "notes.txt").touch()
    with closing(Archive(tmp_path, db)) as reopened:
        store(reopened, b"next")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", FIRST, "set-aside"]
    tails = [*tmp_path.glob(f"set-aside/*{FIRST}"), *tmp_path.glob(f"set-aside/*{SECOND}")]
    assert [gzip.decompress(tail.read_bytes()).count(b"WARC/1.1") for tail in tails] == [1, 2]
    assert large in gzip.decompress(tails[0].read_bytes()) and bodies(tails[1]) == [b"lost"]
    assert all(str(tail) in caplog.text for tail in tails)
    assert bodies(tmp_path / FIRST) == [b"committed", b"next"]


def test_a_full_file_is_followed_by_another(archive, db, tmp_path):
    large = random.randbytes(6000)
    assert [store(archive, body)[0] for body in (large, b"1", b"2")] == [FIRST, SECOND, SECOND]
    assert (bodies(tmp_path / FIRST), bodies(tmp_path / SECOND)) == ([large], [b"1", b"2"])
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert dict(db.execute("SELECT name, size FROM warcs")) == sizes


@pytest.mark.parametrize("while_running", [False, True])
def test_a_removed_file_is_not_written_to_and_its_name_not_reused(archive, tmp_path, while_running):
    name, offset = store(archive, b"old")
    (tmp_path / name).unlink()
    if not while_running:
        archive.cut_back()
    store(archive, b"new")
    assert bodies(tmp_path / SECOND) == [b"new"]
    with pytest.raises(CrawlError, match="cannot read it"):
        read_response(tmp_path / name, offset)


@pytest.mark.parametrize("left", [0, 20, 2000])
def test_a_record_that_was_cut_short_is_refused(archive, tmp_path, left):
    name, offset = store(archive, random.randbytes(4000))
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[: offset + left])
    with pytest.raises(CrawlError, match=name):
        read_response(path, offset)
