import pytest

from focuscrawl.core.page import Link, Media, Page
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.extract.geo.endpoints import (
    capabilities_urls,
    endpoint_of,
    endpoints_in,
    is_capabilities_url,
    is_service_request,
)

HOST = "http://maps.test"
WMS, WFS = "service=WMS&request=GetCapabilities", "service=WFS&request=GetCapabilities"
TILE = "BBOX=1,2,3,4&WIDTH=256&HEIGHT=256&LAYERS=a&CQL_FILTER=id%3D7&salt=0.31"
SPELLINGS = {
    (f"/geoserver/wms?{WMS}",): [
        "/geoserver/ows?service=wms&version=1.3.0&request=GetCapabilities",
        f"/geoserver/wms?REQUEST=GetMap&{TILE}",
        "/geoserver/wms?request=GetLegendGraphic&layer=a&format=image/png",
        "/geoserver/wms/reflect?layers=a",
        "/geoserver/wms;jsessionid=1F?",
        f"/geoserver/gwc/service/wms?SERVICE=WMS&REQUEST=GetMap&{TILE}",
    ],
    (f"/geoserver/topp/wfs?{WFS}",): [
        "/geoserver/topp/ows?service=WFS&amp;request=GetFeature&amp;typeName=topp:states",
        "/geoserver/topp/wfs",
    ],
    (f"/geoserver/wms?{WMS}", f"/geoserver/wfs?{WFS}"): ["/geoserver/web/?0=", "/geoserver/ows"],
    (f"/cgi-bin/mapserv?map=/srv/a%20b.map&{WMS}",): [
        f"/cgi-bin/mapserv?MAP=%2Fsrv%2Fa+b.map&SERVICE=WMS&REQUEST=GetMap&{TILE}",
        "/cgi-bin/mapserv?request=getcapabilities&service=wms&map=/srv/a b.map&_=17",
    ],
    (f"/mapserv?map=a&{WMS}", f"/mapserv?map=a&{WFS}"): [
        "/mapserv?map=a",
        "/mapserv?map=a&mode=map&mapext=1+2+3+4",
    ],
    (f"/services/Rivers/MapServer/WMSServer?{WMS}",): ["/services/Rivers/MapServer/WMSServer"],
    (f"/ogc?dataset=%BA%D3&{WFS}",): ["/ogc?SERVICE=WFS&dataset=%ba%d3&REQUEST=GetCapabilities"],
    (f"/ogc?tk=1&{WFS}",): ["/ogc?request=DescribeFeatureType&typename=a&tk=1"],
}


@pytest.mark.parametrize(
    ("link", "expected"), [(link, urls) for urls, links in SPELLINGS.items() for link in links]
)
def test_every_spelling_leads_to_one_url_for_each_service(link, expected):
    found = capabilities_urls(normalize(HOST + link))
    assert found == tuple(HOST + path for path in expected)
    for url in found:
        assert is_capabilities_url(url)
        assert (normalize(url), capabilities_urls(url)) == (url, (url,))


@pytest.mark.parametrize(
    "url",
    [
        f"{HOST}/news/windows",
        f"{HOST}/about-wms.html",
        f"{HOST}/search?q=wms&request=1",
        f"{HOST}/geoserver/wms?service=WMTS&request=GetCapabilities",
        f"{HOST}/ows?service=WCS&request=GetCoverage",
        f"{HOST}/topics/geoserver",
        f"{HOST}/geoserver/geoserver/issues/1",
        "http://wms/",
    ],
)
def test_other_links_lead_to_none(url):
    assert capabilities_urls(url) == ()
    assert not is_capabilities_url(url) and not is_service_request(url)


def test_a_link_that_may_be_a_page_is_no_request():
    assert is_service_request(f"{HOST}/x?service=WFS&request=GetFeature&typeName=a")
    assert capabilities_urls(f"{HOST}/products/wms")
    assert not is_service_request(f"{HOST}/products/wms")


def test_the_endpoint_keeps_what_selects_the_service():
    assert endpoint_of(f"{HOST}/mapserv?map=a&{WFS}") == f"{HOST}/mapserv?map=a"
    assert endpoint_of(f"{HOST}/ogc?VERSION=1.1.1&{WMS}") == f"{HOST}/ogc"


def test_links_images_and_text_are_searched():
    links = tuple(Link(f"{HOST}/a?request=GetMap&bbox={n}", "", "", True) for n in range(3))
    media = (Media(f"{HOST}/b?request=GetLegendGraphic", "image", ""),)
    text = f"服务地址：{HOST}/c/wfs。See also ({HOST}/d/wms), or {HOST}/help."
    page = Page(f"{HOST}/", "", text, None, None, "utf-8", links, media=media)
    paths = [f"/a?{WMS}", f"/b?{WMS}", f"/c/wfs?{WFS}", f"/d/wms?{WMS}"]
    assert endpoints_in(page) == [HOST + path for path in paths]
