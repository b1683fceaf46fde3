"""The item that carries one downloaded page through the pipelines."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from scrapy.http import Response

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.capture import Capture
from focuscrawl.core.frontier import Lease, Outcome, State
from focuscrawl.core.lanes import ATTACHMENTS
from focuscrawl.core.messages import Code
from focuscrawl.core.page import CUT_SHORT, FILE, Link, Page, interstitial_reason
from focuscrawl.core.reasons import NO_REASON, Reason, has_code
from focuscrawl.core.records import DATA, Extracted, Fields
from focuscrawl.core.topic import OwnScores, Verdict
from focuscrawl.errors import CrawlError
from focuscrawl.items.headers import validators_of, without_secrets
from focuscrawl.items.outlinks import links_of_page, links_of_rules, ranked_links
from focuscrawl.items.scores import ItemScores
from focuscrawl.node.analysers.extractor import Analysis
from focuscrawl.storage.fetched import FetchedPage, is_kept

_EDITABLE = ("title", "text", "language", "published")


class PageItem(dict[str, Any]):
    """Carries a page through the pipelines, which may edit it before it is stored.

    Its keys are `url`, `title`, `text`, `language` and `published`, and once it is judged `score`
    and `topics`. Of its attributes, `response`, `links`, `link_scores` and `records` are public.
    """

    def __init__(self, lease: Lease, response: Response, found: Analysis) -> None:
        page = found.page
        super().__init__(url=page.url, **{name: getattr(page, name) for name in _EDITABLE})
        self.response = response
        self.links: tuple[Link, ...] = page.links
        self.link_scores: dict[str, float] = {}  # by URL; they take the place of ours
        self.records: list[Fields] = [row["fields"] for row in _rows_in(found.extracted)]
        self.lease = lease
        self.page = page
        self.reading = found.reading
        self.extracted = self._found = found.extracted
        self.fetched_at = datetime.now(UTC)
        self.scores = ItemScores()
        self.dropped = _reason_to_drop(page)  # whatever its verdicts
        self._ours: Mapping[str, Verdict] | None = None  # from the relevance pipeline
        self._judged_by = ""
        self._own: OwnScores | None = None
        self._own_links: Mapping[str, tuple[float, Reason]] = {}
        self._is_attachment = lease.lane == ATTACHMENTS

    @property
    def is_judged(self) -> bool:
        return self._ours is not None

    def is_source_of(self, item: Mapping[str, Any]) -> bool:
        """Whether a dict is a copy of this, and not an item of the user's own with the same URL."""
        return item.get("url") == self.page.url and (self.is_judged or item.keys() >= {*_EDITABLE})

    def take_verdicts(self, verdicts: Mapping[str, Verdict], stamps: str = "") -> None:
        self._ours, self._judged_by = verdicts, stamps
        if verdicts:
            self.scores.show(self, verdicts)

    def settle(self, config: CrawlConfig) -> None:
        """Take in what the user's code has changed, or raise `CrawlError` if that is not valid."""
        self._own_links = self.scores.of_links(self.link_scores, (link.url for link in self.links))
        scores, reason = self.scores.of_page(self, (topic.name for topic in config.topics))
        if scores or (config.topics and self._ours is None):
            self._own = OwnScores(scores, reason, judged=self.is_judged)
        if self._found or self.records:
            self.extracted = _with_only(self.records, self._found or {})

    def is_wanted(self, config: CrawlConfig) -> bool:
        self.settle(config)
        return is_kept(self._verdicts(config), self.dropped)

    def _verdicts(self, config: CrawlConfig) -> dict[str, Verdict]:
        if self._own is None:
            return dict(self._ours or {})
        blank = {it.name: Verdict(0.0, it.least_score, NO_REASON) for it in config.topics}
        return self._own.applied(self._ours or blank)

    def outcome(self, config: CrawlConfig, record: FetchedPage) -> Outcome:
        scores = {it.name: 0.0 for it in config.topics}  # unjudged, its links go by their anchors
        scores |= {name: verdict.score for name, verdict in record.verdicts.items()}
        ranked = ranked_links(self.page, self.reading, scores, config)
        links = links_of_page(self.lease, self.page, ranked, record.kept, config, self._own_links)
        links += links_of_rules(self.lease, self.page, self.extracted, config)
        is_page, memo = not self._is_attachment, validators_of(self.response)
        if self.page.needs:  # a 304 would keep it from the browser or the site file that it needs
            memo = None
        return Outcome(State.DONE, Reason(Code.DOWNLOADED), links, is_page, memo=memo)

    def record(self, config: CrawlConfig) -> FetchedPage:
        if has_code(self.dropped, Code.PIPELINE_DROPPED):  # it never reached the storage pipeline
            self._ours = self._ours or {}  # the writer judges it, for the sake of its links
            with suppress(CrawlError):
                self.settle(config)
        edits = {name: _text(self.get(name), name in ("title", "text")) for name in _EDITABLE}
        if (edits["title"], edits["text"]) != (self.page.title, self.page.text):
            edits["title_sources"] = None  # a user's pipeline has the last word
        if "dataloss" in self.response.flags:
            edits |= {"cut": CUT_SHORT, "is_truncated": True}
        return FetchedPage(
            replace(self.page, **edits),
            self.fetched_at,
            reading=self.reading,
            verdicts=self._verdicts(config),
            dropped=self.dropped,
            capture=capture_of(self.page.url, self.response),
            attached=self._is_attachment,
            extracted=self.extracted,
            own=self._own,
            judged_by=self._judged_by,
        )


def _rows_in(extracted: Extracted | None) -> list[Any]:
    return [*extracted.get("records", ()), *extracted.get("details", ())] if extracted else []


def _with_only(records: list[Fields], extracted: Extracted) -> Extracted:
    """Leave out the rows that a pipeline has removed, and make plain JSON of its edits."""
    left = set(map(id, records))
    if left - {id(row["fields"]) for row in _rows_in(extracted)}:
        raise CrawlError("a pipeline may edit or remove a page's records in place, but not add any")
    rows = {
        kind: [row for row in extracted.get(kind, ()) if id(row["fields"]) in left]  # type: ignore[attr-defined]
        for kind in ("records", "details")
    }
    plain: Extracted = json.loads(json.dumps(rows, default=str))
    return extracted | plain


def _reason_to_drop(page: Page) -> Reason | None:
    if page.kind == DATA:
        return Reason(Code.DATA)
    if page.interstitial:  # it says more than the noindex that such a page often has
        return interstitial_reason(page.interstitial)
    return Reason(Code.NOINDEX) if page.noindex else None


def file_record(url: str, response: Response) -> FetchedPage:
    """An attachment that is archived, but not read."""
    page = Page(url, "", "", None, None, "", (), kind=FILE)
    capture = capture_of(url, response)
    return FetchedPage(
        page, datetime.now(UTC), dropped=Reason(Code.NOT_READ), capture=capture, attached=True
    )


def capture_of(url: str, response: Response) -> Capture:
    return Capture(
        url=url,
        protocol=response.protocol or "HTTP/1.1",
        status=response.status,
        headers=without_secrets(response.headers),
        body=response.body,
        address=None if response.ip_address is None else str(response.ip_address),
        truncated="dataloss" in response.flags,
    )


def _text(value: object, required: bool) -> Any:
    if value is None:
        return "" if required else None
    return str(value).encode(errors="replace").decode()
