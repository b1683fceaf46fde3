"""Search results: read from an engine's answer, merged, and written as a seed list."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from lxml import etree

from focuscrawl.config.addresses import split_addresses
from focuscrawl.errors import CrawlError
from focuscrawl.pages.limits import MAX_URL_LENGTH
from focuscrawl.pages.urls import normalize, url_key

# The usual constant of reciprocal rank fusion. It lets agreement outweigh one first place.
_DAMPING = 60
_NOT_IN_COMMENT = re.compile(r"[^\w.()&'?!+-]+")
_MARK = re.compile(r"[,;|'`()\[\]]")


class Result(NamedTuple):
    url: str  # normalised
    title: str


def read_results(body: bytes, url: str) -> list[Result]:
    """Read SearXNG's JSON, RSS or Atom, best result first."""
    root = xml_root(body)
    found = _json_results(body) if root is None else _feed_results(root)
    results = ((normalize(link, url), title) for link, title in found if link.strip())
    return [Result(link, title) for link, title in results if link and len(link) <= MAX_URL_LENGTH]


def xml_root(body: bytes) -> etree._Element | None:
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        return etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError:
        return None


def _json_results(body: bytes) -> list[tuple[str, str]]:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        results = (result for result in json.loads(body)["results"] if isinstance(result, dict))
        return [(str(each.get("url") or ""), str(each.get("title") or "")) for each in results]
    raise CrawlError("its answer is not SearXNG's JSON, RSS or Atom")


def _feed_results(root: etree._Element) -> Iterator[tuple[str, str]]:
    if etree.QName(root).localname not in ("rss", "feed", "RDF"):
        raise CrawlError("its answer is not SearXNG's JSON, RSS or Atom")
    for item in root.iter("{*}item", "{*}entry"):
        links = (
            link.get("href") or link.text
            for link in item.iterchildren("{*}link")
            if link.get("rel", "alternate") == "alternate"
        )
        yield next(filter(None, links), ""), item.findtext("{*}title") or ""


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
