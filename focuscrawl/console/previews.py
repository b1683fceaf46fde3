"""Shows what a site file's rule finds in an open page, and what it would lose there."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lxml import etree

from focuscrawl.console.site_files import SiteText
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.studio import NumberedPage
from focuscrawl.core.site import Field, Site
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.fields import defaults_of, is_complete, read_field, read_fields
from focuscrawl.extract.records.learning_pagers import PagerKind, following
from focuscrawl.extract.records.lookup import covers, matches
from focuscrawl.extract.records.merging import is_absent
from focuscrawl.extract.records.selectors import holders, select


@dataclass(frozen=True, slots=True)
class FieldSummary:
    """A field of the rule, and the texts in the page that its type cannot read."""

    name: str
    type: str
    is_detail: bool
    unconverted: list[str]


@dataclass(frozen=True, slots=True)
class RulePreview:
    """A learnt rule's records, the elements to highlight, and its site file."""

    columns: list[str]
    records: list[dict[str, Any]]
    rows: list[int]  # elements, by number
    cells: dict[str, list[int]]  # for each field
    has_next_page: bool
    site_file: str
    fields: list[FieldSummary]
    follow: str | None
    pager: PagerKind | None  # None where the page is no list
    pager_elements: list[int]
    next_url: str | None
    unread: list[str]  # of this page, the next and the detail pages: those that a crawl would skip


def preview(snapshot: Snapshot, file: SiteText, place: int, as_detail: bool = False) -> RulePreview:
    site, rule = file.site, file.site.records[place]
    numbered = NumberedPage(snapshot, site)
    page, number_of = numbered.document, numbered.number_of

    def numbers(found: list[Any]) -> list[int]:
        return [number_of[item] for item in found if etree.iselement(item) and item in number_of]

    is_list = rule.each is not None and not as_detail
    fields = rule.detail if as_detail else rule.fields
    found = select(rule.each, page) if rule.each and is_list else [page]
    read = [(row, read_fields(fields, row, page)) for row in found]
    rows = [row for row, values in read if is_complete(fields, values)]
    records = [_with_defaults(fields, values) for _, values in read if is_complete(fields, values)]
    cells: dict[str, list[int]] = {field.name: [] for field in fields}
    for field, row in product(fields, rows):
        cells[field.name] += numbers(holders(field.selector, row)[: None if field.many else 1])
    summaries = [
        FieldSummary(it.name, it.type or "text", is_detail, _unconverted(it, shown, page))
        for is_detail, own in ((False, rule.fields), (True, rule.detail))
        for shown in [found if is_detail == as_detail else []]
        for it in own
    ]
    pager, later = following(site, page) if is_list else (None, [])
    lists = [] if as_detail else [snapshot.url, *later[:1]]
    unread = [url for url in lists if not _is_read(site, rule.urls, url)]
    links = filter(None, (record.get(rule.follow or "") for record in records))
    unread += [url for url in links if not _is_read(site, rule.detail_urls, url)]
    controls = [action.selector for action in site.actions if action.kind == "click"]
    controls += [site.next_page.value.selector] if site.next_page and site.next_page.value else []
    return RulePreview(
        columns=[field.name for field in fields],
        records=records,
        rows=numbers(rows),
        cells=cells,
        has_next_page=pager not in (None, "none"),
        site_file=file.text,
        fields=summaries,
        follow=rule.follow,
        pager=pager,
        pager_elements=numbers([e for it in controls if it and is_list for e in holders(it, page)]),
        next_url=next(iter(later), None),
        unread=unread,
    )


def _with_defaults(fields: tuple[Field, ...], values: dict[str, Any]) -> dict[str, Any]:
    defaults = defaults_of(fields).items()
    return values | {name: value for name, value in defaults if is_absent(values[name])}


def _unconverted(field: Field, rows: list[Any], page: Document) -> list[str]:
    if field.type not in ("int", "float", "date", "cve") or field.fields:
        return []
    plain = replace(field, type="text", many=False)
    blank = (row for row in rows if is_absent(read_field(field, row, page)))
    return [text[:100] for row in blank if (text := read_field(plain, row, page))]


def _is_read(site: Site, patterns: tuple[str, ...], url: str) -> bool:
    is_wanted = not patterns or bool(matches(patterns, url))
    return is_wanted and covers(site, url) and not matches(site.deny, url)
