"""Reads PDF files with PDFium, which the `documents` extra installs."""

import ctypes
import re
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from focuscrawl.core.limits import (
    MAX_LINKS,
    MAX_PDF_PAGES,
    MAX_PDF_SECONDS,
    MAX_PDF_STREAM,
    MAX_PDF_STREAMS,
    MAX_TEXT,
    MAX_URL_LENGTH,
)
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Link, Page, UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import how_to_install
from focuscrawl.extract.dates import find_date
from focuscrawl.extract.documents.plaintext import Properties, document_page

_PDFIUM = threading.Lock()  # it is not safe in threads, even for different files
_STREAM = re.compile(rb"stream(?<!endstream)\r?\n")
_PICTURE = re.compile(rb"/Subtype\s*/Image")
_FONT_OR_FILE = re.compile(rb"/(?:Length1|CIDFontType0C|OpenType|EmbeddedFile)")
_DATE = re.compile(r"(?:D:)?(\d{8})")
_HYPHENATION = re.compile("[\x02\ufffe](?:\r\n)?")
_SENTENCE_END = tuple(".!?:。！？：；")


def read_pdf(body: bytes, url: str) -> Page:
    try:
        import pypdfium2
    except ImportError:
        raise UnreadableError(Reason(Code.PDF_EXTRA, how_to_install("documents"))) from None
    _refuse_bombs(body)
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as document:
            properties = _properties(document)
            text, links, cut = _read(document)
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise UnreadableError(Reason(Code.LOCKED_PDF if locked else Code.DAMAGED_PDF)) from None
    if not text.strip():
        raise UnreadableError(Reason(Code.SCANNED_PDF))
    return document_page("pdf", text, url, properties, links, cut)


def _refuse_bombs(body: bytes) -> None:
    """Refuse streams that unpack to too much, since PDFium cannot be interrupted in one."""
    total = position = 0
    while stream := _STREAM.search(body, position):
        heading = body[max(position, stream.start() - 1_000) : stream.start()]
        position = body.find(b"endstream", stream.end())
        position = len(body) if position < 0 else position
        heading = heading.rpartition(b"obj")[2]
        if _PICTURE.search(heading):  # never unpacked, since nothing is drawn
            continue
        limit = MAX_PDF_STREAM * (5 if _FONT_OR_FILE.search(heading) else 1)
        content = body[stream.end() : position]
        for _ in range(4):  # a stream may be packed several times over
            try:
                content = zlib.decompressobj().decompress(content, limit + 1)
            except zlib.error:
                break
            total += len(content)
            if len(content) > limit or total > MAX_PDF_STREAMS:
                raise UnreadableError(Reason(Code.LARGE_PDF))


def _properties(document: Any) -> Properties:
    def value(key: str) -> str:
        try:
            return str(document.get_metadata_value(key))
        except UnicodeDecodeError:
            return ""

    created = _DATE.match(value("CreationDate"))
    return Properties(value("Title"), value("Author"), find_date(created[1]) if created else None)


def _read(document: Any) -> tuple[str, list[Link], str | None]:
    texts: list[str] = []
    links: list[Link] = []
    length, cut = 0, None
    deadline = time.thread_time() + MAX_PDF_SECONDS
    for number in range(len(document)):
        if number >= MAX_PDF_PAGES:
            cut = f"more than {MAX_PDF_PAGES:,} pages"
        elif time.thread_time() > deadline:
            cut = f"more than {MAX_PDF_SECONDS} s to read"
        if cut or length > MAX_TEXT:
            break
        with closing(document[number]) as page, closing(page.get_textpage()) as characters:
            texts.append(_unwrapped(characters.get_text_range()))
            for link in _hyperlinks(document, page, characters):
                links.append(link)
                if len(links) > MAX_LINKS or time.thread_time() > deadline:
                    break
        length += len(texts[-1])
    return "\n".join(texts), links, cut


def _unwrapped(text: str) -> str:
    """Join the lines that end only because they are full, since a Chinese word may span two."""
    lines = [line.strip() for line in _HYPHENATION.sub("", text).splitlines()]
    widths = [(len(line) + len(line.encode(errors="replace"))) // 2 for line in lines]
    full = max(0.85 * sorted(widths)[len(widths) * 3 // 4], 36) if lines else 0
    pieces = []
    for line, width in zip(lines, widths, strict=True):
        if width < full or line.endswith(_SENTENCE_END):
            pieces.append(f"{line}\n")
        else:
            pieces.append(line if line[-1] >= "\u3000" else f"{line} ")
    return "".join(pieces)


def _hyperlinks(document: Any, page: Any, characters: Any) -> Iterator[Link]:
    from pypdfium2 import raw

    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    address = ctypes.create_string_buffer(MAX_URL_LENGTH)
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        size = action and raw.FPDFAction_GetURIPath(document, action, address, len(address))
        if size and 1 < size <= len(address):
            raw.FPDFLink_GetAnnotRect(link, area)
            anchor = characters.get_text_bounded(area.left, area.bottom, area.right, area.top)
            line = characters.get_text_bounded(bottom=area.bottom, top=area.top)
            yield Link(address.value.decode(errors="replace"), anchor, line, True)
