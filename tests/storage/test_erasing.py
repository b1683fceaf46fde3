import gzip
import io

import pytest
from fastwarc.warc import ArchiveIterator as FastIterator
from warcio.archiveiterator import ArchiveIterator

from focuscrawl.storage.erasing import erase, extents_in


def member(url, body=b"text"):
    head = f"WARC/1.1\r\nWARC-Type: resource\r\nWARC-Target-URI: {url}\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    return gzip.compress(head.encode() + body + b"\r\n\r\n", 0)


@pytest.mark.parametrize("size", [250, *range(65_556, 65_566), 131_098, 131_099, 200_000])
def test_an_erased_record_keeps_its_size_and_the_file_stays_valid(tmp_path, size):
    path, first, last = tmp_path / "a.warc.gz", member("http://a.test/1"), member("http://a.test/2")
    path.write_bytes(first + b"x" * size + last)
    erase(path, [(len(first), size)])
    data = path.read_bytes()
    assert len(data) == len(first) + size + len(last)
    assert b"xx" not in gzip.decompress(data)
    kinds = [record.rec_type for record in ArchiveIterator(io.BytesIO(data))]
    assert kinds == ["resource", "metadata", "resource"]
    assert sum(1 for _ in FastIterator(io.BytesIO(data))) == 3
    assert [it.size for it in extents_in(path)] == [len(first), size, len(last)]


def test_records_are_found_past_damage_and_in_a_torn_end(tmp_path):
    quoting = member("http://a.test/1", b"\r\nWARC-Target-URI: http://a.test/quoted\r\n")
    pieces = [quoting, bytes(90), member("http://a.test/2"), member("http://a.test/3")[:-12]]
    (path := tmp_path / "a.warc.gz").write_bytes(b"".join(pieces))
    urls = ["http://a.test/1", "", "http://a.test/2", "http://a.test/3"]
    assert [(it.url, it.size) for it in extents_in(path)] == list(
        zip(urls, map(len, pieces), strict=True)
    )
