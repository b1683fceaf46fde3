"""Makes a site file of what was clicked in the rule studio, or revises a saved one by it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from focuscrawl.config.sitefile.editing import revised
from focuscrawl.config.sitefile.reader import parse_site
from focuscrawl.console.sandbox import number_elements
from focuscrawl.console.site_files import SiteText
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.validation import RequestBody
from focuscrawl.core import site as core
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import ONE_PAGE, Rule, Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records import learning_pagers as pagers
from focuscrawl.extract.records.document import Element
from focuscrawl.extract.records.drafting import draft
from focuscrawl.extract.records.extraction import names_tbody
from focuscrawl.extract.records.learning import learn_fields, learn_rows
from focuscrawl.extract.records.learning_json import learn_json
from focuscrawl.extract.records.learning_rows import without
from focuscrawl.extract.records.samples import SampleValue, clicked, narrowed, typed
from focuscrawl.extract.records.selectors import select

FieldType = Literal["auto", "text", "int", "float", "date", "url", "html", "cve"]
Fields = tuple[core.Field, ...]


class FieldSample(RequestBody):
    """A value of a field: a clicked `element`, or else the `value` as the page shows it."""

    field: str = Field(max_length=100)
    element: int | None = Field(None, ge=1, le=10**9, description="its data-n")
    attribute: Literal["href", "src"] | None = None
    value: str = Field("", max_length=2000)
    text: str = Field("", max_length=2000, description="the text node under the pointer")
    offset: int = Field(0, ge=0, description="the pointer's place in that text")


class PagerSample(RequestBody):
    """How the list goes on: by a clicked `element`, by a `pattern`, or with neither not at all."""

    element: int | None = Field(None, ge=1, le=10**9)
    pattern: str = Field("", max_length=2000, description="the next page's URL, or one with {}")
    number: int = Field(2, ge=1, le=10**9, description="what stands for {} on the next page")


class DetailSamples(RequestBody):
    """The samples that were taken from one row's detail page."""

    page: str = Field(description="the id of that open page")
    follow: str = Field(description="the field that links to it")
    samples: list[FieldSample] = Field(max_length=60)


class RuleRequest(RequestBody):
    """The samples to learn a rule from, and what else was said of it."""

    samples: list[FieldSample] = Field(max_length=60)
    name: str = Field("records", description="of the site and its records")
    types: dict[str, FieldType] = Field(default_factory=dict, description="by field")
    wrong: list[int] = Field(default_factory=list, max_length=60, description="rows, by data-n")
    pager: PagerSample | None = Field(None, description="by default, it is looked for")
    detail: DetailSamples | None = None
    base: str = Field("", description="a saved site file to revise")
    renamed: dict[str, str] = Field(default_factory=dict, description="fields of `base`")
    removed: list[str] = Field(default_factory=list, description="fields of `base`")


class NumberedPage:
    """An open page as a site's selectors see it, with the numbers that the frame has."""

    def __init__(self, snapshot: Snapshot, site: Site | None = None) -> None:
        self.document = snapshot.document()
        self.number_of = number_elements(self.document)
        self._elements = dict(enumerate(self.number_of, 1))
        if site and names_tbody(site):
            self.document.add_tbodies()

    def element(self, number: int) -> Element:
        if self.document.data is not None:
            raise CrawlError(Reason(Code.IS_JSON))
        if number not in self._elements:
            raise CrawlError(f"the page has no element {number}")
        return self._elements[number]

    def located(self, samples: list[FieldSample]) -> list[SampleValue]:
        page, found = self.document, []
        place_of = number_elements(page)
        for sample in samples:
            name = _checked(sample.field)
            if sample.element is None:
                found.append(typed(page, name, sample.value))
                continue
            xpath = f"(//*)[{place_of[self.element(sample.element)]}]"
            whole = clicked(
                page, name, xpath + (f"/@{sample.attribute}" if sample.attribute else "")
            )
            found.append(narrowed(whole, sample.text, sample.offset))
        return found


def compose(
    snapshot: Snapshot,
    request: RuleRequest,
    find: Callable[[str], Snapshot],
    base: SiteText | None = None,
) -> tuple[SiteText, int]:
    """Return the site file, and the place in it of the rule that is being worked on."""
    site = base.site if base else Site(request.name, seeds=(snapshot.url,))
    page = NumberedPage(snapshot, site)
    place = _place_of_rule(site, page)
    is_new = place == len(site.records)
    renamed = {old: _checked(new) for old, new in request.renamed.items() if old != new}
    if is_new:
        rule = _learnt(page, request.name, request.samples)
    else:
        rule = _renamed(site.records[place], renamed, request.removed)
        rule = replace(rule, fields=_joined(rule.fields, _more_fields(page, rule, request.samples)))
    rule = _without_wrong_rows(rule, page, request)
    if request.detail and request.detail.samples:
        rule = _with_detail(rule, NumberedPage(find(request.detail.page), site), request.detail)
    rule = _checked_rule(rule, request.types)
    if rule.each and (request.pager or (is_new and not site.next_page)):
        site = _with_pager(site, page, request.pager)
        if is_new or rule.urls:
            own = pagers.list_patterns(snapshot.url, *pagers.following(site, page.document))
            rule = replace(rule, urls=tuple(dict.fromkeys((*rule.urls, *own))))
    if is_new and snapshot.is_rendered and site.render is None:
        site = replace(site, render=True)  # a plain download may lack the rows or the pager
    records = (*site.records[:place], rule, *site.records[place + 1 :])
    is_saved_as = base and request.base == site.name and "name" in request.model_fields_set
    site = replace(site, name=request.name if is_saved_as else site.name, records=records)
    text = revised(base.text, base.site, site, renamed, place) if base else draft(site)
    read = parse_site(text, Path(f"{site.name}.toml"))
    if [field.name for field in read.records[place].fields] != [it.name for it in rule.fields]:
        raise CrawlError(Reason(Code.EDIT_AS_TEXT))
    return SiteText(text, read), place


def _place_of_rule(site: Site, page: NumberedPage) -> int:
    """Of a file's several rules, take the first that has rows in the page."""
    rules = enumerate(site.records)
    return next((n for n, it in rules if it.each and select(it.each, page.document)), 0)


def _learnt(page: NumberedPage, name: str, samples: list[FieldSample]) -> Rule:
    if not samples:
        raise CrawlError(Reason(Code.NO_FIELDS))
    if page.document.data is None:
        return learn_rows(page.document, name, page.located(samples))
    if any(sample.element for sample in samples):
        raise CrawlError(Reason(Code.IS_JSON))
    return learn_json(page.document, name, [(_checked(it.field), it.value) for it in samples])


def _more_fields(page: NumberedPage, rule: Rule, samples: list[FieldSample]) -> Fields:
    if not samples or page.document.data is None:
        return learn_fields(page.document, rule.each, page.located(samples))
    learnt = _learnt(page, rule.name, samples)
    if (
        learnt.each
        and rule.each
        and select(learnt.each, page.document) != select(rule.each, page.document)
    ):
        raise CrawlError(Reason(Code.NOT_IN_A_ROW, samples[0].field))
    return tuple(replace(field, required=False) for field in learnt.fields)


def _joined(kept: Fields, learnt: Fields) -> Fields:
    """A field that has a new sample is read in the new way, and keeps its place and its role."""
    fields = {field.name: field for field in kept}
    for field in learnt:
        old = fields.get(field.name, field)
        fields[field.name] = replace(field, type=old.type or field.type, required=old.required)
    return tuple(fields.values())


def _renamed(rule: Rule, renamed: dict[str, str], removed: list[str]) -> Rule:
    def names(old: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(renamed.get(name, name) for name in old if name and name not in removed)

    def fields(old: Fields) -> Fields:
        return tuple(replace(field, name=name) for field in old for name in names([field.name]))

    key = () if set(rule.key) & set(removed) else names(rule.key)  # a part of one merges too much
    follow = next(iter(names([rule.follow])), None)
    detail = fields(rule.detail)
    if rule.detail and not detail:
        follow = None
    return replace(rule, fields=fields(rule.fields), key=key, follow=follow, detail=detail)


def _without_wrong_rows(rule: Rule, page: NumberedPage, request: RuleRequest) -> Rule:
    if not (rule.each and request.wrong):
        return rule
    each, wrong = rule.each, [*map(page.element, request.wrong)]
    around = {
        element
        for sample in request.samples
        if sample.element
        for element in page.element(sample.element).xpath("ancestor-or-self::*")
    }
    right = [row for row in select(each, page.document) if row in around and row not in wrong]
    for row in wrong:
        each = without(each, row, right, page.document)
    return replace(rule, each=each)


def _with_detail(rule: Rule, page: NumberedPage, detail: DetailSamples) -> Rule:
    if page.document.data is None:
        learnt = learn_fields(page.document, None, page.located(detail.samples))
    else:
        learnt = _more_fields(page, replace(rule, each=None), detail.samples)
    return replace(rule, follow=detail.follow, detail=_joined(rule.detail, learnt))


def _checked_rule(rule: Rule, types: dict[str, FieldType]) -> Rule:
    """Set the types that were chosen, and refuse what a site file cannot say."""

    def with_types(fields: Fields) -> Fields:
        if len(names := [field.name for field in fields]) > len(set(names)):
            raise CrawlError(Reason(Code.NAME_TAKEN, repr(max(names, key=names.count))))
        return tuple(replace(field, type=types.get(field.name, field.type)) for field in fields)

    rule = replace(rule, fields=with_types(rule.fields), detail=with_types(rule.detail))
    if not rule.fields:
        raise CrawlError(Reason(Code.NO_FIELDS))
    links = [field.name for field in rule.fields if field.type == "url" and not field.many]
    if (rule.follow or rule.detail) and rule.follow not in links:
        raise CrawlError(Reason(Code.NOT_A_LINK_FIELD))
    return rule


def _with_pager(site: Site, page: NumberedPage, sample: PagerSample | None) -> Site:
    actions: tuple[core.Action, ...] = ()
    if sample is None:
        paging, actions = pagers.find_pager(page.document)
    elif sample.element:
        paging, actions = pagers.pointed_pager(page.document, page.element(sample.element))
    elif sample.pattern:
        paging = pagers.counted_pager(page.document, sample.pattern, sample.number)
    else:
        paging = ONE_PAGE
    actions = (*(action for action in site.actions if action.kind != "click"), *actions)
    return replace(site, next_page=paging, actions=actions, render=True if actions else site.render)


def _checked(field: str) -> str:
    name = field.strip()
    if not name or name.startswith("_") or not name.isprintable():
        raise CrawlError(Reason(Code.BAD_FIELD_NAME))
    return name
