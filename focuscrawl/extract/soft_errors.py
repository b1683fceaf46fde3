"""Detects soft errors on a recrawl: an error notice served with 200 in place of a known page."""

import re
from enum import Enum, auto

from focuscrawl.extract.html.interstitial_phrases import PATTERNS, TITLE_PARTS
from focuscrawl.extract.minhash import ShingledText

NOTICE = 3_000  # characters; a longer text is taken for content
_SHORT, _SHRUNK = 300, 0.25
# A challenge page carries the time, the visitor's address or the request's number.
_VARYING = re.compile(r"(?=[a-z:.-]{0,40}\d)[\da-z:.-]{6,}", re.IGNORECASE)


class Suspicion(Enum):
    """How likely a new version of a page is to be a soft error."""

    NONE = auto()
    SOME = auto()  # accepted, unless other URLs give the same text
    MUCH = auto()  # accepted only if the next visit also repeats it


def suspicion_of(new: ShingledText, old: ShingledText) -> Suspicion:
    size, was = len(new.text), len(old.text)
    is_renamed = new.title != old.title
    if size >= NOTICE or new.text == old.text or not (is_renamed or 2 * size < was):
        return Suspicion.NONE
    if new.share_in(old) >= 0.5:
        return Suspicion.NONE
    has_shrunk = size < min(_SHORT, _SHRUNK * was)
    return Suspicion.MUCH if has_shrunk and (is_renamed or not size) else Suspicion.SOME


def interstitial_in_title(new: ShingledText, old: ShingledText) -> str | None:
    """Recognise a long interstitial by its title, where the URL had another page before."""
    if new.title == old.title:
        return None
    found = _headed_as(new.title) - _headed_as(old.title) - {"missing"}
    return min(found) if found and new.share_in(old) < 0.5 else None


def _headed_as(title: str) -> set[str]:
    parts = TITLE_PARTS.split(title.lower().replace("’", "'"))
    return {name for name, (heading, _) in PATTERNS.items() if any(map(heading.fullmatch, parts))}


def gist_of(notice: ShingledText) -> list[str]:
    """Return what stays the same each time that a notice is sent."""
    return [_VARYING.sub("", notice.title), _VARYING.sub("", notice.text)]
