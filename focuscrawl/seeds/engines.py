"""Builds query URLs from OpenSearch templates, by which SearXNG is described too."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from lxml import etree

from focuscrawl.errors import CrawlError

SEARCH_TERMS = "{searchTerms}"
PAGE_SIZE = 20

_FEEDS = ("application/atom+xml", "application/rss+xml")
_PARAMETER = re.compile(r"\{([^{}?]+)(\??)\}")


@dataclass(frozen=True, slots=True)
class Engine:
    """A search engine, as an OpenSearch URL template and the facts that fill it in."""

    template: str
    first_index: int = 1
    first_page: int = 1
    encoding: str = "UTF-8"
    is_searxng: bool = False

    def url(self, query: str, page: int, seen: int) -> str:
        """Return the URL of a page of results, from 0, that follows `seen` earlier results."""
        values = {
            "searchTerms": quote(query.encode(self.encoding, "ignore"), safe=""),
            "count": PAGE_SIZE,
            "startIndex": self.first_index + seen,
            "startPage": self.first_page + page,
            "language": "*",
            "inputEncoding": self.encoding,
            "outputEncoding": "UTF-8",
        }

        def filled(parameter: re.Match[str]) -> str:
            name, optional = parameter.groups()
            if name not in values and not optional:
                raise CrawlError(f"its template needs a value for {parameter[0][:50]!r}")
            return "" if optional and name == "language" else str(values.get(name, ""))

        return _PARAMETER.sub(filled, self.template)


def searxng(url: str) -> Engine:
    """Other parameters of `url`, such as `categories`, go with every query."""
    parts = urlsplit(url)
    path = parts.path.removesuffix("/opensearch.xml").rstrip("/").removesuffix("/search")
    own = [pair for pair in parse_qsl(parts.query) if pair[0] not in ("q", "format", "pageno")]
    query = f"q={SEARCH_TERMS}&pageno={{startPage}}&{urlencode([('format', 'json'), *own])}"
    return Engine(f"{parts.scheme}://{parts.netloc}{path}/search?{query}", is_searxng=True)


def described(body: bytes, url: str) -> Engine | None:
    """Return the engine of an OpenSearch description, or None if `body` is something else."""
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError:
        return None
    if etree.QName(root).localname != "OpenSearchDescription":
        return None
    about = root.iterchildren("{*}ShortName", "{*}LongName", "{*}Description")
    if any("searx" in (element.text or "").lower() for element in about):
        return searxng(url)
    for offer in root.iterchildren("{*}Url"):
        if _gives_feed(offer):
            # Browsers' descriptions may list the query's parameters apart.
            more = "&".join(f"{p.get('name')}={p.get('value')}" for p in offer.iter("{*}Param"))
            template = offer.get("template")
            if more:
                template += ("&" if "?" in template else "?") + more
            offsets = (_offset(offer.get(name, "")) for name in ("indexOffset", "pageOffset"))
            return Engine(_joined(url, template), next(offsets), next(offsets), _encoding(root))
    raise CrawlError("its OpenSearch description offers no results as RSS or Atom")


def description_link(body: bytes, url: str) -> str | None:
    """Return the OpenSearch description that a home page names, unless it is SearXNG's."""
    root = etree.fromstring(body, etree.HTMLParser()) if body.strip() else None
    if root is None or root.xpath("//meta[@name='generator'][starts-with(@content, 'searx')]"):
        return None
    links = root.xpath("//link[@type='application/opensearchdescription+xml']/@href")
    return _joined(url, links[0]) if links else None


def _gives_feed(offer: etree._Element) -> bool:
    return (
        offer.get("type", "").partition(";")[0].strip() in _FEEDS
        and "results" in (offer.get("rel") or "results").split()
        and offer.get("method", "get").lower() == "get"
        and bool(offer.get("template"))
    )


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        raise CrawlError(f"it names the invalid URL {link[:200]!r}") from None


def _offset(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 1


def _encoding(root: etree._Element) -> str:
    names = [(element.text or "").strip() for element in root.iterchildren("{*}InputEncoding")]
    if not names or "UTF-8" in map(str.upper, names):
        return "UTF-8"
    try:
        "".encode(names[0], "ignore")
    except (LookupError, ValueError):
        raise CrawlError(f"it wants queries in the unknown encoding {names[0][:50]!r}") from None
    return str(names[0])
