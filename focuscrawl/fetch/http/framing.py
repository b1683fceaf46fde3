"""Mends the faults in an HTTP answer that browsers overlook and a strict parser does not."""

import re

LONGEST_HEAD = 256 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"([-!#$%&'*+.^_`|~\w]+)[ \t]*:(.*)")
_STATUS = re.compile(rb"HTTP/\S+ +(\d{3})")
_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_LONGEST_NUMBER = 18


class Framer:
    """Rewrites the head of one response, and ends its body at the announced length."""

    def __init__(self) -> None:
        self._head: bytearray | None = bytearray()  # None once the body has begun
        self._left: int | None = None
        self.overran = False  # more came than was announced, so the connection is of no more use

    def feed(self, data: bytes) -> bytes:
        """Return what the parser is to see of `data`. A head is held back until it is whole."""
        ready = b""
        while self._head is not None:
            searched = max(len(self._head) - 2, 0)
            self._head += data if self._head else data.lstrip()
            end = _END_OF_HEAD.search(self._head, searched)
            if not b"HTTP/".startswith(self._head[:5]) or (
                end is None and len(self._head) > LONGEST_HEAD
            ):
                data, self._head = bytes(self._head), None  # for the parser to turn down
            elif end is None:
                return ready
            else:
                data = bytes(self._head[end.end() :])
                ready += self._take_head(bytes(self._head[: end.start()]))
        if self._left is not None:
            self.overran |= len(data) > self._left
            data = data[: self._left]
            self._left -= len(data)
        return ready + data

    def _take_head(self, head: bytes) -> bytes:
        mended, length = _mend(head)
        status = int(found[1]) if (found := _STATUS.match(head)) else 0
        if 100 <= status < 200:  # the real answer is still to come
            self._head = bytearray()
        else:
            self._head, self._left = None, 0 if status in (204, 304) else length
        return mended


def _mend(head: bytes) -> tuple[bytes, int | None]:
    """Return the head with only well-formed fields, and the body's length if it gives one."""
    status_line, *lines = _FOLD.sub(b" ", head).translate(None, _CONTROLS).split(b"\n")
    kept, lengths, chunked = [status_line], set(), False
    for field in filter(None, map(_FIELD.match, lines)):
        name, value = field.groups()
        if name.lower() == b"content-length":
            numbers = map(bytes.strip, value.split(b","))
            lengths |= {int(n) for n in numbers if n.isdigit() and len(n) <= _LONGEST_NUMBER}
        elif name.lower() == b"transfer-encoding":
            chunked |= b"chunked" in value.lower()
        else:
            kept.append(name + b":" + value)
    if chunked:
        kept.append(b"Transfer-Encoding: chunked")
        lengths.clear()
    # Lengths that disagree all stay, and the parser refuses the answer, as a browser does.
    kept += [b"Content-Length: %d" % length for length in lengths]
    return b"\r\n".join([*kept, b"", b""]), lengths.pop() if len(lengths) == 1 else None
