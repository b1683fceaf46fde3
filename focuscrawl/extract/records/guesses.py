"""Proposes selectors that find an element and its peers, for `learning` to try."""

import re
from collections import Counter
from collections.abc import Iterator

from focuscrawl.core.site import Field, Selector
from focuscrawl.extract.records.document import Document, Element, text_of
from focuscrawl.extract.records.samples import SampleValue, Spot, date_splits, flat, own_texts
from focuscrawl.extract.records.selectors import as_xpath, select
from focuscrawl.extract.records.values import vulnerability_ids

_PLAIN = re.compile(r"[^\W\d][\w-]*")
# Such a class or id tells rows apart, rather than saying what they are.
_PER_ROW = re.compile(r"\d\d|\d$|^(?:odd|even|alt|first|last|active|current|selected|on|cur)$")
_LABEL = re.compile(r"([^\W\d][^:：|,;，；\d]{0,30}[:：]) ?$")
MAX_CLIMB = 6  # ancestors of a sample that are tried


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
    """Join steps into CSS, leaving room for the `tbody` that a browser puts in a table."""
    return re.sub(r"(table\S*) > (tr\b)", r"\1 \2", " > ".join(steps))


def field_guesses(sample: SampleValue, spot: Spot, row: Element) -> Iterator[Field]:
    """Yield ways to read `sample` at a spot in `row` or in a later sibling, most robust first."""
    name, element = sample.field, spot.element
    if spot.attribute:
        is_link = spot.attribute in ("href", "src")
        for selector in _selectors(element, row):
            yield Field(name, selector, spot.attribute, type="url" if is_link else None)
        return
    holders = [element]
    while holders[-1] is not row and len(holders) <= MAX_CLIMB:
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
    if flat(text) != sample.value:
        yield from _by_own_text(sample, element, row)
    for regex in [None] if flat(text) == sample.value else _by_place(text, sample.value):
        yield from (Field(name, selector, regex=regex) for selector in _selectors(element, row))
    # The sample may be all of a cell, whose markup differs in other rows.
    for holder in holders[1:]:
        if flat(text_of(holder)) == sample.value:
            yield from (Field(name, selector) for selector in _selectors(holder, row))


def _by_own_text(sample: SampleValue, element: Element, row: Element) -> Iterator[Field]:
    """Yield ways to read a text between an element's children, or the date at an end of one."""
    texts = own_texts(element)
    for place, text in enumerate(texts, 1):
        splits = [regex for pair in date_splits(text) for regex in pair]
        fitting = [r for r in splits if (found := re.search(r, text)) and found[1] == sample.value]
        for regex in [None] if text == sample.value else fitting:
            for selector in _selectors(element, row):
                if not len(element):
                    yield Field(sample.field, selector, regex=regex)
                elif place == 1 and selector.css:
                    yield Field(sample.field, Selector(css=f"{selector.css}::text"), regex=regex)
                else:
                    which = "last()" if place == len(texts) > 1 else place
                    xpath = f"{as_xpath(selector)}/text()[normalize-space()][{which}]"
                    yield Field(sample.field, Selector(xpath=xpath.removeprefix("./")), regex=regex)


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
    if element.tag == "a" and _position(element) > 1 and not element.xpath("following-sibling::a"):
        # A title comes last, also in the rows that have no link to a category before it.
        yield Selector(xpath="/".join([*steps[:-1], "a[last()]"]))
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


def escaped(text: str) -> str:
    """Escape only what a regular expression needs, so that a site file stays readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def _literal(text: str) -> str:
    """Escape `text` for a regular expression, in which any number stands for its own."""
    return re.sub(r"\d+", r"\\d+", escaped(text)).replace(" ", r"\s")


def _position(element: Element) -> int:
    return 1 + sum(1 for _ in element.itersiblings(element.tag, preceding=True))


def _is_stable(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name)) and not _PER_ROW.search(name)


def stable_classes(element: Element) -> list[str]:
    return list(filter(_is_stable, element.get("class", "").split()))


def _marks(element: Element) -> list[str]:
    marks = [f"#{element.get('id')}"] if _is_stable(element.get("id", "")) else []
    if _is_stable(element.get("itemprop", "")):
        marks.append(f"[itemprop={element.get('itemprop')}]")
    return marks + [f".{name}" for name in stable_classes(element)[:3]]


def _step(element: Element) -> str:
    """Name an element by the class that it shares with the most siblings."""
    parent = element.getparent()
    siblings = [] if parent is None else parent.iterchildren(element.tag)
    shared = Counter(name for sibling in siblings for name in stable_classes(sibling))
    best = max(stable_classes(element), key=shared.__getitem__, default=None)
    return f"{element.tag}.{best}" if best else str(element.tag)


def _with_id(element: Element) -> str:
    identifier = element.get("id", "")
    return f"{element.tag}#{identifier}" if _is_stable(identifier) else _step(element)
