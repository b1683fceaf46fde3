"""Reads web addresses as people write them: where one ends, and which URL it means."""

import logging
import re
import unicodedata

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, is_normal_at_sight
from focuscrawl.core.urls.patterns import is_surely_host
from focuscrawl.core.urls.routes import routed
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

SCHEME = re.compile(r"https?[:：]//", re.IGNORECASE)
ANY_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*[:：]//", re.IGNORECASE)
_BARE = re.compile(
    r"(?P<host>localhost|\[[0-9a-f:]+\]|\d+(\.\d+){3}|(?P<name>([\w-]+\.)+[^\W\d_][\w-]+))"
    r"(?P<port>:\d+)?([/?#].*)?",
    re.IGNORECASE,
)
_HOST = re.compile(r"[\w.:-]+")  # the standard also lets commas and brackets through
_GAP = re.compile(r"([,，、;；|\s]+)")
_HAS_PATH = re.compile(r"(?:[^/]*//)?+[^/]+/")
_WRAPPING = "\"'`<>“”‘’《》（。\u200b\u200e\ufeff"


def checked_seed(text: str, place: str) -> str | None:
    url = seed_url(text)
    if url is None:
        hint = "; if it is a host, put http:// before it" if _BARE.fullmatch(text) else ""
        problem = f"not an http or https URL{hint}"
        logger.warning("%s: skipped the seed %r: %s", place, text[:200], problem)
    return url


def seed_url(text: str) -> str | None:
    """Return the URL that a person means by `text`, as an address bar would."""
    if is_normal_at_sight(text):  # as most of a long list are
        return text
    text = text.strip().strip(_WRAPPING)
    if not text.lower().startswith(("http://", "https://")):
        text = unicodedata.normalize("NFKC", text)  # a colon or digits typed in full width
    if not SCHEME.match(text):
        bare = _BARE.fullmatch(text)
        if bare is None or (bare["name"] and not bare["port"] and not is_surely_host(bare["name"])):
            return None
        text = f"http://{text}"
    url = routed(text)
    return url if url and _HOST.fullmatch(host_of(url)) else None


def split_addresses(text: str, *, spaces_end: bool = False) -> list[str]:
    """Cut `text` into addresses and other words, but not at a comma that is part of a URL."""
    first, *rest = _GAP.split(text)
    parts = [first]
    for gap, word in zip(rest[::2], rest[1::2], strict=True):
        if word and not (spaces_end and gap.isspace()) and _continues(parts[-1], gap, word):
            parts[-1] += gap + word
        else:
            parts.append(word)
    return [part for part in parts if part]


def _continues(address: str, gap: str, word: str) -> bool:
    if not _HAS_PATH.match(address) or ANY_SCHEME.match(word.lstrip(_WRAPPING)):
        return False
    if gap != " " and any(map(str.isspace, gap)):
        return False
    if "?" in address:
        return True
    if gap != ";" and address.endswith(("/", ".html", ".htm")):  # but /;jsessionid=1 is one URL
        return False
    return seed_url(word) is None


def checked_url(text: str) -> str:
    url = seed_url(text)
    if url is None:
        raise CrawlError(Reason(Code.BAD_ADDRESS, repr(text[:200])))
    return url
