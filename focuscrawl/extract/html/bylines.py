"""Reads the author or the date that one line of text states outright."""

import re

from focuscrawl.extract.dates import find_date

MAX_BYLINE = 160  # a longer line is prose, whose dates are those of events

_NAME = r"[A-ZÀ-Þ][\w'’.-]*(?: (?:(?:de|van|von|der|la|bin|al) )*[A-ZÀ-Þ][\w'’.-]*){0,3}"
_ENGLISH = re.compile(
    r"(?:^(?:(?:Written|Posted|Submitted|Published|Story|Words) )?(?:[Bb]y|BY):? "
    r"|^Authors?: ?|(?:[|·•]|\d,?) [Bb]y )"
    rf"({_NAME}(?:(?:,| and| &) {_NAME}){{0,5}})"
)
_ACCOUNT = re.compile(
    r"(?:Written|Posted|Submitted) by (?!the )([a-z][\w.-]{1,29})(?= on |$| [|·•»])"
)
_NOT_A_NAME = re.compile(
    r",? (?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|[A-Z][a-z]+day\b"
    r"|(?:Published|Updated|Posted|Last|On|Staff|Senior)\b).*"
)
_CHINESE = re.compile(
    r"(?:(?<!工)(?:作\s?者|撰稿人?|撰文)\s?[:：/]|(?:^|[\s（(])文\s?[/／|｜：]"
    r"|(?:^|[\s（(]|本报|本報)[记記]者(?:[\s:：/]|(?=\w{2,4}[/／])))\s*+"
    r"([^\s:：|｜/／（）()\[\]【】，,。；]{2,20}+"
    r"(?: [\u4e00-\u9fff]{2,3}(?=[\s）)]|$)){0,4})(?![:：，。])"
)
_NEXT_LABEL = re.compile(
    r"\s?(?:来源|來源|时间|日期|发布|编辑|责任|审核|浏览|点击|阅读|报道|摄影|通讯员|实习生|\d{4}\D).*"
)
_NOBODY = re.compile(
    r"\W*|\d+|佚名|未知|不详|匿名|admin(?:istrator)?|unknown|null|none|by|authors?|and|\w"
    r"|(?:https?:|www\.|@).*|\S+\.(?:com|cn|net|org)",
    re.IGNORECASE,
)
_BY = re.compile(r"^(?:\w+ )?by\b:? ?", re.IGNORECASE)
_DATE_LABEL = re.compile(
    r"(?:[发發][布佈表](?:时间|時間|日期)|^日期|^date|\bpublished(?: on)?)[\s:：]+", re.IGNORECASE
)


def author_in(line: str) -> str:
    """Return the name after "By" or 作者 in a short line, or an empty string."""
    if len(line) > MAX_BYLINE:
        return ""
    if ("者" in line or "文" in line or "撰" in line) and (found := _CHINESE.search(line)):
        name = _NEXT_LABEL.sub("", found[1])
        return name if is_name(name) else ""
    if ("by" in line.lower() or "Author" in line) and (found := _ENGLISH.search(line)):
        rest = line[found.end() :]
        if line.endswith(".") and len(rest.split()) > 2:  # By March the river had risen.
            return ""
        return _NOT_A_NAME.sub("", found[1] + rest)[: len(found[1])].rstrip(".,")
    return found[1] if (found := _ACCOUNT.match(line)) else ""


def bare_name(text: str) -> str:
    """Return a claimed author without the "By" before it."""
    return _BY.sub("", text).strip(" ,|·•–—-")


def is_name(text: str) -> bool:
    """Say whether a claimed author is one, and not a placeholder or an address."""
    return not _NOBODY.fullmatch(text)


def date_in(line: str) -> str | None:
    """Return the date after a label such as "Published" in a short line."""
    label = _DATE_LABEL.search(line) if len(line) <= MAX_BYLINE else None
    if label is None or line.endswith((".", "。")):
        return None
    return find_date(line[label.end() : label.end() + 40])
