"""URL shapes: what a site's URLs of one kind have in common, such as `/item/#/peek` or `?tab=log`.

A shape whose URLs keep giving nothing of their own is suppressed. A URL has several shapes, since
only the answers can tell which of its parts names the page and which names the view.
"""

import re

from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.parts import address_of
from focuscrawl.core.urls.tracking import without_tracking

_FOLDERS = 2  # that are told apart by name
_MOST_PARAMETERS = 8
_NUMBER = re.compile(r"\d+")
_IS_WORD = re.compile(r"[a-zA-Z]{1,16}(?:[_-][a-zA-Z]{1,16})?").fullmatch
_IS_NUMBERED = re.compile(r"[a-z_-]{,16}[\d_-]+").fullmatch
_NAMES_A_PAGE = re.compile(r".*id|title|name|slug|page|[pqt]").fullmatch


def shapes_of(url: str) -> list[str]:
    """Return the names of a URL's shapes. Like a budget's, each begins with its kind."""
    address = address_of(without_tracking(url) if "?" in url else url)
    segments, query = address.segments, dict(address.query[:_MOST_PARAMETERS])
    keys = sorted({_NUMBER.sub("#", key) for key in query})
    asks = "?" + "&".join(keys) if keys else ""
    *folders, last = segments or ("",)
    named = [_blurred(it, keep=at < _FOLDERS) for at, it in enumerate(folders)]
    # A script is named, but a page is not.
    is_script = bool(query) and (address.is_script or not folders)
    path = "/" + "/".join([*named, _blurred(last, keep=is_script)])
    path += address.ending if address.is_script else ""
    shapes = [path + asks] if path + asks not in ("/", "/*") else []
    if folders and _IS_WORD(last) and last != "index":
        shapes.append(f"/**/{last}{asks}")
    for key, value in query.items():
        if (_IS_WORD(value) or value in ("", "1")) and not _NAMES_A_PAGE(key):
            shapes.append("/**?" + "&".join(f"{it}={value}" if it == key else it for it in keys))
    return [f"shape {origin_of(url)}{shape}" for shape in dict.fromkeys(shapes)]


def _blurred(segment: str, keep: bool) -> str:
    if _IS_NUMBERED(segment):
        return _NUMBER.sub("#", segment)
    namespace, colon, _ = segment.partition(":")
    if colon and len(namespace) <= 16:
        return f"{namespace}:*"
    return segment if not segment or (keep and _IS_WORD(segment)) else "*"
