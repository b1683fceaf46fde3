"""The item that carries one downloaded page through the pipelines."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from scrapy.http import Response

from focuscrawl.config.options import Options
from focuscrawl.frontier.contract import Candidate, Outcome, State
from focuscrawl.links.order import priority_at
from focuscrawl.links.strategy import RankedLink
from focuscrawl.pages.model import Page
from focuscrawl.runtime.trips import Trip
from focuscrawl.store.records import Capture, PageRecord
from focuscrawl.topics.model import Verdict
from focuscrawl.topics.relevance import Reading

_EDITABLE = ("title", "text", "language", "published")


class Visit(dict[str, Any]):
    """A dict of the page's fields, which a pipeline may edit before they are stored."""

    def __init__(self, trip: Trip, response: Response, page: Page, reading: Reading | None) -> None:
        super().__init__(url=page.url, **{name: getattr(page, name) for name in _EDITABLE})
        self.trip = trip
        self.response = response
        self.page = page
        self.reading = reading
        self.fetched_at = datetime.now(UTC)
        self.verdicts: dict[str, Verdict] = {}
        self.ranked: Sequence[RankedLink] | None = None
        self.judged = False
        self.dropped: str | None = None  # why it is not to be kept, whatever its verdicts

    def outcome(self, options: Options) -> Outcome:
        depth = self.trip.lease.depth + 1
        if self.ranked is None:
            priority, reason = priority_at(depth, options.order), f"depth {depth}"
            links = (Candidate(link.url, priority, depth, reason) for link in self.page.links)
        else:
            links = (
                Candidate(link.url, link.score, depth, link.reason, link.topic)
                for link in self.ranked
            )
        return Outcome(State.DONE, "downloaded", tuple(links), is_page=True)

    def record(self) -> PageRecord:
        edits = {name: _text(self.get(name), name in ("title", "text")) for name in _EDITABLE}
        reading = self.reading if self.judged else None
        judgement = (reading, self.verdicts, self.dropped)
        return PageRecord(replace(self.page, **edits), self.fetched_at, *judgement, self._capture())

    def _capture(self) -> Capture:
        response = self.response
        return Capture(
            url=self.page.url,
            protocol=response.protocol or "HTTP/1.1",
            status=response.status,
            headers=tuple(
                (name, value) for name, found in response.headers.items() for value in found
            ),
            body=response.body,
            address=None if response.ip_address is None else str(response.ip_address),
            truncated="dataloss" in response.flags,
        )


def _text(value: object, required: bool) -> Any:
    if value is None:
        return "" if required else None
    return str(value).encode(errors="replace").decode()
