"""Learns a record rule from a few values of a page, and generalises it to the other rows.

Each ancestor of the samples is tried as the row, with each way to read each field. The rule that
gives the samples back, and the most whole records besides, wins.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lxml.etree import iselement

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Field, Rule, Selector
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document, Element
from focuscrawl.extract.records.fields import read_field
from focuscrawl.extract.records.guesses import MAX_CLIMB, field_guesses, row_selectors
from focuscrawl.extract.records.learning_json import learn_json
from focuscrawl.extract.records.learning_rows import are_columns
from focuscrawl.extract.records.learning_titles import with_whole_title
from focuscrawl.extract.records.samples import SampleValue, Spot, clicked, flat, typed
from focuscrawl.extract.records.selectors import select
from focuscrawl.extract.records.values import only_date, to_auto

Pairs = Sequence[tuple[str, str]]

_MAX_ROWS = 300  # that a guess is tried on, besides those that hold a sample
_SMALL = ("a", "b", "em", "span", "strong", "td")
_POSITION = re.compile(r"\[(?:\d+|last\(\))\]$")


class _Trial(NamedTuple):
    rule: Rule
    rows: list[Element]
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
    return learn_rows(page, name, samples)


def learn_rows(page: Document, name: str, samples: list[SampleValue]) -> Rule:
    """Return a rule for the rows that are like the samples' own, or else for the whole page."""
    fields = _by_field(samples)
    best: _Trial | None = None
    needed = 2
    for row in _possible_rows([own[0] for own in fields]):
        nearest = None
        for each in row_selectors(row, page):
            trial = _try(page, name, each, row, fields)
            # A looser selector may take in a header or an advert, so it must gain much.
            if trial and (nearest is None or trial.records >= 1.5 * nearest.records):
                nearest = trial
        if nearest and (nearest.records >= needed or _holds_cells(nearest, best)):
            best = nearest
            # A link or a cell gives way to what is around it, where more fields can be added.
            needed = nearest.records + (row.tag not in _SMALL)
    best = best or _try(page, name, None, page.root, fields)
    if best is None:
        raise CrawlError(Reason(Code.NO_RULE))
    return _keyed(_finished(best, page), best)


def learn_fields(
    page: Document, each: Selector | None, samples: list[SampleValue]
) -> tuple[Field, ...]:
    """Return fields for rows that are known. Each field's sample may be from any of them."""
    rows = [row for row in select(each, page) if iselement(row)] if each else [page.root]
    learnt: list[Field] = []
    for own in _by_field(samples):
        known = set(rows)
        holding = (row for row in rows if _spots_in(own[0], row, known))
        trial = next(filter(None, (_try(page, "", each, row, [own]) for row in holding)), None)
        if trial is None:
            raise CrawlError(Reason(Code.NOT_IN_A_ROW, own[0].field))
        learnt += _finished(trial, page)
    return tuple(learnt)


def _by_field(samples: list[SampleValue]) -> list[list[SampleValue]]:
    by_field: dict[str, list[SampleValue]] = {}
    for sample in samples:
        by_field.setdefault(sample.field, []).append(sample)
    return list(by_field.values())


def _holds_cells(outer: _Trial, inner: _Trial | None) -> bool:
    """Whether `inner` has more records only because it takes a row's other cells for rows."""
    if inner is None or outer.records < 2:
        return False
    cells = [*zip(inner.rows, inner.columns[0], strict=True)]
    wanted = set(map(str, outer.columns[0]))
    own = [cell for cell, value in cells if value and str(value) in wanted]
    others = [cell for cell, value in cells if value and str(value) not in wanted]
    return are_columns(own, others)


def _possible_rows(samples: list[SampleValue]) -> Iterator[Element]:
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
        rows |= dict.fromkeys(_lineage(core)[:MAX_CLIMB])
        # A row may be a run of siblings with nothing around it, as a heading and its table.
        heads = [child for child in core if any(child in held for held in holders)]
        rows |= dict.fromkeys(heads[:3] if len(samples) > 1 else [])
    yield from (row for row in rows if row.tag not in ("html", "body") and not _in_column(row))


def _in_column(element: Element) -> bool:
    """Say whether it is a cell of a table with headings, whose neighbours are other fields."""
    return bool(element.tag == "td" and element.xpath("ancestor::table[1]//tr[th[2]]"))


def _lineage(element: Element) -> list[Element]:
    return [element, *element.iterancestors()]


def _try(
    page: Document, name: str, each: Selector | None, row: Element, fields: list[list[SampleValue]]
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
        chosen.append(_most_robust(fitting))
    columns = [column for _, column in chosen]
    read = zip(*columns, strict=True)
    whole = {str(values) for values in read if 2 * values.count(None) < len(values)}
    return _Trial(Rule(name, tuple(field for field, _ in chosen), each), rows, columns, len(whole))


def _spots_in(sample: SampleValue, row: Element, rows: set[Element]) -> list[Spot]:
    """Return the sample's spots in the row, or else in what follows it up to the next row."""
    reach = [row]
    for sibling in row.itersiblings("*"):
        if sibling in rows or sibling.tag == row.tag:
            break
        reach.append(sibling)
    found = ([spot for spot in sample.spots if top in _lineage(spot.element)] for top in reach)
    return next(filter(None, found), [])[:4]


def _most_robust(fitting: list[tuple[Field, list[Any]]]) -> tuple[Field, list[Any]]:
    """Take the earliest guess that fills about as many rows as any.

    One that goes by position fills every row, and wrongly so where a row lacks the field.
    """
    filled = [sum(value is not None for value in column) for _, column in fitting]
    fullest = filled.index(max(filled))
    for (field, column), count in zip(fitting[:fullest], filled, strict=False):
        is_superseded = any(
            all(mine in (None, theirs) for mine, theirs in zip(column, other, strict=True))
            and other_count > count
            and not _POSITION.search(rival.selector.xpath or "")
            for (rival, other), other_count in zip(fitting, filled, strict=True)
        )
        if not is_superseded and count > 1 and 2 * count >= max(filled):
            return field, column
    return fitting[fullest]


def _gives(value: Any, sample: SampleValue, field: Field, page: Document) -> bool:
    wanted = page.resolve(sample.value) if field.type == "url" else sample.value
    if wanted and field.type == "cve":
        wanted = wanted.upper()
    return any(v and flat(v) == wanted for v in (value if isinstance(value, list) else [value]))


def _finished(trial: _Trial, page: Document) -> list[Field]:
    """Give each plain text its type, or else its whole title."""
    fields = []
    for field, column in zip(trial.rule.fields, trial.columns, strict=True):
        if field.type or field.many:
            fields.append(field)
        elif kind := _type_of(column):
            fields.append(replace(field, type=kind))
        else:
            fields.append(with_whole_title(field, trial.rows, page))
    return fields


def _keyed(fields: list[Field], trial: _Trial) -> Rule:
    """Add a key, and one required field, which keeps headers and adverts out."""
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
    """Guess only `auto`, which blanks no value of a later page. Versions 1.9 and 1.10 stay text."""
    texts = [text for text in column if text]
    if all(map(only_date, texts)):
        return "auto"
    values = list(map(to_auto, texts))
    places = [len(text.partition(".")[2]) for text in texts if "." in text]
    is_even = not places or (len(texts) > 1 and len(set(places)) == 1)
    return "auto" if is_even and not any(isinstance(value, str) for value in values) else None
