"""Reads the layers out of a capabilities document: WMS 1.1 and 1.3, WFS 1.0, 1.1 and 2.0.

OWSLib is given one layer's element at a time, never a URL or the bytes. So it fetches and expands
nothing, and a fault in one layer or in the service's own description loses no other layer.
"""

import logging
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from typing import Any

from lxml import etree

from focuscrawl.core.messages import Code
from focuscrawl.core.page import UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError, how_to_install
from focuscrawl.extract.decoding import decode
from focuscrawl.extract.geo.boxes import BoundingBox, stated_box
from focuscrawl.extract.geo.endpoints import endpoint_of, is_capabilities_url
from focuscrawl.extract.geo.layers import Layer

MOST_LAYERS = 20_000
MOST_CRS = 20  # GeoServer offers several thousand for every layer
_LONGEST_GROUP = 200  # characters; each layer repeats the titles of its groups

_SERVICES = {"WMS_Capabilities": "WMS", "WMT_MS_Capabilities": "WMS", "WFS_Capabilities": "WFS"}
_ROOT = re.compile(rb"<(?:\w+:)?(?:WMS|WMT_MS|WFS)_Capabilities\s[^<]*version=")
_WORDS = ("Name", "Title", "Abstract", "KeywordList", "Keywords")
_SYSTEMS = ("CRS", "SRS", "DefaultCRS", "DefaultSRS", "OtherCRS", "OtherSRS")
_BOXES = ("EX_GeographicBoundingBox", "LatLonBoundingBox", "WGS84BoundingBox", "LatLongBoundingBox")
_COMMON_CRS = ("EPSG:4326", "CRS:84", "EPSG:3857", "EPSG:4490")
_EPSG = re.compile(r"epsg\b.*[:#/](\d+)\Z", re.IGNORECASE)
_KEYWORD = re.compile(r"[^\s,，;；][^,，;；\n]*")
_FAULTS = (AttributeError, IndexError, KeyError, TypeError, ValueError)

Describe = Callable[[etree._Element], Any]


def require_owslib() -> None:
    if find_spec("owslib") is None:
        raise CrawlError(f"map services need OWSLib: {how_to_install('geo')}")


def is_capabilities(body: bytes, url: str) -> bool:
    """Whether a download is a service's answer. A redirect may have changed its URL."""
    return is_capabilities_url(url) or bool(_ROOT.search(body, 0, 16_384))


def read_layers(body: bytes, url: str) -> list[Layer]:
    """Return the named layers in what `url` answered, or raise UnreadableError."""
    root = _parse(body)
    kind = etree.QName(root).localname
    if kind.endswith("ExceptionReport"):
        raise UnreadableError(Reason(Code.SERVICE_REFUSED, _tidy(" ".join(root.itertext()))[:200]))
    if kind not in _SERVICES:
        raise UnreadableError(Reason(Code.NOT_CAPABILITIES))
    service = (_SERVICES[kind], root.get("version", "")[:20], endpoint_of(url))
    blank = Layer(*service, "", "", None, (), (), (), None)
    tops = root.xpath("*/*[local-name() = 'Layer' or local-name() = 'FeatureType']")
    describe = _describer(root)
    found = (layer for top in tops for layer in _walk(top, blank, (), describe, len(tops) == 1))
    return list({layer.name: layer for layer in islice(found, MOST_LAYERS)}.values())


def _parse(body: bytes) -> etree._Element:
    try:
        root = etree.fromstring(body.lstrip(), _parser(None))
    except etree.XMLSyntaxError:
        try:  # its encoding may not be the one that it declares
            root = etree.fromstring(decode(body)[0].lstrip().encode(), _parser("utf-8"))
        except etree.XMLSyntaxError:
            raise UnreadableError(Reason(Code.BROKEN_XML)) from None
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise UnreadableError(Reason(Code.XML_ENTITIES))
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def _parser(encoding: str | None) -> etree.XMLParser:
    offline = {"resolve_entities": False, "load_dtd": False, "no_network": True}
    return etree.XMLParser(encoding=encoding, remove_comments=True, remove_pis=True, **offline)


def _describer(root: etree._Element) -> Describe:
    require_owslib()
    # It warns of a missing pyproj, which only its own reprojection needs.
    logging.getLogger("owslib.feature.wfs100").setLevel(logging.ERROR)
    # OWSLib is an extra, so it may be absent when this module loads.
    from owslib.feature import wfs100, wfs110, wfs200
    from owslib.map import wms111, wms130

    name = etree.QName(root)
    if _SERVICES[name.localname] == "WMS":
        return (wms130 if name.namespace else wms111).ContentMetadata  # type: ignore[no-any-return]
    if root.get("version", "").startswith("1.1"):
        return wfs110.ContentMetadata  # type: ignore[no-any-return]
    module = wfs100 if root.get("version", "").startswith("1.0") else wfs200
    return lambda element: module.ContentMetadata(element, element)


def _walk(
    element: etree._Element,
    parent: Layer,
    groups: tuple[str, ...],
    describe: Describe,
    is_root: bool = False,
) -> Iterator[Layer]:
    about = _described(element, describe, _WORDS + _BOXES) or _described(element, describe, _WORDS)
    name = _tidy(about and about.id)
    # WFS 1.0 has all keywords in one text.
    words = [
        word for text in (about.keywords if about else ()) for word in _KEYWORD.findall(text or "")
    ]
    layer = replace(
        parent,
        name=name,
        title=_tidy(about and about.title) or name,
        abstract=(about and about.abstract and about.abstract.strip()) or None,
        keywords=tuple(dict.fromkeys(map(_tidy, words))),
        groups=groups,
        crs=_systems(element, parent.crs),
        bbox=_box(about) or parent.bbox,
    )
    if name:  # a layer with no name is only a heading
        yield layer
    if layer.title and not is_root:  # the root's title is that of the whole service
        groups = (*groups, layer.title[:_LONGEST_GROUP])
    for child in element.iterchildren("{*}Layer"):
        yield from _walk(child, layer, groups, describe)


def _described(element: etree._Element, describe: Describe, parts: tuple[str, ...]) -> Any:
    """Return what OWSLib makes of these parts of a layer, or None if they break it."""
    excerpt = etree.Element(element.tag)
    excerpt.extend(map(deepcopy, element.iterchildren(*(f"{{*}}{part}" for part in parts))))
    # OWSLib fails on a feature type with no title, and on a WFS 1.0 box with no system.
    namespace = element.tag.removesuffix(etree.QName(element).localname)
    etree.SubElement(excerpt, f"{namespace}Title")
    etree.SubElement(excerpt, f"{namespace}SRS").text = "EPSG:4326"
    try:
        return describe(excerpt)
    except _FAULTS:
        return None


def _box(about: Any) -> BoundingBox | None:
    edges = about and (about.boundingBoxWGS84 or getattr(about, "boundingBox", None))
    return stated_box(edges and edges[:4])


def _systems(element: etree._Element, inherited: tuple[str, ...]) -> tuple[str, ...]:
    """Return a layer's coordinate systems, its own before the inherited, so the default leads."""
    children = element.iterchildren(*(f"{{*}}{part}" for part in _SYSTEMS))
    own = [_short(name) for child in children for name in (child.text or "").split()]
    if len(own) > MOST_CRS:
        own = [own[0], *(name for name in _COMMON_CRS if name in own), *own]
    return tuple(dict.fromkeys((*own, *inherited)))[:MOST_CRS]


def _short(system: str) -> str:
    code = _EPSG.search(system[:100])
    return f"EPSG:{code[1]}" if code else system[:100]


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())
