import pytest
from hypothesis import given
from hypothesis import strategies as st

from focuscrawl.fetch.http.framing import LONGEST_HEAD, Framer

OK = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(
    ("fields", "mended"),
    [
        (b"A: 1\r\nno colon\r\nB C: 2\r\n: 3\r\n", b"A: 1\r\n"),
        (b"A : 1\r\n\tand 2\n", b"A: 1 and 2\r\n"),
        (b"A: 1\0\r2\r\n", b"A: 12\r\n"),
        (b"Content-Length: 4, 4\r\ncontent-length: 04\r\n", b"Content-Length: 4\r\n"),
        (b"Content-Length: " + b"9" * 5000 + b"\r\n", b""),
        (b"Transfer-Encoding: Chunked\r\nContent-Length: 1\r\n", b"Transfer-Encoding: chunked\r\n"),
    ],
)
def test_a_head_is_mended(fields, mended):
    assert Framer().feed(OK + fields + b"\r\nbody") == OK + mended + b"\r\nbody"


@given(st.lists(st.integers(0, 90)))
def test_it_does_not_matter_where_the_packets_end(cuts):
    good = b"HTTP/1.1 100 Go on\r\n\r\n" + OK + b"Content-Length: 6\r\n\r\n\r\n\r\nab"
    data, framer = b"\r\n" + good + b"excess", Framer()
    ends = [0, *sorted(cuts), len(data)]
    assert b"".join(map(framer.feed, map(data.__getitem__, map(slice, ends, ends[1:])))) == good
    assert framer.overran


@pytest.mark.parametrize("data", [b"SSH-2.0", OK + b"a" * LONGEST_HEAD], ids=["other", "endless"])
def test_what_is_no_head_is_not_held_back(data):
    assert Framer().feed(data) == data
