import gzip
import random

import brotli
import pytest

from focuscrawl.fetch.http.unpacking import unpack, zstd

TEXT = random.Random(1).randbytes(300_000).hex().encode()
PACKED = {
    b"gzip": gzip.compress(TEXT, 1),
    b"br": brotli.compress(TEXT, quality=1),
    b"zstd": zstd.compress(TEXT),
}


@pytest.mark.parametrize("coding", PACKED)
def test_a_stream_that_ends_too_soon_is_not_whole(coding):
    packed = PACKED[coding]
    assert unpack(packed, coding, len(TEXT)) == (TEXT, True)
    for size in (len(packed) * 2 // 3, len(packed) - 1):
        part, is_whole = unpack(packed[:size], coding, len(TEXT))
        assert part and TEXT.startswith(part) and not is_whole


@pytest.mark.parametrize("coding", PACKED)
def test_unpacking_stops_soon_after_the_limit(coding):
    assert 1000 < len(unpack(PACKED[coding], coding, 1000).body) < len(TEXT) / 4


@pytest.mark.parametrize("coding", PACKED)
def test_a_page_that_was_never_packed_is_taken_as_it_is(coding):
    assert unpack(b"<p>tea</p>", coding, 1000) == (b"<p>tea</p>", True)
