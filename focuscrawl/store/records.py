"""A downloaded page on its way into the folder."""

from dataclasses import dataclass, field
from datetime import datetime

from focuscrawl.pages.model import Page
from focuscrawl.sites.harvest import Harvest, is_fruitful
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import Reading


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
    reading: Reading | None = None  # None if the page was not judged
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    dropped: str | None = None  # why it is not to be kept, whatever its verdicts
    capture: Capture | None = None
    attached: bool = False  # --attachments asked for it, so it is archived whatever its verdicts
    harvest: Harvest | None = None  # None if no site file or --geo has looked at it
    # The rest is set by the folder's writer.
    place: tuple[str, int] | None = None  # where it is in the archive, if it is there already
    parts: tuple[str, ...] = ()  # the pages whose texts have been joined in this one
    replayed: bool = False  # it comes from the archive, so it is no new version
    is_part: bool = False  # its text has gone into another page

    @property
    def kept(self) -> bool:
        return is_kept(self.verdicts, self.dropped)

    @property
    def has_records(self) -> bool:
        return is_fruitful(self.harvest)

    def belongs_in(self, archive: str) -> bool:
        """Whether `--archive` asks for this page."""
        near = not self.verdicts or any(verdict.borderline for verdict in self.verdicts.values())
        wanted = archive == "all" or (archive == "borderline" and near)
        return wanted or self.kept or self.attached or self.is_part or self.has_records


def is_kept(verdicts: dict[str, Verdict], dropped: str | None) -> bool:
    return dropped is None and (not verdicts or any(v.kept for v in verdicts.values()))
