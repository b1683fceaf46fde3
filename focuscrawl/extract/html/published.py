"""Finds the dates on which a page says it was published and last changed, and leaves the others."""

import re
from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice, pairwise
from typing import NamedTuple

from focuscrawl.extract.dates import find_date
from focuscrawl.extract.html.bylines import MAX_BYLINE
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import attribute
from focuscrawl.extract.html.metadata import Metadata
from focuscrawl.extract.html.places import Places

_PUBLISHED_META = re.compile(
    r"(?:^|[:._-])(?:(?:first|original)?[_-]?pub(?:lish(?:ed)?|lication)?[._-]?(?:time|date|at)"
    r"|published|date[._-]?published|issued|release_date)$|^(?:sailthru\.|citation_)date$"
)
_VAGUE_META = re.compile(r"^(?:(?:dc|dcterms|og|article)[.:])?(?:date|(?:date\.?)?created)$")
_MODIFIED_META = re.compile(r"(?:modified|updated?)(?:[._-]?(?:time|date|at))?$|^revised$")
_PUBLISHED_MARK = re.compile(r"datePublished|dateCreated| pubdate=|[\" -]published[\" ]|entry-date")
_MODIFIED_MARK = re.compile(r"dateModified|[\" -](?:updated|modified)[\" ]")
_VALUE = r"""\\?["']?\s?[:=]\s?\\?["']?(\d[^"',;}<\n]{7,34})"""
# Each begins with fixed letters, which makes it quick on a whole page.
_IN_SCRIPT = (
    re.compile(rf"ub(?<=[pP]ub)(?:lish(?:ed)?)?_?(?:[tT]ime|[dD]ate|[aA]t|(?<=lished)){_VALUE}"),
    re.compile(f"var c(?:t|reate_?[tT]ime){_VALUE}"),
)
_IN_ADDRESS = re.compile(
    r"(?:/|/t|[_-])((?:199|20[0-3])\d)(?:[/-](\d\d?)[/-](\d\d?)|/?(\d\d)/?(\d\d))(?=[/_.-]|$)"
)

# Each branch begins with a fixed character, so a search skips all others.
_YEAR = re.compile(
    r"19\d\d|20\d\d|２０\d\d|二[〇○零]..年|一九..年|民[國国]|1(?<!\d1)[01]\d[-/.年]\d\d?[-/.月]\d"
)
_PUBLISHED = re.compile(
    r"(?:(?:[发發][布佈表稿帖文]|刊登|公开|创建|添加|录入)(?:时间|時間|日期|于|於|(?=[:：]))"
    r"|\b(?:published|posted|written|created|asked|(?:publication|release) date)\b"
    r"(?: on| at| date| online)?)[\s:：]*",
    re.IGNORECASE,
)
_MODIFIED = re.compile(
    r"(?:(?:更新|修改|修订|修訂)(?:时间|時間|日期|于|於|(?=[:：\s]))|(?:编辑|編輯)[于於]|最[后後]更新"
    r"|\b(?:last )?(?:updated?|modified|edited|revised|last (?:changed?|reviewed))\b"
    r"(?: on| at)?)[\s:：]*",
    re.IGNORECASE,
)
_OF_THE_PAGE = re.compile(r"[Ll]ast |最[后後]")
_BYLINE = re.compile(
    r"来源|來源|作者|编辑|記者|记者|浏览|点击|阅读|^(?:时间|日期|[Dd]ate)[:：]"
    r"|\b[Bb]y:? [A-Z]|\d:\d\d|[Cc]omments?\b|min(?:ute)?s? read|\d min\b"
)
_OTHER_DATE = re.compile(
    r"updat|modif|edited|revised|retrieved|deadline|expire|©|born|died|starts|until|today|copyright"
    r"|joined|join date|registered|member since|last (?:seen|visit|active)|加入|最后登录|accessed"
    r"|更新|修改|修订|截止|今天|今日|注册|生效|施行|活动|会议|举办|出生|报名|考试|开始|至|预计|恢复",
    re.IGNORECASE,
)
_PLACE = re.compile(r"(?:地\s?点|地點|venue|location|where)\s?[:：]", re.IGNORECASE)
_IN_A_SENTENCE = re.compile(r"(?!This (?:entry|article|post|page) )(?:\S+ )+?(?:[a-z]+ ){2}")
_TIMESTAMP = re.compile(r".{0,60}\d:\d\d.{0,24}")
_HAN = re.compile("[\u3400-\u9fff]")
_PLAIN_WORD = re.compile(r"\b[a-z]{3,}\b")
_FOOT = 40  # lines


class Dates(NamedTuple):
    """In ISO 8601, or None."""

    published: str | None
    modified: str | None


def find_dates(layout: Layout, about: Metadata, places: Places) -> Dates:
    """Return the dates that the page declares or shows."""
    published = _first(_published_claims(layout, about, places))
    return Dates(published, _first(_modified_claims(layout, about, places)))


def implied_date(layout: Layout, places: Places, addresses: Iterable[str]) -> str | None:
    """Return the date of an article that states none: from its scripts, address or foot."""
    days = (found for address in addresses if (found := _IN_ADDRESS.search(address)))
    in_address = ("-".join(filter(None, found.groups())) for found in days)
    closing = _with_year(layout, places.bottom)
    signed = [n for n in closing if "年" in layout.lines[n].text]  # as Chinese notices end
    lone = []  # the line of the page's only `time` element
    if layout.letters.count("t") == 1:
        at = layout.letters.index("t")
        lone = [n for n, line in enumerate(layout.lines) if line.start <= at < line.end]
    shown = chain(_time_elements(layout, lone), _bylines(layout, closing, signed))
    return _in_scripts(layout.markup.source) or _first(chain(in_address, shown))


def first_timestamp(layout: Layout, places: Places) -> str | None:
    """Return the date of a post: the first with a time of day, however far below the headline."""
    for before, line in pairwise(layout.lines[places.headline :]):
        text = line.text
        if ":" in text and len(text) > len("10:00 PM") and _TIMESTAMP.fullmatch(text):
            label = before.text if before.text.endswith((":", "：")) else ""
            if not _OTHER_DATE.search(label + text):
                return find_date(text)  # if it cannot be read, a later post's is no substitute
    return None


def _first(claims: Iterable[str]) -> str | None:
    return next(filter(None, (find_date(claim[:MAX_BYLINE]) for claim in claims if claim)), None)


def _published_claims(layout: Layout, about: Metadata, places: Places) -> Iterator[str]:
    """Yield the texts that may hold the date, the most trustworthy first."""
    yield from _in_meta(about, _PUBLISHED_META)
    yield about.described.published
    lines, top = layout.lines, places.top
    dated = _with_year(layout, top)
    # A list of other pages has a date for each of them, beside its link.
    listed = sorted(n for n in dated if n > places.headline and lines[n].linked > 0.3)
    if len(listed) == 2 and lines[listed[0]].text == lines[listed[1]].text:
        listed.pop()  # one byline, for wide screens and for narrow ones
    if len(listed) > 1:
        top = [n for n in top if n < listed[0] - 1 or n == places.headline + 1 < listed[0]]
        dated = [n for n in dated if n in top]
    yield from _labelled(layout, dated, _PUBLISHED)
    yield from _marked(layout, places, _PUBLISHED_MARK)
    if len(listed) < 2:
        yield from _labelled(layout, _with_year(layout, places.bottom), _PUBLISHED)
    if "t" in layout.letters:
        yield from _time_elements(layout, top)
    if dated and not any(_PLACE.search(lines[n].text) for n in top):
        near = range(places.headline - 2, places.headline + 5) if places.has_headline else ()
        yield from _bylines(layout, (n for n in dated if n != places.headline or not near), near)
    if len(listed) < 2:
        yield from _tooltips(layout, places)
    yield from _in_meta(about, _VAGUE_META)


def _modified_claims(layout: Layout, about: Metadata, places: Places) -> Iterator[str]:
    yield from _in_meta(about, _MODIFIED_META)
    yield about.described.modified
    yield from _marked(layout, places, _MODIFIED_MARK)
    yield from _labelled(layout, _with_year(layout, places.top + places.bottom), _MODIFIED)
    lines = layout.lines
    for line in lines[-_FOOT:]:
        text = line.text
        if "20" in text and len(text) <= MAX_BYLINE and _OF_THE_PAGE.search(text):
            yield _after(_MODIFIED, text)


def _with_year(layout: Layout, numbers: list[int]) -> list[int]:
    texts = ((n, layout.lines[n].text) for n in numbers)
    return [
        n for n, it in texts if ("20" in it or "19" in it or not it.isascii()) and _YEAR.search(it)
    ]


def _in_meta(about: Metadata, names: re.Pattern[str]) -> Iterator[str]:
    dated = ((name, value) for name, value in about.meta.items() if "20" in value or "19" in value)
    return (value for name, value in dated if names.search(name))


def _after(label: re.Pattern[str], text: str) -> str:
    found = label.search(text)
    year = found and _YEAR.search(text, found.end(), found.end() + 44)
    if not (found and year) or _OTHER_DATE.search(text, found.end(), year.start()):
        return ""
    return text[found.end() :]


def _labelled(layout: Layout, numbers: list[int], label: re.Pattern[str]) -> Iterator[str]:
    """Yield what follows a label such as "Published", which may have a line of its own."""
    for n in numbers:
        text = layout.lines[n].text
        if text.endswith("。"):
            continue
        if n and label.fullmatch(layout.lines[n - 1].text):
            yield text
        elif not (text.endswith(".") and _IN_A_SENTENCE.match(text)):
            yield _after(label, text)


def _marked(layout: Layout, places: Places, mark: re.Pattern[str]) -> Iterator[str]:
    """Yield the values of the elements that microdata or a microformat marks as the date."""
    for position in places.tags:
        tag = layout.tags[position]
        if mark.search(tag):
            yield from (attribute(tag, name) for name in ("datetime", "content", "title"))
            yield layout.texts[position]


def _time_elements(layout: Layout, numbers: list[int]) -> Iterator[str]:
    for line in (layout.lines[n] for n in numbers):
        for position in layout.positions("t", line.start, line.end):
            tag = layout.tags[position]
            before = "".join(layout.texts[max(line.start, position - 3) : position + 1])
            in_prose = len(line.text) > 30 and line.text.endswith((".", "。"))
            if "pub" in tag.lower() or not (in_prose or _OTHER_DATE.search(before + tag)):
                yield attribute(tag, "datetime")
                yield layout.texts[position]


def _tooltips(layout: Layout, places: Places) -> Iterator[str]:
    """Yield the full dates behind short ones such as "3 days ago"."""
    for position in places.tags:
        title = attribute(layout.tags[position], "title")
        if len(title) < 45 and _TIMESTAMP.fullmatch(title):
            before = "".join(layout.texts[max(position - 3, 0) : position + 1])
            yield "" if _OTHER_DATE.search(before[-40:]) else title


def _bylines(layout: Layout, dated: Iterable[int], near: Container[int]) -> Iterator[str]:
    """Yield the lines that name an author or a source, and those `near` that are just a date."""
    for n in dated:
        # What a line says after its first date, such as a later one, does not change that date.
        text = layout.lines[n].text
        if (later := _MODIFIED.search(text)) and _YEAR.search(text, 0, later.start()):
            text = text[: later.start()]
        if (text.endswith((".", "。")) and not text.endswith(".m.")) or _OTHER_DATE.search(text):
            continue
        if (_BYLINE.search(text) and (n in near or len(text) < 70)) or (
            n in near and _is_bare(text, layout.element(layout.lines[n].block))
        ):
            yield text


def _is_bare(text: str, element: str) -> bool:
    """Say whether a line holds little but its date. A table's row may date anything."""
    if _HAN.search(text):
        return len(text) <= 24 and bool(_YEAR.match(text))
    words = text.split()
    return len(words) <= (3 if element == "tr" else 7) and not _PLAIN_WORD.search(text)


def _in_scripts(source: str) -> str | None:
    """Scripts that have several dates list other pages too."""
    if "<script" not in source:
        return None
    found = (it for pattern in _IN_SCRIPT for it in islice(pattern.finditer(source), 5))
    values = [it[1] for it in found if _is_in_script(source, it.start())]
    dates = list(filter(None, map(_script_date, values)))
    return dates[0] if len({date[:10] for date in dates}) == 1 else None


def _script_date(value: str) -> str | None:
    if re.fullmatch(r"1[0-9]{9}(?:[0-9]{3})?", value):  # seconds or milliseconds of Unix time
        return datetime.fromtimestamp(int(value[:10]), UTC).isoformat()
    return find_date(value.replace("\\/", "/"))


def _is_in_script(source: str, at: int) -> bool:
    return source.rfind("<script", 0, at) > source.rfind("</script", 0, at)
