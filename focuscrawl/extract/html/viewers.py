"""Finds the PDF that a page shows through a viewer: in its address, an attribute or a script."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urljoin

from focuscrawl.core.limits import MAX_SCRIPT_LENGTH
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import unescape
from focuscrawl.extract.html.redirects import is_program, without_comments

_VIEWER = re.compile(
    r"/viewer\.html?$|(?:pdfjs|pdf\.js|view|reader)[^/]*(?:/[^/]*){0,2}$", re.IGNORECASE
)
_PARAMETER = re.compile(r"[?&](?:file|url|src|pdf)(?:_?url)?=([^&#]+)", re.IGNORECASE)
_FILE = r"""[^"'<>{}\n]{1,500}?\.pdf(?:\?[^"'<>{}\s]*+)?"""
_IN_ATTRIBUTE = re.compile(rf' (?!title|alt|aria|href|on)[\w-]++="({_FILE})"')
# Only a whole literal that is passed or assigned: `folder + "a.pdf"` is a part of an address.
_IN_SCRIPT = re.compile(rf"""([(,=:])\s*+(["'])({_FILE})\2(?!\s*+[+.])""")
_SHOWS = re.compile(r"(?:embed|getDocument|show\w*)\($")
_MOST = 20  # a longer list is a script's data, and not what the page shows


def viewed_file(url: str) -> str | None:
    """Return the file that a viewer is told to show, as in `viewer.html?file=a.pdf`.

    If the viewer's address is relative, so is the file's.
    """
    named = _PARAMETER.search(url) if "?" in url else None
    path = url.partition("?")[0][-200:]
    if named and _VIEWER.search(path):
        href = unquote(named[1])
        # A bare name is often a key, which only the viewer's server can look up.
        is_file = "/" in href and href.partition("?")[0].lower().endswith(".pdf")
        if is_file or path.endswith("/viewer.html"):
            with suppress(ValueError):
                return _joined(url, href)
    return None


def _joined(url: str, href: str) -> str:
    if href.startswith(("/", "http://", "https://")):
        return urljoin(url, href)
    folder = url.partition("?")[0].rpartition("/")[0] or "."
    return f"{folder}/{href}"  # `urljoin` would drop a leading `..`


def named_files(layout: Layout) -> Iterator[str]:
    """Yield the addresses of PDFs in attributes such as `pdfsrc`, and in inline scripts."""
    for at in layout.marked:
        if ".pdf" in (tag := layout.tags[at]):
            hrefs = [unescape(href) for href in _IN_ATTRIBUTE.findall(tag) if "/" in href]
            yield from (viewed_file(href) or href for href in hrefs)
    for tag, code in layout.markup.scripts:
        # A long script that shows a file ends with the call, after a list of its pages' pictures.
        if code.find(".pdf", -MAX_SCRIPT_LENGTH) >= 0 and is_program(tag):
            bare = without_comments(code)
            hrefs = [
                it[3].replace("\\/", "/")
                for it in _IN_SCRIPT.finditer(bare)
                # A name with no folder is mostly one to save a file under.
                if "/" in it[3] or _SHOWS.search(bare, max(it.start() - 30, 0), it.start() + 1)
            ]
            yield from (viewed_file(href) or href for href in hrefs if len(hrefs) <= _MOST)
