"""When a page says that it was published. Any other date on it is left alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from focuscrawl.pages.dates import find_date
from focuscrawl.pages.layout import Layout
from focuscrawl.pages.markup import attribute
from focuscrawl.pages.metadata import Metadata
from focuscrawl.pages.parsing import Markup

_META_NAMES = """article:published_time datepublished og:published_time og:article:published_time
    og:release_date article:published article.published published_time pubdate publishdate
    publish_date publish-date publication_date citation_publication_date citation_date
    dcterms.issued dc.date.issued parsely-pub-date sailthru.date firstpublishedtime"""
_VAGUE_META_NAMES = ("dc.date", "dcterms.date", "dcterms.created", "date")
_JSON_LD = re.compile(r'"datePublished"\s*:\s*"([^"]{8,60})"')

_YEAR = re.compile(r"19\d\d|20\d\d|２０\d\d|二[〇○零]..年|一九..年|民[國国]")
_LABEL = re.compile(
    r"(?:(?:[发發][布佈表稿帖文]|刊登|公开)(?:时间|時間|日期|于|於)"
    r"|\b(?:published|posted|publication date)\b(?: on| at| date)?)[\s:：]*",
    re.IGNORECASE,
)
_BYLINE = re.compile(
    r"来源|來源|作者|编辑|記者|记者|浏览|点击|阅读|^(?:时间|日期)[:：]|\b[Bb]y [A-Z]|\d:\d\d"
)
_OTHER_DATE = re.compile(
    r"updat|modif|edited|revised|retrieved|deadline|expire|©|born|died|starts|until"
    r"|joined|join date|registered|member since|last (?:seen|visit|active)|加入|最后登录"
    r"|更新|修改|修订|截止|今天|今日|注册|生效|施行|活动|会议|举办|出生|报名|考试|开始|至|预计|恢复",
    re.IGNORECASE,
)
_PLACE = re.compile(r"(?:地\s?点|地點|venue|location|where)\s?[:：]", re.IGNORECASE)
_MAX_LINE = 160  # a longer line is prose, whose dates are those of events
_NEAR = 8  # lines from the headline or the start of the main text


class Places(NamedTuple):
    """The short lines where a byline may stand."""

    headline: int  # or else the first line of the main text
    top: list[int]
    bottom: list[int]


def byline_places(layout: Layout, headline: int | None, main: list[bool]) -> Places:
    """`main` marks the main text's lines."""
    if True not in main:
        return Places(0, [], [])
    first, last = main.index(True), len(main) - 1 - main[::-1].index(True)
    headline = first if headline is None else headline
    top = [*range(headline + 1, headline + _NEAR), *range(headline, headline - 3, -1)]
    return Places(
        headline,
        _short_lines(layout, [*top, *range(first - _NEAR, first + 3)]),
        _short_lines(layout, [*range(last - 1, last + 4)]),
    )


def find_published(markup: Markup, layout: Layout, about: Metadata, places: Places) -> str | None:
    """Return the publication date in ISO 8601, or None."""
    dates = (find_date(claim[:_MAX_LINE]) for claim in _claims(markup, layout, about, places))
    return next(filter(None, dates), None)


def _claims(markup: Markup, layout: Layout, about: Metadata, places: Places) -> Iterator[str]:
    """Yield the texts that may hold the date, the most trustworthy first."""
    yield from (about.meta[name] for name in _META_NAMES.split() if name in about.meta)
    for tag, script in markup.scripts:
        if "ld+json" in tag and (found := _JSON_LD.search(script)):
            yield found[1].replace("\\/", "/")
    headline, top, bottom = places
    dated = [n for n in top if _YEAR.search(layout.lines[n].text)]
    # A list of other pages has a date for each of them.
    if sum(n > headline and layout.lines[n].linked > 0.3 for n in dated) < 2:
        yield from _labelled(layout, dated + bottom)
        if "t" in layout.letters:
            yield from _time_elements(layout, top)
        if dated and not any(_PLACE.search(layout.lines[n].text) for n in top):
            yield from _bylines(layout, dated, about.headline)
    yield from (about.meta[name] for name in _VAGUE_META_NAMES if name in about.meta)


def _short_lines(layout: Layout, numbers: list[int]) -> list[int]:
    lines = layout.lines
    present = (n for n in dict.fromkeys(numbers) if 0 <= n < len(lines))
    return [n for n in present if len(lines[n].text) <= _MAX_LINE]


def _labelled(layout: Layout, numbers: list[int]) -> Iterator[str]:
    """Yield what follows a label such as "Published", which may have a line of its own."""
    for n in numbers:
        text = layout.lines[n].text
        if not _YEAR.search(text) or text.endswith("。"):
            continue
        if n and _LABEL.fullmatch(layout.lines[n - 1].text):
            yield text
        elif (label := _LABEL.search(text)) and _YEAR.search(text, label.end(), label.end() + 28):
            in_a_sentence = label[0][0].islower() and text.endswith(".")
            if not in_a_sentence:
                yield text[label.end() :]


def _time_elements(layout: Layout, numbers: list[int]) -> Iterator[str]:
    for line in (layout.lines[n] for n in numbers):
        for position in layout.positions("t", line.start, line.end):
            tag = layout.tags[position]
            before = "".join(layout.texts[max(line.start, position - 3) : position + 1])
            in_prose = len(line.text) > 30 and line.text.endswith((".", "。"))
            if "pub" in tag.lower() or not (in_prose or _OTHER_DATE.search(before + tag)):
                yield attribute(tag, "datetime")


def _bylines(layout: Layout, dated: list[int], headline: int | None) -> Iterator[str]:
    """Yield the lines that name an author or a source, or are just a date under the headline."""
    for n in dated:
        text = layout.lines[n].text
        if n == headline or text.endswith((".", "。")) or _OTHER_DATE.search(text):
            continue
        bare = len(text.split()) <= 3 if text.isascii() else len(text) <= 12 and _YEAR.match(text)
        under_headline = headline is not None and 0 < n - headline <= 3
        if (bare and under_headline) or (
            _BYLINE.search(text) and (under_headline or len(text) < 70)
        ):
            yield text
