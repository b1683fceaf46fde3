"""The ways a download goes wrong, sorted by what is to be done about them."""

from enum import Enum, auto

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason

# A proxy gives these in a site's place, and they cannot be told from the site's own.
NO_GATEWAY = tuple(Reason(Code.HTTP, status) for status in (502, 503, 504))


class ErrorKind(Enum):
    """Decides whether a failed URL is tried again, and how long its host rests."""

    REFUSED = auto()  # we do not want this URL; the host is fine
    ERROR = auto()  # this URL failed, and may work later
    BUSY = auto()  # the host asks us to slow down
    UNREACHABLE = auto()  # no answer, which is no fault of the URL
    BARRED = auto()  # no use in trying the origin again soon
    POSTPONED = auto()  # not tried, or cut off, for reasons of our own


class FetchError(Exception):
    """A download that gave no usable response."""

    def __init__(self, kind: ErrorKind, reason: Reason, retry_after: float = 0.0) -> None:
        params = (_printable(it) if isinstance(it, str) else it for it in reason.params)
        self.reason = Reason(reason.code, *params)
        super().__init__(str(self.reason))
        self.kind = kind
        self.retry_after = retry_after


def _printable(text: str) -> str:
    """A reason can quote a server, and ends up on terminals and in logs."""
    return "".join(c if c.isprintable() else " " for c in text[:300]).strip()


def stopping_error() -> FetchError:
    """Return the error for work that a stop cuts off. Its URL stays queued."""
    return FetchError(ErrorKind.POSTPONED, Reason(Code.STOPPING))


def status_error(status: int, retry_after: float = 0.0) -> FetchError | None:
    """Return the error in a status that is worth another try. A 404, say, is a final answer."""
    if status in (429, 502, 503, 504):
        return FetchError(ErrorKind.BUSY, Reason(Code.HTTP, status), retry_after)
    if status >= 500 or status == 408:
        return FetchError(ErrorKind.ERROR, Reason(Code.HTTP, status), retry_after)
    return None
