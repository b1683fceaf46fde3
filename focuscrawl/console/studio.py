"""From clicks on a page to a rule, its records, and the elements to light up."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from lxml import etree
from msgspec import Meta

from focuscrawl.console.operations import Input
from focuscrawl.console.sandbox import numbers
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.errors import CrawlError
from focuscrawl.sites.drafting import draft
from focuscrawl.sites.extraction import try_out
from focuscrawl.sites.fields import is_complete, read_fields
from focuscrawl.sites.learning import learn, learn_paging
from focuscrawl.sites.model import Field, Site
from focuscrawl.sites.selectors import select


class FieldSample(Input):
    """A value of a field: a clicked `element`, or else the `value` as the page shows it."""

    field: Annotated[str, Meta(max_length=100)]
    element: Annotated[int, Meta(ge=1, le=10**9, description="its data-n")] | None = None
    attribute: Literal["href", "src"] | None = None
    value: Annotated[str, Meta(max_length=2000)] = ""


Samples = Annotated[list[FieldSample], Meta(min_length=1, max_length=60)]


@dataclass(frozen=True, slots=True)
class Trial:
    columns: list[str]
    records: list[dict[str, Any]]
    rows: list[int]  # elements, by number
    cells: dict[str, list[int]]  # for each field
    has_next_page: bool
    site_file: str


def try_rule(snapshot: Snapshot, name: str, samples: list[FieldSample]) -> Trial:
    columns = list(dict.fromkeys(map(_field_of, samples)))
    typed = [(_field_of(s), s.value) for s in samples if s.element is None]
    clicks = [(_field_of(s), _xpath_of(s)) for s in samples if s.element is not None]
    page = snapshot.document()
    if clicks and page.data is not None:
        raise CrawlError("this page is JSON, so give each value as text")
    rule = learn(page, name, typed, clicks)
    fields = tuple(sorted(rule.fields, key=lambda field: columns.index(field.name)))
    rule = replace(rule, fields=fields)
    paging = learn_paging(page) if rule.each else None

    number_of = numbers(page)

    def numbered(found: list[Any]) -> list[int]:
        return [number_of[item] for item in found if etree.iselement(item) and item in number_of]

    rows = select(rule.each, page) if rule.each else [page]
    rows = [row for row in rows if is_complete(fields, read_fields(fields, row, page))]
    cells = {f.name: numbered([cell for row in rows for cell in _cells(f, row)]) for f in fields}
    site = Site(name, records=(rule,))
    harvest = try_out([site], snapshot.url, snapshot.body, snapshot.content_type)
    records = [record["fields"] for record in harvest["records"]]
    text = draft(name, snapshot.url, rule, paging)
    return Trial(columns, records, numbered(rows), cells, paging is not None, text)


def _cells(field: Field, row: Any) -> list[Any]:
    found = select(field.selector, row)
    return found if field.many else found[:1]


def _field_of(sample: FieldSample) -> str:
    name = sample.field.strip()
    if not name or name.startswith("_") or not name.isprintable():
        raise CrawlError("a field's name is plain text, and does not begin with _")
    return name


def _xpath_of(sample: FieldSample) -> str:
    return f"(//*)[{sample.element}]" + (f"/@{sample.attribute}" if sample.attribute else "")
