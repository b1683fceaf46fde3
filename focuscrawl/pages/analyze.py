"""From the bytes of a download to a `Page`, by the reader that they call for.

Servers label files carelessly, so what the bytes plainly are counts for more than their type.
"""

import re
import zlib
from dataclasses import replace

from focuscrawl.pages.decoding import decode
from focuscrawl.pages.docx import read_docx
from focuscrawl.pages.limits import MAX_UNPACKED
from focuscrawl.pages.listings import is_url_list, read_listing, read_url_list
from focuscrawl.pages.mediatypes import HTML_TYPES, TEXT_TYPES, is_readable, media_type
from focuscrawl.pages.model import Page, UnreadableError
from focuscrawl.pages.pdf import read_pdf
from focuscrawl.pages.plaintext import read_text
from focuscrawl.pages.webpage import read_html
from focuscrawl.pages.xmlscan import root_of

_GZIP = b"\x1f\x8b\x08"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_HEAD = 1024
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TAG = re.compile("<[a-zA-Z!/]")
_LISTINGS = ("urlset", "sitemapindex", "rss", "rdf", "feed")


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
    if head.startswith(b"PK\x03\x04"):
        return read_docx(body, url)
    if head.startswith(_OLD_OFFICE):
        raise UnreadableError("an old or encrypted Office file")
    return _read_characters(body, url, content_type)


def _read_characters(body: bytes, url: str, content_type: str) -> Page:
    source, encoding = decode(body, content_type)
    head = source[:_HEAD]
    root = root_of(source)
    if not root and len(_CONTROL.findall(head)) > 2 + len(head) / 50 and "</" not in head:
        raise UnreadableError("binary data, not a page")
    if root.rpartition(":")[2] in _LISTINGS:
        return read_listing(source, url, encoding)
    if not root and is_url_list(source):
        return read_url_list(source, url, encoding)
    declared = media_type(content_type)
    if declared in HTML_TYPES or root == "html":
        return read_html(source, url, encoding)
    if declared in TEXT_TYPES:
        return read_text(source, url, encoding)
    if not is_readable(content_type):
        raise UnreadableError(f"type {declared}, not a page")
    if root and "xml" in declared:
        raise UnreadableError("XML that is no sitemap or feed")
    if url.lower().endswith((".txt", ".md")):
        return read_text(source, url, encoding)
    if root or (not declared and _TAG.search(source)):
        return read_html(source, url, encoding)
    if declared:  # text that comes as `application/octet-stream` is mostly code or data
        raise UnreadableError(f"type {declared}, not a page")
    return read_text(source, url, encoding)


def _read_packed(body: bytes, url: str, content_type: str) -> Page:
    """Read a gzip file: a sitemap, or a page that was packed with no Content-Encoding."""
    start = decode(_unpacked(body, 16 * _HEAD))[0]
    root = root_of(start).rpartition(":")[2]
    is_page = root and media_type(content_type) in HTML_TYPES
    if not (is_page or root in _LISTINGS or is_url_list(start)):
        raise UnreadableError("a gzip file that is no sitemap")
    content = _unpacked(body, MAX_UNPACKED + 1)
    if len(content) <= MAX_UNPACKED:
        return _read_characters(content, url, content_type if is_page else "")
    reason = f"more than {MAX_UNPACKED:,} bytes when unpacked"
    if is_page and root not in _LISTINGS:
        raise UnreadableError(reason)
    whole = content[: max(content.rfind(b"\n"), content.rfind(b">")) + 1]
    return replace(_read_characters(whole, url, ""), cut=reason)


def _unpacked(body: bytes, limit: int) -> bytes:
    """Return what can be had of a gzip file, which may be damaged or have several members."""
    content = bytearray()
    stream = zlib.decompressobj(wbits=31)
    for offset in range(0, len(body), 4096):
        pending = body[offset : offset + 4096]
        while pending:
            try:
                content += stream.decompress(pending, limit - len(content))
            except zlib.error:
                return bytes(content)
            if len(content) >= limit:
                return bytes(content)
            pending = stream.unused_data
            if stream.eof:
                stream = zlib.decompressobj(wbits=31)
    return bytes(content)
