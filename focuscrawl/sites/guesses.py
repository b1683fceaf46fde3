"""Selectors that would find one element, and perhaps its like. `learning` tries them."""

import re
from collections import Counter
from collections.abc import Iterator

from focuscrawl.sites.document import Document, Element, text_of
from focuscrawl.sites.model import Field, Selector
from focuscrawl.sites.samples import Sample, Spot, flat
from focuscrawl.sites.selectors import select
from focuscrawl.sites.values import vulnerability_ids

_PLAIN = re.compile(r"[^\W\d][\w-]*")
# Such a class or id tells rows apart, rather than saying what they are.
_FICKLE = re.compile(r"\d\d|\d$|^(?:odd|even|alt|first|last|active|current|selected|on|cur)$")
_LABEL = re.compile(r"([^\W\d][^:：|,;，；\d]{0,30}[:：]) ?$")
_MAX_CLIMB = 6


def row_selectors(row: Element, page: Document) -> Iterator[Selector]:
    """Yield selectors for `row` and its peers, from the strictest to the loosest."""
    path = [e for e in reversed([row, *row.iterancestors()]) if _PLAIN.fullmatch(e.tag)]
    if not path:
        return
    strict = [_with_id(element) for element in path[:-1]]
    classes = [_step(element) for element in path[:-1]]
    tags = [element.tag for element in path[:-1]]
    last = _step(path[-1])
    variants = [(*strict, last), (*strict, row.tag), (*classes, last), (*tags, last)]
    for steps in dict.fromkeys(variants):
        peers = select(Selector(css=_joined(steps)), page)
        # The shortest that says the same is the likeliest to outlive a change of layout.
        short = (_joined(steps[start:]) for start in reversed(range(len(steps) - 1)))
        css = next((c for c in short if select(Selector(css=c), page) == peers), steps[-1])
        yield Selector(css=css)


def _joined(steps: tuple[str, ...]) -> str:
    """A browser puts a `tbody` between a table and its rows."""
    return re.sub(r"(table\S*) > (tr\b)", r"\1 \2", " > ".join(steps))


def field_guesses(sample: Sample, spot: Spot, row: Element) -> Iterator[Field]:
    """Yield ways to read `sample` at a spot in `row` or in a later sibling, the sturdiest first."""
    name, element = sample.field, spot.element
    if spot.attribute:
        is_link = spot.attribute in ("href", "src")
        for selector in _selectors(element, row):
            yield Field(name, selector, spot.attribute, type="url" if is_link else None)
        return
    holders = [element]
    while holders[-1] is not row and len(holders) <= _MAX_CLIMB:
        parent = holders[-1].getparent()
        if parent is None or parent is row.getparent():
            break
        holders.append(parent)
    if vulnerability_ids(sample.value) == [sample.value.upper()]:
        yield from (Field(name, s, type="cve") for e in holders for s in _selectors(e, row))
        return
    for holder in holders:
        if regex := _by_label(text_of(holder), sample.value):
            yield from (Field(name, selector, regex=regex) for selector in _selectors(holder, row))
    text = text_of(element)
    for regex in [None] if flat(text) == sample.value else _by_place(text, sample.value):
        yield from (Field(name, selector, regex=regex) for selector in _selectors(element, row))
    # The sample may be all of a cell, whose markup differs in other rows.
    for holder in holders[1:]:
        if flat(text_of(holder)) == sample.value:
            yield from (Field(name, selector) for selector in _selectors(holder, row))


def _selectors(element: Element, row: Element) -> Iterator[Selector]:
    if element is row:
        yield Selector()
        return
    path = [element]
    while path[-1].getparent() not in (row, row.getparent(), None):
        path.append(path[-1].getparent())
    path.reverse()
    steps = [f"{e.tag if _PLAIN.fullmatch(e.tag) else '*'}[{_position(e)}]" for e in path]
    is_inside = path[0].getparent() is row
    if not is_inside:
        later = [*row.itersiblings(path[0].tag)]
        if path[0] not in later:
            return
        steps[0] = f"following-sibling::{path[0].tag}[{later.index(path[0]) + 1}]"
    scope = "." if is_inside else steps[0]
    for depth in range(len(path) - 1, max(len(path) - 3, -1), -1):
        before = next(path[depth].itersiblings("*", preceding=True), None)
        label = "" if before is None else flat(text_of(before))
        is_cell = path[depth].tag in ("td", "dd") and _position(path[depth]) <= 2
        if 0 < len(label) < 30 and "'" not in label and (is_cell or label[-1] in ":："):
            value = f"{scope}//*[normalize-space() = '{label}']/following-sibling::*[1]"
            yield Selector(xpath="/".join([value, *steps[depth + 1 :]]))
    if is_inside and _PLAIN.fullmatch(element.tag):
        named = [element.tag + mark for mark in _marks(element)]
        for parent in reversed(path[-3:-1]):
            if _PLAIN.fullmatch(parent.tag):
                marks = _marks(parent) or [""] * bool(re.fullmatch(r"h\d", parent.tag))
                named += [f"{parent.tag}{mark} {element.tag}" for mark in marks]
        for css in [*named, element.tag]:
            if select(Selector(css=css), row) == [element]:
                yield Selector(css=css)
        yield from (Selector(css=css) for css in named)
    yield Selector(xpath="/".join(steps))
    if is_inside and _PLAIN.fullmatch(element.tag):
        yield Selector(css=element.tag)


def _by_label(text: str, value: str) -> str | None:
    for line in map(flat, text.split("\n")):
        before, found, after = line.partition(value)
        if found and (label := _LABEL.search(before)):
            start = "^" if label.start() == 0 else ""
            return rf"{start}{_literal(label[1])}\s*{_until(value, after)}"
    return None


def _by_place(text: str, value: str) -> Iterator[str]:
    lines = list(map(flat, text.split("\n")))
    for number, line in enumerate(lines):
        before, found, after = line.partition(value)
        if not found:
            continue
        capture = _until(value, after)
        if before:
            yield f"^{_literal(before)}{capture}"
            yield _literal(re.search(r"\S*\s*$", before)[0][-3:]) + capture  # type: ignore[index]
        if any(map(str.isdigit, value)):
            yield _literal(value)
        if not before:
            yield r"\A" + (rf"(?:.*\n){{{number}}}" if number else "") + capture
        return


def _until(value: str, after: str) -> str:
    if not after:
        return "(.+)"
    stop = after.lstrip()[0]
    if stop.isalnum() or stop in value:
        return r"(\S+)" if after[0] == " " and " " not in value else f"(.+?){_literal(after[:3])}"
    return rf"(.+?)\s*(?:{_literal(stop)}|$)"


def _literal(text: str) -> str:
    """Numbers differ from row to row."""
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return re.sub(r" ", r"\\s", re.sub(r"\d+", r"\\d+", escaped))


def _position(element: Element) -> int:
    return 1 + sum(1 for _ in element.itersiblings(element.tag, preceding=True))


def _is_steady(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name)) and not _FICKLE.search(name)


def _classes(element: Element) -> list[str]:
    return list(filter(_is_steady, element.get("class", "").split()))


def _marks(element: Element) -> list[str]:
    marks = [f"#{element.get('id')}"] if _is_steady(element.get("id", "")) else []
    if _is_steady(element.get("itemprop", "")):
        marks.append(f"[itemprop={element.get('itemprop')}]")
    return marks + [f".{name}" for name in _classes(element)[:3]]


def _step(element: Element) -> str:
    """Name an element by the class that it shares with the most siblings."""
    parent = element.getparent()
    siblings = [] if parent is None else parent.iterchildren(element.tag)
    shared = Counter(name for sibling in siblings for name in _classes(sibling))
    best = max(_classes(element), key=shared.__getitem__, default=None)
    return f"{element.tag}.{best}" if best else str(element.tag)


def _with_id(element: Element) -> str:
    identifier = element.get("id", "")
    return f"{element.tag}#{identifier}" if _is_steady(identifier) else _step(element)
