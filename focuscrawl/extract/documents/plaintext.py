"""Makes a `Page` of plain text, and of the text that the PDF and Office readers find."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from focuscrawl.core.limits import (
    MAX_ANCHOR_LENGTH,
    MAX_AUTHOR_LENGTH,
    MAX_CONTEXT_LENGTH,
    MAX_LINKS,
    MAX_TEXT,
    MAX_TITLE_LENGTH,
)
from focuscrawl.core.page import Link, Page, PageType
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.html.bylines import author_in, date_in
from focuscrawl.extract.html.markup import one_line, preformatted
from focuscrawl.extract.language import detect_language

_URL = re.compile(r"https?://[!#-;=?-\[\]_a-z~]++")
_WORDY_LINE = re.compile(r"^.*?[^\W\d_].*", re.MULTILINE)
# What an editor fills in when the writer does not.
_NO_TITLE = re.compile(
    r"^(?:microsoft word|untitled|无标题|未命名|(?:word )?document ?\d*$|文档 ?\d*$"
    r"|powerpoint (?:presentation|演示文稿)$|(?:slide|幻灯片) ?1$)"
    r"|\.(?:docx?|pdf|dvi|tex|wps|indd|rtf)$",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(
    r"admin(?:istrator)?|user|owner|unknown|anonymous|python-docx|lenovo|dell|hp|pc|微软用户"
    r"|openpyxl|apache poi|(?:windows|microsoft office) ?(?:user|用户)",
    re.IGNORECASE,
)
_OPENING = 8  # lines in which a byline may stand


class Properties(NamedTuple):
    """What a file records about itself."""

    title: str = ""
    author: str = ""
    created: str | None = None  # ISO 8601


def read_text(source: str, url: str, encoding: str) -> Page:
    return document_page("text", source, url, Properties(), (), None, encoding)


def document_page(
    kind: str,
    text: str,
    url: str,
    properties: Properties,
    hyperlinks: Sequence[Link],
    cut: str | None,
    encoding: str = "utf-8",
) -> Page:
    """Make a page of a document's text. The addresses of `hyperlinks` are as written."""
    if len(text) > MAX_TEXT:
        text, cut = text[:MAX_TEXT], f"more than {MAX_TEXT:,} characters"
    text = preformatted(text)
    opening = [one_line(line[0]) for line in islice(_WORDY_LINE.finditer(text), _OPENING)]
    title, author = one_line(properties.title), one_line(properties.author)
    if not title or _NO_TITLE.search(title):
        title = opening[0].strip("#=* ") if opening else ""
    if not author or _NO_AUTHOR.fullmatch(author):
        author = next(filter(None, map(author_in, opening)), "")
    links = _resolved(chain(hyperlinks, _written_out(text)), url)
    if len(links) > MAX_LINKS:
        cut = cut or f"more than {MAX_LINKS:,} links"
    return Page(
        url=url,
        title=title[:MAX_TITLE_LENGTH],
        text=text,
        language=detect_language(text),
        published=next(filter(None, map(date_in, opening)), properties.created),
        encoding=encoding,
        links=tuple(links[:MAX_LINKS]),
        cut=cut,
        kind=kind,
        page_type=PageType.ARTICLE,
        author=author[:MAX_AUTHOR_LENGTH] or None,
    )


def _written_out(text: str) -> Iterator[Link]:
    for found in _URL.finditer(text):
        address = found[0].rstrip(".,;:!?'*")
        if address.count(")") > address.count("(") or address.count("]") > address.count("["):
            address = address[:-1].rstrip(".")
        start, end = found.span()
        before = text[max(start - MAX_CONTEXT_LENGTH // 2, 0) : start].rpartition("\n")[2]
        after = text[end : end + MAX_CONTEXT_LENGTH // 2].partition("\n")[0]
        yield Link(address, "", f"{before} {after}", True)


def _resolved(written: Iterator[Link], url: str) -> list[Link]:
    itself = normalize(url)
    resolve = Resolver(itself).resolve
    links: dict[str, Link] = {}
    for link in written:
        target = resolve(link.url)
        if target and target != itself and target not in links:
            anchor = one_line(link.anchor[:MAX_ANCHOR_LENGTH])
            links[target] = Link(target, anchor, one_line(link.context[:MAX_CONTEXT_LENGTH]), True)
            if len(links) > MAX_LINKS:
                break
    return list(links.values())
