"""Reads a file of labels, typed or from a spreadsheet: a URL and yes, no or clear on each line."""

import json
import re
from pathlib import Path

from focuscrawl.config.addresses import checked_url
from focuscrawl.config.table import HEAD, Row, delimiter_of, rows_of
from focuscrawl.config.textfile import read_text
from focuscrawl.errors import CrawlError

ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys(("yes", "y", "true", "1", "是", "相关"), True),
    **dict.fromkeys(("no", "n", "false", "0", "否", "不", "不是", "无关", "不相关"), False),
    **dict.fromkeys(("clear", "清除"), None),
}
_URL = re.compile(r"https?://\S", re.IGNORECASE)
_PLAIN_LINE = re.compile(r"\s*(https?://\S+?)[\s,;|，；]+(\w+)[\s,;|，；]*", re.IGNORECASE)
_URL_HEADING = re.compile(r"urls?|address|link|网址|链接", re.IGNORECASE)
_ANSWER_HEADING = re.compile(
    r"answers?|labels?|relevant|yes.no|答案|标注|标签|是否相关", re.IGNORECASE
)


def read_answers(path: Path) -> dict[str, bool | None]:
    """Return the answer for each URL; None takes a label back. A blank answer is passed over."""
    lines = list(map(_from_json, read_text(path).split("\n")))
    delimiter = delimiter_of(
        lines, lambda cells: _column(cells, _URL_HEADING) is not None, _is_answer
    )
    rows = rows_of(path, lines, delimiter)
    is_bare = len(rows) == 1 and _column(rows[0].cells, _URL_HEADING) is not None
    start = next((at for at, row in enumerate(rows[:HEAD]) if _is_data(row)), int(is_bare))
    header = next(
        (row.cells for row in rows[:start] if _column(row.cells, _URL_HEADING) is not None), []
    )
    answers: dict[str, bool | None] = {}
    for row in rows[start:]:
        address, word = _url_and_answer(row, _column(header, _ANSWER_HEADING))
        if not word or row.cells == header:
            continue
        if not _is_answer(word):
            raise CrawlError(
                f"{row.place}: expected URL,yes or URL,no or URL,clear, not {row.text[:200]!r}"
            )
        try:
            url, answer = checked_url(address), ANSWERS[word.casefold()]
        except CrawlError as error:
            raise CrawlError(f"{row.place}: {error}") from None
        if answers.setdefault(url, answer) is not answer:
            raise CrawlError(f"{row.place}: an earlier line gives another answer for {url}")
    return answers


def _from_json(line: str) -> str:
    """A line of `review --json` may come back with an `answer` added."""
    try:
        fields = json.loads(line)
        return f"{fields['url']} {'' if fields.get('answer') is None else fields['answer']}".strip()
    except (ValueError, TypeError, KeyError):
        return line


def _is_answer(cell: str) -> bool:
    return cell.casefold() in ANSWERS


def _is_data(row: Row) -> bool:
    return any(_URL.match(cell) or _is_answer(cell) for cell in row.cells)


def _column(cells: list[str], heading: re.Pattern[str]) -> int | None:
    return next((at for at, cell in enumerate(cells) if heading.fullmatch(cell)), None)


def _url_and_answer(row: Row, column: int | None) -> tuple[str, str]:
    if column is None and (plain := _PLAIN_LINE.fullmatch(row.text)) and _is_answer(plain[2]):
        return plain[1], plain[2]  # the URL may hold commas
    cells = [cell for cell in row.cells if cell]
    url = next(filter(_URL.match, cells), cells[0])
    if column is not None:
        return url, "".join(row.cells[column : column + 1])
    others = [cell for cell in cells if cell != url]
    if others:
        has_note = _is_answer(others[0]) and not _is_answer(others[-1])
        return url, others[0] if has_note else others[-1]
    return url, "" if _URL.match(url) and " " not in url else url
