"""Tells a list's rows from what only looks like them: a row's own cells, and rows marked wrong."""

import re
from collections.abc import Iterator, Sequence
from statistics import mean
from urllib.parse import urlsplit

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Selector
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document, Element, text_of
from focuscrawl.extract.records.guesses import stable_classes
from focuscrawl.extract.records.samples import flat
from focuscrawl.extract.records.selectors import as_xpath, select

_ROWS = ("article", "li", "tr")
_NAME = re.compile(r"[a-z][a-z0-9-]*")


def are_columns(own: Sequence[Element], others: Sequence[Element]) -> bool:
    """Whether two sets of like elements are different fields, as titles and categories are.

    The columns of a grid of products are not: nothing but their place tells them apart.
    """
    if len(own) < 2 or not others or own[0].tag in _ROWS:
        return False
    kinds = set(map(_kind, own))
    if 2 * len(kinds) <= len(own) and kinds.isdisjoint(map(_kind, others)):
        return True
    texts = [[text_of(element) for element in column] for column in (own, others)]
    repeats = [2 * len(set(column)) <= len(column) for column in texts]
    short, long = sorted(([*map(len, column)] for column in texts), key=mean)
    is_apart = len(own) > 2 and max(short) < min(long) and 1.5 * mean(short) < mean(long)
    return is_apart or repeats[0] != repeats[1]


def _kind(element: Element) -> tuple[object, ...]:
    href = element.xpath("string(descendant-or-self::a/@href)")
    try:
        _, _, path, query, _ = urlsplit(re.sub(r"\d+", "0", href))
    except ValueError:
        path = query = ""
    steps = path.split("/")
    link = (len(steps), steps[:-1][:2], re.findall(r"(\w+)=", query), bool(href))
    return (*stable_classes(element), str(link), text_of(element)[:1] in "[【")


def without(each: Selector, wrong: Element, right: Sequence[Element], page: Document) -> Selector:
    """Narrow a selector so that it leaves out a row, and those that are wrong in the same way."""
    rows = select(each, page)
    if wrong not in rows:
        return each
    peers = [row for row in (*right, *rows[:50]) if row is not wrong]

    def left(selector: Selector) -> int:
        found = select(selector, page)
        return 0 if wrong in found or not set(right) <= set(found) else len(found)

    best = max(_narrower(each, wrong, peers), key=left, default=None)
    if best and 2 * left(best) >= len(rows) - 1 and left(best):
        return best
    words = max(re.split(r"['\u00a0\u3000]", flat("".join(wrong.itertext()))), key=len)[:60]
    for test in (f"normalize-space() != '{words}'", f"not(contains(normalize-space(), '{words}'))"):
        if left(by_text := _where(each, test)):
            return by_text
    raise CrawlError(Reason(Code.NO_ROWS_LEFT))


def _narrower(each: Selector, wrong: Element, peers: list[Element]) -> Iterator[Selector]:
    """Yield selectors that refuse a trait of the wrong row, or ask for one that it lacks."""
    if each.css and not re.search("[,(]", each.css.replace(":not(", "")):
        yield from (Selector(css=f"{each.css}:not(.{name})") for name in stable_classes(wrong))
        for name in dict.fromkeys(name for row in peers[:3] for name in stable_classes(row)):
            yield Selector(css=f"{each.css}.{name}")
    own = dict.fromkeys(_traits(wrong))
    usual = dict.fromkeys(trait for row in peers[:3] for trait in _traits(row))
    yield from (_where(each, f"not({trait})") for trait in own if trait not in usual)
    yield from (_where(each, trait) for trait in usual if trait not in own)
    yield from (_where(each, f"not({trait})") for trait in own if trait in usual)


def _traits(row: Element) -> Iterator[str]:
    """Yield XPath tests that hold for a row, by its markup and that of its surroundings."""
    near = [("self", row), *(("ancestor", it) for it in [*row.iterancestors()][:4])]
    near += [("descendant", it) for it in [*row.iterdescendants("*")][:30]]
    for axis, element in near:
        for name in stable_classes(element)[:5]:
            yield f"{axis}::*[contains(concat(' ', @class, ' '), ' {name} ')]"
        if axis == "ancestor" and _NAME.fullmatch(element.get("id", "")):
            yield f"ancestor::*[@id = '{element.get('id')}']"
        if axis == "descendant" and _NAME.fullmatch(element.tag):
            yield f".//{element.tag}"
    yield from (f"@{name}" for name in row.attrib if _NAME.fullmatch(name))


def _where(each: Selector, test: str) -> Selector:
    return Selector(xpath=f"({as_xpath(each)})[{test}]")
