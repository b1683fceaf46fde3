"""The ways a download goes wrong, sorted by what is to be done about them."""

from enum import Enum, auto


class Kind(Enum):
    REFUSED = auto()  # we do not want this URL; the host is fine
    ERROR = auto()  # this URL failed, and may work later
    BUSY = auto()  # the host asks for room
    UNREACHABLE = auto()  # no answer, which is no fault of the URL
    BARRED = auto()  # no use in trying the origin again soon
    POSTPONED = auto()  # not tried, or cut off, for reasons of our own


class TroubleError(Exception):
    def __init__(self, kind: Kind, reason: str, retry_after: float = 0.0) -> None:
        # A reason can quote a server, and ends up on terminals and in logs.
        self.reason = "".join(c if c.isprintable() else " " for c in reason[:300]).strip()
        super().__init__(self.reason)
        self.kind = kind
        self.retry_after = retry_after


def status_trouble(status: int, retry_after: float = 0.0) -> TroubleError | None:
    """Return the trouble in an HTTP status. A plain "no", such as 404, is an answer."""
    if status in (429, 502, 503, 504):
        return TroubleError(Kind.BUSY, f"HTTP {status}", retry_after)
    if status >= 500 or status == 408:
        return TroubleError(Kind.ERROR, f"HTTP {status}", retry_after)
    return None
