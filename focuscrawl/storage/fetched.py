"""A downloaded page on its way into the folder."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from focuscrawl.core.capture import Capture
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import Extracted, is_fruitful
from focuscrawl.core.topic import OwnScores, Verdict
from focuscrawl.extract.novelty import Sentences
from focuscrawl.relevance.reading import Reading

_WITH_REASONS = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, default=lambda reason: reason.stored
)


class Prepared(NamedTuple):
    """What a worker has derived from a page, to spare the writer, which derives what is None."""

    warc: bytes | None = None  # the finished record, in the place of the capture
    packed_text: bytes | None = None
    bands: list[int] | None = None
    sentences: Sentences | None = None
    marks: list[int] | None = None
    digest: int | None = None


UNPREPARED = Prepared()


@dataclass(frozen=True)  # slots would slow its pickling
class FetchedPage:
    """A page with its first verdicts and its response, as a worker hands it to the writer."""

    page: Page
    fetched_at: datetime
    reading: Reading | None = None  # None if the writer is to read it
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    dropped: Reason | None = None  # why it is not to be kept, whatever its verdicts
    capture: Capture | None = None
    attached: bool = False  # --attachments asked for it, so it is archived whatever its verdicts
    extracted: Extracted | None = None  # None if no site file or --geo has looked at it
    own: OwnScores | None = None  # `verdicts` has them applied
    prepared: Prepared = UNPREPARED
    judged_by: str = ""  # the stamps of the classifiers that gave `verdicts`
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
        return is_fruitful(self.extracted)

    def belongs_in(self, archive: str) -> bool:
        """Whether `--archive` asks for this page."""
        near = not self.verdicts or any(verdict.borderline for verdict in self.verdicts.values())
        wanted = archive == "all" or (archive == "borderline" and near)
        return wanted or self.kept or self.attached or self.is_part or self.has_records


def is_kept(verdicts: dict[str, Verdict], dropped: Reason | None) -> bool:
    return dropped is None and (not verdicts or any(v.kept for v in verdicts.values()))


def json_with_reasons(value: object) -> str:
    """Encode verdicts or matches, with each reason in its stored form."""
    return _WITH_REASONS.encode(value)
