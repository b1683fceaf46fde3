"""What the archive keeps of a download."""

from dataclasses import dataclass


@dataclass(frozen=True)  # slots would slow its pickling
class Capture:
    """An HTTP response, with its body already decompressed."""

    url: str
    protocol: str
    status: int
    headers: tuple[tuple[bytes, bytes], ...]
    body: bytes
    address: str | None
    truncated: bool = False  # the connection broke before the body ended
