"""Reads the example pages that a user names: a URL, a file or a folder of files."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from focuscrawl.config.addresses import seed_url
from focuscrawl.config.textfile import expanded, read_bytes, read_text
from focuscrawl.core.page import UnreadableError
from focuscrawl.errors import CrawlError

LONGEST = 30_000  # characters that are saved with the topic
MOST_IN_FOLDER = 400
_MARKUP = re.compile(rb"<(?:!doctype|html|head|body|p|div|title|h1|article)\b", re.IGNORECASE)


class Found(NamedTuple):
    """The examples that one name stands for."""

    urls: tuple[str, ...]  # they have yet to be fetched
    texts: tuple[str, ...]


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def read_examples(name: str, folder: Path) -> Found:
    """Read a URL, a file or a folder. Paths are relative to `folder`."""
    path = folder / expanded(name)
    if is_url(name) or not os.path.exists(path):  # noqa: PTH110 - a URL may be too long for Path
        if url := seed_url(name):
            return Found((url,), ())
        problem = "not a valid URL" if is_url(name) else "no such file, and no URL"
        raise CrawlError(f"{name!r}: {problem}")
    if not path.is_dir():
        return Found((), (_text_of(path),))
    files = sorted(file for file in path.glob("[!.]*") if file.is_file())
    if not 0 < len(files) <= MOST_IN_FOLDER:
        raise CrawlError(f"{path}: holds {len(files):,} files; expected 1 to {MOST_IN_FOLDER}")
    return Found((), tuple(map(_text_of, files)))


def _text_of(path: Path) -> str:
    """Return the title and main text of a saved page or document, or the text of a text file."""
    data = read_bytes(path)
    is_document = data.startswith((b"%PDF", b"PK\x03\x04"))
    is_html = path.suffix.lower() in (".html", ".htm", ".xhtml") or _MARKUP.search(data[:4096])
    if is_document or is_html:
        from focuscrawl.extract.analyze import analyze  # the parsers are slow to load

        try:
            page = analyze(data, expanded(path).resolve().as_uri(), "text/html")
        except UnreadableError as error:
            raise CrawlError(f"{path}: cannot read it: {error}") from None
        text = f"{page.title}\n{page.text}"
    else:
        text = read_text(path)
    if not text.strip():
        raise CrawlError(f"{path}: has no text")
    return text[:LONGEST]
