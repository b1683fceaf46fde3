"""Reads engines' results, merges their rankings, and writes them as a seed list."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from focuscrawl.config.addresses import split_addresses
from focuscrawl.core.limits import MAX_URL_LENGTH
from focuscrawl.core.urls.canonical import normalize, url_key
from focuscrawl.errors import CrawlError
from focuscrawl.extract.decoding import decode
from focuscrawl.extract.listings import read_listing
from focuscrawl.extract.xmlscan import root_of

# The usual constant of reciprocal rank fusion. It lets agreement outweigh one first place.
_DAMPING = 60
_NOT_IN_COMMENT = re.compile(r"[^\w.()&'?!+-]+")
_MARK = re.compile(r"[,;|'`()\[\]]")


class Result(NamedTuple):
    """One search result."""

    url: str  # normalised
    title: str


def read_results(body: bytes, url: str) -> list[Result]:
    """Read SearXNG's JSON, RSS or Atom, best result first."""
    source, encoding = decode(body)
    if root_of(source).rpartition(":")[2] in ("rss", "feed", "rdf"):
        return [Result(link.url, link.anchor) for link in read_listing(source, url, encoding).links]
    try:
        listed = [each for each in json.loads(body)["results"] if isinstance(each, dict)]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CrawlError("its answer is not SearXNG's JSON, RSS or Atom") from None
    found = ((str(each.get("url") or ""), str(each.get("title") or "")) for each in listed)
    results = ((normalize(link, url), title) for link, title in found if link.strip())
    return [Result(link, title) for link, title in results if link and len(link) <= MAX_URL_LENGTH]


def unresponsive_engines(body: bytes) -> list[str]:
    """Return the engines behind a SearXNG that gave no results, each with its cause."""
    try:
        return [
            f"{name} ({cause})"[:100]
            for name, cause, *_ in json.loads(body)["unresponsive_engines"]
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def fused(rankings: Iterable[Sequence[Result]]) -> list[Result]:
    """Merge rankings by reciprocal rank. It needs no scores, which engines do not share."""
    votes: defaultdict[bytes, float] = defaultdict(float)
    first_seen: dict[bytes, Result] = {}
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(url_key(each.url) for each in ranking), 1):
            votes[key] += 1 / (_DAMPING + rank)
        for result in ranking:
            first_seen.setdefault(url_key(result.url), result)
    return [first_seen[key] for key in sorted(votes, key=lambda key: -votes[key])]


def seed_line(result: Result, score: float) -> str:
    """Return a line in which `--seeds` finds this URL and no other, whatever the engine sent."""
    url = result.url
    if split_addresses(url) != [url] or _ends_oddly(url):
        start = url.index("/", 8)
        url = url[:start] + _MARK.sub(lambda mark: quote(mark[0]), url[start:])
    title = _NOT_IN_COMMENT.sub(" ", result.title)[:100]
    return f"{url}  # {score:.2f} {title}".strip()


def _ends_oddly(url: str) -> bool:
    """A seed list takes such marks for the quotes or brackets around a URL."""
    return url[-1] in ",;|'`" or url.count(")") > url.count("(") or url.count("]") > url.count("[")
