"""Reads a date as people write it, in English or Chinese. An ambiguous one is no date."""

import re
from contextlib import suppress
from datetime import date, time
from itertools import permutations

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)"
_LATE_DAY = r"(?P<day>1[3-9]|[23]\d)"
_END = r"(?!\d(?!\d?:\d\d))"  # markup may join the time on with no space
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"(?<![\d.]){_YEAR}(?P<mark>[-/.]|- )(?P<month>\d\d?)(?P=mark){_DAY}(?!\d)",
        rf"(?<!\d){_YEAR} ?年 ?(?P<month>\d\d?) ?月 ?{_DAY}(?!\d) ?[日号]?",
        rf"\b(?P<month>{_MONTH})\.? {_DAY}(?:st|nd|rd|th)?(?:, ?| ){_YEAR}{_END}",
        rf"\b{_DAY}(?:st|nd|rd|th|\.)?(?: of)?[ -](?P<month>{_MONTH})\.?,?[ -]{_YEAR}{_END}",
        rf"^{_YEAR} ?(?P<month>\d\d)/(?P<day>\d\d){_END}",  # laid out like a calendar's leaf
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)$",
        # With the year last, only a day past the twelfth tells which is the month.
        rf"(?<![\d./-]){_LATE_DAY}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}(?!\d)",
        rf"(?<![\d./-])(?P<month>\d\d?)(?P<mark>[-/.]){_LATE_DAY}(?P=mark){_YEAR}(?!\d)",
        # Or dots do, unless the clock is American.
        rf"(?<![\d./-]){_DAY}\.(?P<month>\d\d?)\.{_YEAR}(?!\d| [\d:]+ ?[ap]m)",
    )
]
_CLOCK = re.compile(
    r"[T ]?(\d\d?)[:：时] ?(\d\d)(?::(\d\d))?+(?:\.\d+)?+(?! ?[ap]\.?m|\d)"
    r"(?: ?(Z|GMT|UTC|[+-](?:0\d|1[0-4]):?[0-5]\d)(?![\w+-]))?",
    re.IGNORECASE | re.ASCII,
)
_NUMERALS = re.compile(
    "([〇○零一二三四五六七八九]{4})年([一二三四五六七八九十]{1,2})月([一二三四五六七八九十]{1,3})日"
)
# Taiwan counts years from 1912.
_REPUBLIC = re.compile(
    r"民[國国] ?([0-9]{2,3})(?= ?年)|^(1[01]\d)(?=[-/.年]\d\d?[-/.月]\d\d?(?![\d.]))"
)
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_AFTER_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})[a-z]*,? (\d\d?)/(\d\d?)/{_YEAR}", re.ASCII)
_DIGITS = str.maketrans("〇○零一二三四五六七八九０１２３４５６７８９", "0001234567890123456789")


def find_date(text: str) -> str | None:
    """Return the first date in a short text as ISO 8601, with the time and zone that it gives."""
    if not text.isascii():
        text = _NUMERALS.sub(_in_figures, text).translate(_DIGITS)
    text = _REPUBLIC.sub(lambda year: str(int(year[1] or year[2]) + 1911), text)
    if "/" in text:
        text = _AFTER_WEEKDAY.sub(_by_weekday, text)
    if "19" not in text and "20" not in text:  # every form has a year
        return None
    matches = [found for form in _FORMS if (found := form.search(text))]
    if not matches:
        return None
    found = min(matches, key=lambda match: match.start())
    month = found["month"]
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    try:
        day = date(int(found["year"]), number, int(found["day"]))
    except ValueError:
        return None
    if day == date(1970, 1, 1):  # what an unset timestamp prints as
        return None
    return day.isoformat() + _time_of_day(text[found.end() :])


def _by_weekday(found: re.Match[str]) -> str:
    """`Mon, 05/06/2024` is in May, since 5 June was no Monday."""
    days = set()
    for month, day in permutations(map(int, found.group(2, 3))):
        with suppress(ValueError):
            days.add(date(int(found["year"]), month, day))
    fitting = [it for it in days if _WEEKDAYS[it.weekday()] == found[1]]
    return fitting[0].isoformat() if len(fitting) == 1 else found[0]


def _time_of_day(text: str) -> str:
    found = _CLOCK.match(text)
    if not found:
        return ""
    try:
        clock = time(int(found[1]), int(found[2]), int(found[3] or 0))
    except ValueError:
        return ""
    zone = found[4] or ""
    if zone:
        zone = "+00:00" if zone.isalpha() else f"{zone[:3]}:{zone[-2:]}"
    return f"T{clock.isoformat()}{zone}"


def _in_figures(found: re.Match[str]) -> str:
    def number(numeral: str) -> str:
        tens, ten, units = numeral.partition("十")
        return f"{tens or 1}{units or 0}" if ten else numeral

    return f"{found[1]}年{number(found[2])}月{number(found[3])}日"
