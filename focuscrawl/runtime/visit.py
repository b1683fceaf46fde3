"""The item that carries one downloaded page through the pipelines."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from scrapy.http import Response

from focuscrawl.frontier.contract import Outcome, State
from focuscrawl.ledger.plan import Plan
from focuscrawl.links.lanes import ATTACHMENTS
from focuscrawl.links.strategy import RankedLink
from focuscrawl.pages.model import CUT_SHORT, FILE, Page
from focuscrawl.runtime.analyst import Analysis
from focuscrawl.runtime.answers import memo_of
from focuscrawl.runtime.findings import links_of_page, links_of_rules
from focuscrawl.runtime.trips import Trip
from focuscrawl.sites.harvest import DATA
from focuscrawl.store.records import Capture, PageRecord
from focuscrawl.topics.model import Verdict

_EDITABLE = ("title", "text", "language", "published")


class Visit(dict[str, Any]):
    """A dict of the page's fields, which a pipeline may edit before they are stored."""

    def __init__(self, trip: Trip, response: Response, found: Analysis) -> None:
        page = found.page
        super().__init__(url=page.url, **{name: getattr(page, name) for name in _EDITABLE})
        self.trip = trip
        self.response = response
        self.page = page
        self.reading = found.reading
        self.harvest = found.harvest
        self.fetched_at = datetime.now(UTC)
        self.verdicts: dict[str, Verdict] = {}
        self.ranked: Sequence[RankedLink] | None = None
        self.judged = False
        self.dropped = _reason_to_drop(page)  # whatever its verdicts

    def outcome(self, plan: Plan, kept: bool) -> Outcome:
        lease = self.trip.lease
        links = links_of_page(lease, self.page, self.ranked, kept, plan)
        links += links_of_rules(lease, self.page, self.harvest, plan)
        is_page = lease.lane != ATTACHMENTS
        return Outcome(State.DONE, "downloaded", links, is_page, memo=memo_of(self.response))

    def record(self) -> PageRecord:
        edits = {name: _text(self.get(name), name in ("title", "text")) for name in _EDITABLE}
        reading = self.reading if self.judged else None
        judgement = (reading, self.verdicts, self.dropped)
        if "dataloss" in self.response.flags:
            edits["cut"] = CUT_SHORT
        kept_as = (_capture(self.page.url, self.response), self.trip.lease.lane == ATTACHMENTS)
        page = replace(self.page, **edits)
        return PageRecord(page, self.fetched_at, *judgement, *kept_as, self.harvest)


def _reason_to_drop(page: Page) -> str | None:
    if page.kind == DATA:
        return "it is data, which is read only for records"
    if page.noindex:
        return "its site asks that it not be indexed (noindex)"
    return f"a {page.obstacle} page" if page.obstacle else None


def file_record(url: str, response: Response) -> PageRecord:
    """An attachment that is archived, but not read."""
    page = Page(url, "", "", None, None, "", (), kind=FILE)
    capture = _capture(url, response)
    return PageRecord(page, datetime.now(UTC), dropped="not read", capture=capture, attached=True)


def _capture(url: str, response: Response) -> Capture:
    return Capture(
        url=url,
        protocol=response.protocol or "HTTP/1.1",
        status=response.status,
        headers=tuple((name, value) for name, found in response.headers.items() for value in found),
        body=response.body,
        address=None if response.ip_address is None else str(response.ip_address),
        truncated="dataloss" in response.flags,
    )


def _text(value: object, required: bool) -> Any:
    if value is None:
        return "" if required else None
    return str(value).encode(errors="replace").decode()
