"""A downloaded page on its way into the folder."""

from dataclasses import dataclass, field
from datetime import datetime

from focuscrawl.pages.model import Page
from focuscrawl.topics.model import Verdict


@dataclass(frozen=True, slots=True)
class Capture:
    """An HTTP response, with its body already decompressed."""

    url: str
    protocol: str
    status: int
    headers: tuple[tuple[bytes, bytes], ...]
    body: bytes
    address: str | None
    truncated: bool = False  # the connection broke before the body ended


@dataclass(frozen=True, slots=True)
class PageRecord:
    page: Page
    fetched_at: datetime
    kept: bool
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    capture: Capture | None = None  # set if the page is to be archived
