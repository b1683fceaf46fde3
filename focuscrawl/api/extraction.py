"""`focuscrawl.extract`: reads one page that the caller has downloaded."""

import re
from typing import Any

from focuscrawl.config.addresses import checked_url
from focuscrawl.core.page import UnreadableError
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.mediatypes import media_type
from focuscrawl.extract.rows import markdown_field, row_of

_ONLY_A_URL = re.compile(r"\s*https?://\S+\s*")


def extract(
    html: str | bytes,
    url: str | None = None,
    *,
    content_type: str | None = None,
    markdown: bool = False,
) -> dict[str, Any]:
    """Return a page's title, main text, date, links and more, as `focuscrawl extract` does.

    Bytes may also be a PDF, an Office file, a feed or a sitemap, and `content_type` is their HTTP
    header. Relative links need `url`. `markdown` adds the field of that name. Nothing is
    downloaded. Raises `CrawlError`.
    """
    if isinstance(html, str):
        if _ONLY_A_URL.fullmatch(html):
            raise CrawlError("extract takes a page's HTML, not its URL; it downloads nothing")
        # It is decoded already, so a charset that it declares no longer holds.
        content_type = f"{media_type(content_type or '') or 'text/html'}; charset=utf-8"
        html = html.encode(errors="replace")
    elif not isinstance(html, bytes | bytearray):
        raise TypeError(f"extract takes str or bytes, not {type(html).__name__}")
    body, content_type = bytes(html), content_type or ""
    try:
        page = analyze(body, checked_url(str(url)) if url else "", content_type)
    except UnreadableError as error:
        raise CrawlError(str(error)) from None
    return row_of(page) | (markdown_field(page, body, content_type) if markdown else {})
