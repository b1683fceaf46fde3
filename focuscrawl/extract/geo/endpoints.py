"""Derives a map service's GetCapabilities URL from any link to that WMS or WFS."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote, unquote_to_bytes

from focuscrawl.core.limits import MAX_URL_LENGTH
from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import normalize

SERVICES = ("WMS", "WFS")
MOST_ON_A_PAGE = 200

_QUERY = "service={}&request=GetCapabilities"
_CAPABILITIES = re.compile(r"[?&]service=W[MF]S&request=GetCapabilities\Z")
_HINT = re.compile(r"w[mf]s|ows|mapserv|geoserver|request=", re.IGNORECASE)
_URL_IN_TEXT = re.compile(r"https?://[!#-&(-;=?-~]+")
_SERVICE_OF_REQUEST = {
    **dict.fromkeys(("getmap", "getfeatureinfo", "getlegendgraphic", "describelayer"), "WMS"),
    **dict.fromkeys(("getfeature", "describefeaturetype", "getpropertyvalue"), "WFS"),
}
_SERVICE_IN_PATH = re.compile(r"/(w[mf]s)(?:server|\.(?:cgi|php|ashx|aspx))?/?\Z", re.IGNORECASE)
_MAPSERVER = re.compile(r"/(?:qgis_)?mapserv(?:\.(?:exe|f?cgi))?\Z", re.IGNORECASE)
# `ows`, `wms` and `wfs` are one dispatcher, for the whole server, a workspace or a layer.
_GEOSERVER = re.compile(
    r"(?P<root>.*?/geoserver)"
    r"(?:/web(?:/.*)?|(?P<scope>(?:/[^/]+){0,2}?)/(?P<dispatcher>ows|wms|wfs)(?:/reflect|/kml)?/?|/?)"
)
# Parameters that say which of a server's services is meant, or that let a client in.
_SELECTORS = frozenset(
    {"map", "servicename", "project", "repository", "layer_id"}
    | {"key", "apikey", "api_key", "authkey", "token", "access_token", "tk"}
)
# Parameters that belong to one request.
_PER_REQUEST = re.compile(
    r"service|request|version|wmtver|accept\w+|sections|updatesequence|(output|info_)?format|"
    r"(query_)?layers?|styles?|[sc]rs|srsname|bbox|width|height|transparent|tiled|exceptions|"
    r"typenames?|maxfeatures|count|mode|language|_\w*|jsessionid|utm_\w+"
)


def endpoints_in(page: Page) -> list[str]:
    """Return the capabilities URLs that a page's links, images and text lead to."""
    written = (normalize(url.rstrip(".,;:)]")) for url in _URL_IN_TEXT.findall(page.text))
    urls = (*(link.url for link in page.links), *(item.url for item in page.media), *written)
    found = dict.fromkeys(target for url in urls if url for target in capabilities_urls(url))
    return list(found)[:MOST_ON_A_PAGE]


def capabilities_urls(url: str) -> tuple[str, ...]:
    """Return a GetCapabilities URL for each service that a normalised URL may belong to."""
    if not _HINT.search(url):
        return ()
    address, _, query = url.partition("?")
    address = address.partition(";jsessionid=")[0]
    parameters = dict(_parameters(query))
    # Clients add all sorts of parameters to a request for a map or for features.
    request = _value(parameters, "request")
    asks_for_data = request not in ("", "getcapabilities") or "mode" in parameters
    kept = "".join(
        f"{pair}&"
        for name, pair in sorted(parameters.items())
        if name in _SELECTORS or not (asks_for_data or _PER_REQUEST.fullmatch(name))
    )
    urls = (
        f"{_dispatcher(address, service)}?{kept}{_QUERY.format(service)}"
        for service in _services(address, parameters)
    )
    return tuple(url for url in urls if len(url) <= MAX_URL_LENGTH)


def with_services(urls: Iterable[str]) -> Iterator[str]:
    """Yield the capabilities that each URL leads to, and the URL itself if it may be a page."""
    for url in urls:
        yield from capabilities_urls(url)
        if not is_service_request(url):
            yield url


def is_capabilities_url(url: str) -> bool:
    """Whether `url` is one that `capabilities_urls` gives."""
    return bool(_CAPABILITIES.search(url))


def is_service_request(url: str) -> bool:
    """Whether `url` asks a service for a map, data or capabilities, and so is no web page."""
    return bool(capabilities_urls(url)) and "request" in dict(_parameters(url.partition("?")[2]))


def endpoint_of(url: str) -> str:
    """Return the address that a GIS program wants, for a capabilities URL."""
    canonical = capabilities_urls(url)
    return _CAPABILITIES.sub("", canonical[0] if canonical else url)


def _parameters(query: str) -> Iterator[tuple[str, str]]:
    """Yield each name in lower case, with its `name=value` in one spelling."""
    for pair in re.split("&(?:amp;)?", query):
        name, _, value = pair.partition("=")
        if name and value:
            lowered = unquote(name).lower()
            spelt = quote(unquote_to_bytes(value.replace("+", " ")), safe="/:,")
            yield lowered, f"{'map' if lowered == 'map' else name}={spelt}"


def _value(parameters: dict[str, str], name: str) -> str:
    return parameters.get(name, "").partition("=")[2].lower()


def _services(address: str, parameters: dict[str, str]) -> tuple[str, ...]:
    named, request = _value(parameters, "service").upper(), _value(parameters, "request")
    if named:
        return (named,) if named in SERVICES else ()
    if request in _SERVICE_OF_REQUEST:
        return (_SERVICE_OF_REQUEST[request],)
    path = address[address.index("/", 8) :]
    geoserver = _GEOSERVER.fullmatch(path)
    if geoserver and geoserver["dispatcher"] in ("wms", "wfs"):
        return (geoserver["dispatcher"].upper(),)
    if in_path := _SERVICE_IN_PATH.search(path):
        return (in_path[1].upper(),)
    is_mapserver = _MAPSERVER.search(path) and "map" in parameters
    # A bare /geoserver is more often a page about the program, as on a code host.
    is_geoserver = geoserver and (geoserver["dispatcher"] or geoserver["root"] == "/geoserver")
    return SERVICES if is_mapserver or is_geoserver or request == "getcapabilities" else ()


def _dispatcher(address: str, service: str) -> str:
    start = address.index("/", 8)
    geoserver = _GEOSERVER.fullmatch(address[start:])
    if geoserver is None:
        return address
    scope = (geoserver["scope"] or "").removesuffix("/gwc/service")  # its tile cache
    return f"{address[:start]}{geoserver['root']}{scope}/{service.lower()}"
