"""Turns the bytes of a download into a `Page`, with the reader for their format.

Servers label files carelessly, so what the bytes plainly are counts for more than their type.
"""

import re
import zlib
from contextlib import suppress
from dataclasses import replace
from gzip import GzipFile
from io import BytesIO

from focuscrawl.core.limits import MAX_UNPACKED
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page, UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.extract.decoding import decode
from focuscrawl.extract.documents.pdf import read_pdf
from focuscrawl.extract.documents.plaintext import read_text
from focuscrawl.extract.html.datastore import DATASTORE, read_datastore
from focuscrawl.extract.html.webpage import read_html
from focuscrawl.extract.listings import LISTING_ROOTS, is_url_list, read_listing, read_url_list
from focuscrawl.extract.mediatypes import (
    HTML_TYPES,
    OFFICE_FILES,
    TEXT_TYPES,
    is_readable,
    media_type,
)
from focuscrawl.extract.xmlscan import root_of

_GZIP = b"\x1f\x8b\x08"
_HEAD = 1024
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TAG = re.compile("<[a-zA-Z!/]")


def analyze(body: bytes, url: str, content_type: str = "") -> Page:
    """Analyse a page, a document, a sitemap or a feed, or raise `UnreadableError`.

    `content_type` is the raw header. If `url` is not http(s), as for a saved file, relative links
    are left out.
    """
    declared = media_type(content_type)
    if body.startswith(_GZIP):
        return _read_packed(body, url, content_type)
    head = body[:_HEAD]
    if head.lstrip().startswith(b"%PDF-") or (declared.endswith("pdf") and b"%PDF-" in head):
        return read_pdf(body, url)
    if head.startswith(OFFICE_FILES):
        from focuscrawl.extract.documents.office import read_office  # anydoc is slow to load

        return read_office(body, url)
    return _read_characters(body, url, content_type)


def source_of(body: bytes, content_type: str) -> str:
    """Return the characters that `analyze` has read as HTML or as text."""
    content = _unpacked(body, MAX_UNPACKED) if body.startswith(_GZIP) else body
    return decode(content, content_type)[0]


def _read_characters(body: bytes, url: str, content_type: str) -> Page:
    source, encoding = decode(body, content_type)
    head = source[:_HEAD]
    root = root_of(source)
    if not root and len(_CONTROL.findall(head)) > 2 + len(head) / 50 and "</" not in head:
        raise UnreadableError(Reason(Code.BINARY))
    if root.rpartition(":")[2] in LISTING_ROOTS:
        return read_listing(source, url, encoding)
    if root == DATASTORE:
        return read_datastore(source, url, encoding)
    if not root and is_url_list(source):
        return read_url_list(source, url, encoding)
    declared = media_type(content_type)
    if declared in HTML_TYPES or root == "html":
        return read_html(source, url, encoding)
    if declared in TEXT_TYPES:
        return read_text(source, url, encoding)
    if not is_readable(content_type):
        raise UnreadableError(Reason(Code.WRONG_TYPE, declared))
    if root and "xml" in declared:
        raise UnreadableError(Reason(Code.OTHER_XML))
    if url.lower().endswith((".txt", ".md")):
        return read_text(source, url, encoding)
    if root or (not declared and _TAG.search(source)):
        return read_html(source, url, encoding)
    if declared:  # text that comes as `application/octet-stream` is mostly code or data
        raise UnreadableError(Reason(Code.WRONG_TYPE, declared))
    return read_text(source, url, encoding)


def _read_packed(body: bytes, url: str, content_type: str) -> Page:
    """Read a gzip file: a sitemap, or a page that was packed with no Content-Encoding."""
    start = decode(_unpacked(body, 16 * _HEAD))[0]
    root = root_of(start).rpartition(":")[2]
    is_page = root and media_type(content_type) in HTML_TYPES
    if not (is_page or root in LISTING_ROOTS or is_url_list(start)):
        raise UnreadableError(Reason(Code.OTHER_GZIP))
    content = _unpacked(body, MAX_UNPACKED + 1)
    if len(content) <= MAX_UNPACKED:
        return _read_characters(content, url, content_type if is_page else "")
    reason = Reason(Code.LARGE_UNPACKED, MAX_UNPACKED)
    if is_page and root not in LISTING_ROOTS:
        raise UnreadableError(reason)
    whole = content[: max(content.rfind(b"\n"), content.rfind(b">")) + 1]
    return replace(_read_characters(whole, url, ""), cut=str(reason))


def _unpacked(body: bytes, limit: int) -> bytes:
    """Return what can be had of a gzip file, which may be damaged or have several members."""
    content = bytearray()
    with suppress(OSError, EOFError, zlib.error), GzipFile(fileobj=BytesIO(body)) as file:
        while len(content) < limit and (chunk := file.read1()):
            content += chunk
    return bytes(content[:limit])
