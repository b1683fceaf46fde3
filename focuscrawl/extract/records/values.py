"""Converts the text that a selector found to the field's type, or to None."""

import re
import unicodedata
from datetime import UTC, datetime
from decimal import Decimal

from focuscrawl.extract.dates import find_date

_NUMBER = re.compile(
    r"(?P<sign>(?<![0-9A-Za-z])[-−])?[$€£¥]?"
    r"(?:(?P<european>\d{1,3}(?:\.\d{3})+,\d+|\d+,\d\d?(?![\d,]))"
    r"|(?P<plain>(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d\d?(?!\d))?"
    r"|(?<![\w.])\.\d+))"
    r"(?: ?(?P<scale>万亿|[万萬亿億])|(?P<letter>[kKM])(?![A-Za-z]))?",
    re.ASCII,
)
_SCALES = {"k": 3, "K": 3, "万": 4, "萬": 4, "M": 6, "亿": 8, "億": 8, "万亿": 12}
_TIMESTAMP = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?", re.ASCII)  # seconds or milliseconds
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})", re.ASCII)
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,9}|[1-9]\d{0,2}(?:,\d{3}){1,2})\.\d{1,6}", re.ASCII)
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_IDENTIFIER = re.compile(
    r"(?<![A-Z])(?:CVE-\d{4}-\d{4,19}|CNVD-(?:C-)?\d{4}-\d{4,8}|CNNVD-\d{4}(?:\d\d)?-\d{3,8})",
    re.ASCII,
)


def to_float(text: str) -> float | None:
    number = _first_number(text)
    return None if number is None else float(number)


def to_int(text: str) -> int | None:
    """A fraction is no whole number, and is not rounded to one."""
    number = _first_number(text)
    if number is None or abs(number) >= 2**63 or number != int(number):
        return None
    return int(number)


def _first_number(text: str) -> Decimal | None:
    found = _NUMBER.search(unicodedata.normalize("NFKC", text))
    if found is None or len(found[0]) > 100:
        return None
    if european := found["european"]:
        digits = european.replace(".", "").replace(",", ".")
    else:
        digits = found["plain"].replace(",", "")
    number = Decimal(digits).scaleb(_SCALES.get(found["scale"] or found["letter"], 0))
    return -number if found["sign"] else number


def to_date(text: str) -> str | None:
    if stamp := _TIMESTAMP.fullmatch(text):
        return datetime.fromtimestamp(int(stamp[1]), UTC).isoformat()
    return find_date(" ".join(text.split()))


def to_auto(text: str) -> int | float | str:
    """Convert a text that is a number or a date and nothing more. Any other stays, as 007 does."""
    if _WHOLE.fullmatch(text):
        return int(text.replace(",", ""))
    if _DECIMAL.fullmatch(text):
        return float(text.replace(",", ""))
    return only_date(text) or text


def only_date(text: str) -> str | None:
    """Return the date of a text that has little else: no sentence, and no second date."""
    letters, digits = len(re.findall(r"[^\W\d]", text)), len(re.findall(r"\d", text))
    is_short = letters <= 9 and (digits <= 8 or (":" in text and digits <= 21))
    return to_date(text) if is_short and not text.isdigit() else None


def vulnerability_ids(text: str) -> list[str]:
    """Return the CVE, CNVD and CNNVD ids in a text, in their standard spelling."""
    if not text.isascii():
        text = _DASHES.sub("-", unicodedata.normalize("NFKC", text))
    return _IDENTIFIER.findall(text.upper())
