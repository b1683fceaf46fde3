"""Trims the main text's box of lines that are about the article, and not part of it."""

import re
from itertools import compress

from focuscrawl.extract.html.layout import Layout, Line

_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_SHORT = 120  # bytes
_FRONT_MATTER = 12  # lines
_SENTENCE_END = tuple(".!?:\"'”’)。！？：；，」』）…")
_BYLINE = re.compile(
    r"(?:19|20)\d\d\b|\d\d:\d\d|^by |^https?://\S+$|min(?:ute)?s? read|^首页|当前位置"
    r"|(?:来源|來源|作者|时间|日期|字体|字号|编辑|浏览|点击|阅读)[量数]?\s?[:：]",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"\W*+(?=ad|s[hp]|lo|im|re|ta|ph|[^a-z])"  # a quick way out for nearly every line
    r"(?:(?:advertisement|sponsored|share(?: this\b.*)?|loading\W*|image \d+ of \d+"
    r"|广告|分享到?\W*)$"
    r"|(?:read more|read also|also read|related(?: \w+)?|tags|(?:image|photo) (?:credit|source)"
    r"|责任编辑|责编|编辑|免责声明|特别声明|[上下]一[篇条]|相关阅读)\s?[:：])",
    re.IGNORECASE,
)
_PAGER = re.compile(
    r"(?=.*?(?:[上下]一[页頁]|next|prev|^pages?:? \d))"
    r"(?:[\W\d第共页頁]|[上下]一|首|尾|末|next|prev(?:ious)?|pages?|of|first|last){6,80}+",
    re.IGNORECASE,
)
# It differs at each visit, and would make a new version each time.
_COUNTER = re.compile(
    r"\W*(?:(?:(?:阅读|浏览|点击|访问)(?:次?数|量)?|views|hits)\W*\d[\d,]*\s?次?"
    r"|\d[\d,]*\s?(?:views|次(?:阅读|浏览)))\W*",
    re.IGNORECASE,
)
_APPEAL = re.compile(
    r"\b(?:subscribe to|sign up (?:for|to)|our newsletter|follow (?:us|him|her|@)|click here"
    r"|on twitter (?:at )?@|all rights reserved|can be reached at|share (?:it|this))"
    r"|版权所有|扫一扫|扫码",
    re.IGNORECASE,
)


def trim(layout: Layout, main: list[bool], sizes: list[int], headline: int | None) -> list[bool]:
    """Return `main` without the front matter, the closing notices and the lists of other pages."""
    lines = layout.lines
    chosen = list(compress(range(len(lines)), main))
    total = sum(compress(sizes, main))
    if headline in chosen[:_FRONT_MATTER]:
        at = chosen.index(headline)
        if sum(sizes[n] for n in chosen[:at]) < total / 5:
            del chosen[: at + 1]
    front = _bylines(layout, chosen[:_FRONT_MATTER], sizes)
    if sum(sizes[n] for n in chosen[:front]) < total / 3:
        del chosen[:front]

    links = [n for n in chosen if lines[n].linked > 0.8]
    linked_headings = sum(layout.element(lines[n].block) in _HEADINGS for n in links)
    is_hub = sum(sizes[n] for n in links) > total / 3 or linked_headings > max(len(chosen) / 5, 4)
    if total > _SHORT and not is_hub:
        dropped = {n for n in links if _leads_away(layout, n)}
        chosen = [n for n in chosen if n not in dropped]
        while chosen and _is_closing(layout, lines[chosen[-1]], sizes[chosen[-1]], total):
            chosen.pop()

    trimmed = [False] * len(lines)
    for n in chosen:
        trimmed[n] = sizes[n] > 400 or not _NOTICE.match(lines[n].text)
    for n in chosen[:_FRONT_MATTER]:
        if sizes[n] < _SHORT / 4 and _COUNTER.fullmatch(lines[n].text):
            trimmed[n] = False
    for n in chosen[-3:]:
        if lines[n].linked and sizes[n] < _SHORT and _PAGER.fullmatch(lines[n].text):
            trimmed[n] = False
    return trimmed


def _bylines(layout: Layout, opening: list[int], sizes: list[int]) -> int:
    """Return how many of the opening lines it takes to get past the last byline."""
    passed = links = 0
    for count, n in enumerate(opening, 1):
        line = layout.lines[n]
        is_long = sizes[n] > _SHORT and not line.text.startswith("http")
        if is_long or line.text.endswith(_SENTENCE_END) or _is_data(layout, line):
            break
        if _BYLINE.search(line.text) and layout.element(line.block) not in _HEADINGS:
            passed = count
        links += line.linked > 0.4
    # Among many links, dates belong to a list of other pages.
    return 0 if links > 4 else passed


def _is_data(layout: Layout, line: Line) -> bool:
    return layout.element(line.block) in ("tr", "pre", "dt", "dd")


def _leads_away(layout: Layout, index: int) -> bool:
    line = layout.lines[index]
    if layout.element(line.block) in _HEADINGS:
        return not any(' href="#' in tag for tag in layout.tags[line.start : line.end])
    in_table = _is_data(layout, line) or layout.element(line.block) in ("td", "th")
    return not in_table and not line.text.startswith("http")


def _is_closing(layout: Layout, line: Line, size: int, total: int) -> bool:
    if size > min(400, total / 5) or _is_data(layout, line):
        return False
    return layout.element(line.block) in _HEADINGS or bool(
        _APPEAL.search(line.text) or _NOTICE.match(line.text) or _COUNTER.fullmatch(line.text)
    )
