"""Detects the pages that are empty, or lack their list, until a browser runs their scripts."""

import re
from collections.abc import Iterator
from itertools import compress, islice

from focuscrawl.core.limits import MAX_SCRIPT_LENGTH
from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.redirects import is_program

_MOUNT = re.compile(
    r"""app-root\b|(?:div|main|section|article|ul|tbody)\b.*\ id="
    (?:_*(?:next|nuxt|gatsby)|(?:\w+-)?(?:app|root)|main|content|container|list|results)\"""",
    re.VERBOSE,
)
_WAITING = re.compile(
    r"^\W*(?:loading|please wait|正在加载|加载中|载入中|載入中)\b.{0,20}$|\{\{.{1,60}\}\}"
    r"|(?:enable|requires?|without|turn on|启用|开启) ?javascript",
    re.IGNORECASE | re.MULTILINE,
)
_WRITES = re.compile(r"\.innerHTML\s*\+?=|insertAdjacentHTML")
_SHELL = 200  # bytes of main text
_LIST = re.compile(
    r"""(?:ul|ol|tbody|table)\ .*?\bid="
    |(?:ul|ol|tbody|table|div|section)\ .*?\b(?:id|class)="[^"]*
        (?:list|news|result|entries|posts)""",
    re.VERBOSE,
)
_REPEATED = re.compile(r' (?:v-for|ng-repeat|x-for|ms-repeat)="')  # a template for each entry
_OTHER_LIST = re.compile(
    "comment|file|attach|fujian|relat|share|suggest|search|menu|nav|tag|link|slide|letter|none|hid",
    re.IGNORECASE,
)
_EMPTY_BLOCK = re.compile(r"[013d][\]D]")
_ASIDE = (Hint.BOILERPLATE, Hint.COMMENTS, Hint.HIDDEN)
_DAY = re.compile(r"\d[-/.月]\d")
_NOTICE = 500  # bytes of prose; a page with more has something to say for itself
_HEADLINE = 24  # bytes
_FEW = 5  # headlines
_MOST_PLACES = 20


def is_shell(layout: Layout, text: str) -> bool:
    """Say whether a page with this main text shows next to nothing, and scripts will fill it."""
    if len(text) > _SHELL or len(text.encode()) > _SHELL:
        return False
    programs = [code for tag, code in layout.markup.scripts if is_program(tag)]
    if not programs:
        return False
    short = (code for code in programs if len(code) <= MAX_SCRIPT_LENGTH)  # any library writes
    if _WAITING.search(text) or any(map(_WRITES.search, short)):
        return True
    if not (text or layout.anchors or layout.positions("fiv")):
        return True
    tags = layout.tags
    return any(
        _MOUNT.match(tag[:500])
        and tags[at + 1].startswith("/")
        and not layout.markup.texts[at].strip()
        for at, tag in enumerate(tags[:-1])
        if ' id="' in tag or tag.startswith("app-root")
    )


def lacks_its_list(layout: Layout, main: list[bool], text: str) -> bool:
    """Say whether a page with the site's menus around it has an empty place for its entries."""
    scripts = layout.markup.scripts
    if len(text) > 2 * _NOTICE or not any(is_program(tag) for tag, _ in scripts):
        return False
    prose = (line.text for line in compress(layout.lines, main) if not line.linked)
    if text and len("".join(prose).encode()) > _NOTICE:
        return False
    is_loaded = any(" querydata=" in tag for tag, _ in scripts)  # by the script, in Hanweb's JPaaS
    places = list(islice(_empty_lists(layout), _MOST_PLACES))
    if not (is_loaded or places):
        return False
    aside = _aside(layout)
    central = [layout.tags[at] for at in places if not aside[at]]
    if not (is_loaded or central):
        return False
    headlines = _headlines(layout, aside)
    if is_loaded or any(' id="' in tag for tag in central):
        # An unnamed sidebar has headlines too, but few, and seldom with their dates.
        return len(headlines) < 3 * _FEW and sum(map(bool, map(_DAY.search, headlines))) < _FEW
    return len(headlines) < _FEW


def is_list(layout: Layout) -> bool:
    return len(_headlines(layout, _aside(layout))) >= _FEW


def is_headline(anchor: str) -> bool:
    """Say whether an anchor is long enough to name an article. A menu's names a section."""
    return len(anchor.encode()) >= _HEADLINE


def _headlines(layout: Layout, aside: bytearray) -> list[str]:
    linked = (line.text for line in layout.lines if line.linked > 0.4 and not aside[line.start])
    return [text for text in linked if is_headline(text) and "{{" not in text]


def _empty_lists(layout: Layout) -> Iterator[int]:
    """Yield the positions of the lists that have no entry, or only a template for each."""
    tags, texts = layout.tags, layout.markup.texts
    page = "<".join(tags)
    if "-for=" in page or "-repeat=" in page:
        yield from (
            at
            for at, tag in enumerate(tags)
            if _REPEATED.search(tag) and not _OTHER_LIST.search(tag)
        )
    empty = [block.start() for block in _EMPTY_BLOCK.finditer(layout.letters)]
    if "tbody " in page:
        empty += (at - 1 for at, tag in enumerate(tags) if tag == "/tbody")
    for at in empty:
        is_blank = not texts[at].strip() or _WAITING.search(texts[at][:100])
        if is_blank and _LIST.match(tags[at][:300].lower()) and not _OTHER_LIST.search(tags[at]):
            yield at


def _aside(layout: Layout) -> bytearray:
    """Mark each position that is in a menu, a sidebar or the like."""
    marks, reach = bytearray(len(layout.tags)), 0
    for start, end in sorted((it.position, it.close) for it in layout.boxes if it.hint in _ASIDE):
        start, reach = max(start, reach), max(end, reach)
        marks[start:reach] = b"\1" * (reach - start)
    return marks
