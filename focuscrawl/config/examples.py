"""Example pages that a user keeps as files."""

import re
from pathlib import Path

from focuscrawl.config.textfile import expanded, read_text
from focuscrawl.errors import CrawlError

LONGEST = 30_000  # characters that are saved with the topic
_MARKUP = re.compile(rb"<(?:!doctype|html|head|body|p|div|title|h1|article)\b", re.IGNORECASE)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def example_text(path: Path) -> str:
    """Return the title and main text of a saved page, or the text of a text file."""
    try:
        data = expanded(path).read_bytes()
    except OSError as error:
        raise CrawlError(f"{path}: cannot read it: {error.strerror}") from None
    if data.startswith((b"%PDF", b"PK\x03\x04")):
        raise CrawlError(f"{path}: an example has to be an HTML or text file")
    if path.suffix.lower() in (".html", ".htm", ".xhtml") or _MARKUP.search(data[:4096]):
        from focuscrawl.pages.analyze import analyze

        page = analyze(data, expanded(path).resolve().as_uri())
        text = f"{page.title}\n{page.text}"
    else:
        text = read_text(path)
    if not text.strip():
        raise CrawlError(f"{path}: has no text")
    return text[:LONGEST]
