"""Learn a record rule from a few values of a page, and generalise it to the page's other rows.

Each ancestor of the samples is tried as the row, with each way to read each field. The rule that
gives the samples back, and the most whole records besides, wins.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from focuscrawl.errors import CrawlError
from focuscrawl.sites.document import Document, Element, text_of
from focuscrawl.sites.fields import read_field
from focuscrawl.sites.guesses import field_guesses, row_selectors
from focuscrawl.sites.learning_json import learn_json
from focuscrawl.sites.model import Field, Paging, Rule, Selector
from focuscrawl.sites.samples import Sample, Spot, clicked, flat, typed
from focuscrawl.sites.selectors import select
from focuscrawl.sites.values import to_date

Pairs = Sequence[tuple[str, str]]

_MAX_ROWS = 300  # that a guess is tried on, besides those that hold a sample
_MAX_CLIMB = 6
_SMALL = ("a", "b", "em", "span", "strong", "td")
_PAGED = re.compile(r"\d|page|older|after|cursor")
_NEXT = re.compile(r"(?:next(?: page)?|older(?: \w+)?|下一?[页頁]|后一?页)\W*", re.IGNORECASE)


class _Trial(NamedTuple):
    rule: Rule
    columns: list[list[Any]]  # each field's value in each row
    records: int  # the distinct rows that have most of the fields


def learn(page: Document, name: str, values: Pairs = (), clicks: Pairs = ()) -> Rule:
    """Return a rule from (field, value) pairs, or from (field, XPath of a clicked element) pairs.

    The first sample of each field must come from one row. Raises CrawlError if no rule fits.
    """
    if not (values or clicks):
        raise CrawlError("give at least one sample value")
    if page.data is not None:
        return learn_json(page, name, values)
    samples = [typed(page, *pair) for pair in values] + [clicked(page, *pair) for pair in clicks]
    by_field: dict[str, list[Sample]] = {}
    for sample in samples:
        by_field.setdefault(sample.field, []).append(sample)
    fields = list(by_field.values())

    best, needed = None, 2
    for row in _possible_rows([own[0] for own in fields]):
        nearest = None
        for each in row_selectors(row, page):
            trial = _try(page, name, each, row, fields)
            # A looser selector may take in a header or an advert, so it must gain much.
            if trial and (nearest is None or trial.records >= 1.5 * nearest.records):
                nearest = trial
        if nearest and nearest.records >= needed:
            best = nearest
            # A link or a cell gives way to what is around it, where more fields can be added.
            needed = nearest.records + (row.tag not in _SMALL)
    best = best or _try(page, name, None, page.root, fields)
    if best is None:
        raise CrawlError("no rule gives these samples back; take each field's first from one row")
    return _finished(best)


def learn_paging(page: Document) -> Paging | None:
    """Recognise the usual links to a next page."""
    if page.data is not None:
        return None
    marked = Selector(css="a[rel~=next], link[rel~=next]")
    # Manuals mark their next chapter in the same way.
    is_list = any(_PAGED.search(link.get("href", "")) for link in select(marked, page))
    guesses = [marked] if is_list else []
    for text in (flat(text_of(link)) for link in page.root.iter("a")):
        if _NEXT.fullmatch(text) and "'" not in text:
            guesses.append(Selector(xpath=f"//a[normalize-space() = '{text}']"))
    links = (Field("next", selector, type="url", many=True) for selector in guesses)
    return next((Paging(link) for link in links if read_field(link, page, page)), None)


def _possible_rows(samples: list[Sample]) -> Iterator[Element]:
    """Yield the elements around the places where the samples stand closest together."""
    holders = [{e for spot in sample.spots for e in _lineage(spot.element)} for sample in samples]
    rarest = min(samples, key=lambda sample: len(sample.spots))
    cores = {
        next(e for e in _lineage(spot.element) if all(e in held for held in holders)): None
        for spot in rarest.spots
    }
    innermost = [core for core in cores if not any(core in c.iterancestors() for c in cores)]
    rows: dict[Element, None] = {}
    for core in innermost[:3]:
        rows |= dict.fromkeys(_lineage(core)[:_MAX_CLIMB])
        # A row may be a run of siblings with nothing around it, as a heading and its table.
        heads = [child for child in core if any(child in held for held in holders)]
        rows |= dict.fromkeys(heads[:3] if len(samples) > 1 else [])
    yield from (row for row in rows if row.tag not in ("html", "body") and not _in_column(row))


def _in_column(element: Element) -> bool:
    """Under headings, the cells beside this one hold other fields, and are not its peers."""
    return bool(element.tag == "td" and element.xpath("ancestor::table[1]//tr[th[2]]"))


def _lineage(element: Element) -> list[Element]:
    return [element, *element.iterancestors()]


def _try(
    page: Document, name: str, each: Selector | None, row: Element, fields: list[list[Sample]]
) -> _Trial | None:
    rows = select(each, page) if each else [row]
    if row not in rows:
        return None
    marked = {e for own in fields for s in own for spot in s.spots for e in _lineage(spot.element)}
    rows = [
        row,
        *(r for n, r in enumerate(rows) if r is not row and (n < _MAX_ROWS or r in marked)),
    ]
    chosen = []
    for samples in fields:
        spots = _spots_in(samples[0], row, set(rows))
        guesses = dict.fromkeys(g for spot in spots for g in field_guesses(samples[0], spot, row))
        if each is None and len(samples) > 1:
            guesses = dict.fromkeys(replace(guess, many=True) for guess in guesses)
        fitting = [
            (guess, [read_field(guess, r, page) for r in rows])
            for guess in guesses
            if _gives(read_field(guess, row, page), samples[0], guess, page)
        ]
        fitting = [
            (guess, column)
            for guess, column in fitting
            if all(any(_gives(v, sample, guess, page) for v in column) for sample in samples[1:])
        ]
        if not fitting:
            return None
        chosen.append(_sturdiest(fitting))
    columns = [column for _, column in chosen]
    read = zip(*columns, strict=True)
    whole = {str(values) for values in read if 2 * values.count(None) < len(values)}
    return _Trial(Rule(name, tuple(field for field, _ in chosen), each), columns, len(whole))


def _spots_in(sample: Sample, row: Element, rows: set[Element]) -> list[Spot]:
    """Return the sample's spots in the row, or else in what follows it up to the next row."""
    reach = [row]
    for sibling in row.itersiblings("*"):
        if sibling in rows or sibling.tag == row.tag:
            break
        reach.append(sibling)
    found = ([spot for spot in sample.spots if top in _lineage(spot.element)] for top in reach)
    return next(filter(None, found), [])[:4]


def _sturdiest(fitting: list[tuple[Field, list[Any]]]) -> tuple[Field, list[Any]]:
    """Take the earliest guess that fills about as many rows as any.

    One that goes by position fills every row, and wrongly so where a row lacks the field.
    """
    filled = [sum(value is not None for value in column) for _, column in fitting]
    for (field, column), count in zip(fitting, filled, strict=True):
        if count == max(filled):
            return field, column
        is_superseded = any(
            all(mine in (None, theirs) for mine, theirs in zip(column, other, strict=True))
            and other_count > count
            and not re.search(r"\[\d+\]$", rival.selector.xpath or "")
            for (rival, other), other_count in zip(fitting, filled, strict=True)
        )
        if not is_superseded and count > 1 and 2 * count >= max(filled):
            return field, column
    raise AssertionError("one guess fills the most rows")


def _gives(value: Any, sample: Sample, field: Field, page: Document) -> bool:
    wanted = page.resolve(sample.value) if field.type == "url" else sample.value
    if wanted and field.type == "cve":
        wanted = wanted.upper()
    return any(v and flat(v) == wanted for v in (value if isinstance(value, list) else [value]))


def _finished(trial: _Trial) -> Rule:
    """Add types, a key, and one required field, which keeps headers and adverts out."""
    fields = [
        field if field.type or field.many else replace(field, type=_type_of(column))
        for field, column in zip(trial.rule.fields, trial.columns, strict=True)
    ]
    key = None
    for field, column in zip(fields, trial.columns, strict=True):
        known = [value for value in column if value]
        is_own_link = field.type == "url" and not field.many and len(set(known)) == len(known) > 1
        if field.type == "cve" or (is_own_link and key is None):
            key = field.name
    fill = [sum(map(bool, column)) for column in trial.columns]
    required = key or fields[fill.index(max(fill))].name
    fields = [replace(field, required=field.name == required) for field in fields]
    return replace(trial.rule, fields=tuple(fields), key=(key,) if key else ())


def _type_of(column: list[Any]) -> str | None:
    """Only a type that loses nothing: 007 and version 1.10 stay text."""
    texts = [text for text in column if text]
    if all(re.fullmatch(r"-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})", t) for t in texts):
        return "int"
    is_decimal = all(re.fullmatch(r"-?(?:0|[1-9]\d{0,9})\.\d+", text) for text in texts)
    if is_decimal and len(texts) > 1 and len({len(t.partition(".")[2]) for t in texts}) == 1:
        return "float"
    is_short = all(len(re.findall(r"[^\W\d]", text)) <= 9 for text in texts)
    return "date" if is_short and all(to_date(t) and not t.isdigit() for t in texts) else None
