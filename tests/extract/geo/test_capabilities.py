import pytest

from focuscrawl.core.page import UnreadableError
from focuscrawl.core.topic import Topic
from focuscrawl.extract.geo.capabilities import MOST_CRS, read_layers
from focuscrawl.extract.geo.layers import records_of
from focuscrawl.relevance.reader import TopicReader

URL = "http://maps.test/ogc?map=a&service=WMS&request=GetCapabilities"
WORDS = "<Name>hydro:rivers</Name><Title> 河流 </Title><Abstract>Main streams.</Abstract>"
KEYWORDS = "<KeywordList><Keyword>water</Keyword><Keyword>水系</Keyword></KeywordList>"
CORNERS = 'minx="73" miny="18" maxx="135" maxy="54"'
OWS = """<o:Keywords><o:Keyword>water</o:Keyword><o:Keyword>水系</o:Keyword></o:Keywords>
    <o:WGS84BoundingBox><o:LowerCorner>73 18</o:LowerCorner><o:UpperCorner>135 54</o:UpperCorner>
    </o:WGS84BoundingBox>"""


def box(west, south, east, north):
    return f"""<EX_GeographicBoundingBox>
        <westBoundLongitude>{west}</westBoundLongitude><eastBoundLongitude>{east}</eastBoundLongitude>
        <southBoundLatitude>{south}</southBoundLatitude><northBoundLatitude>{north}</northBoundLatitude>
        </EX_GeographicBoundingBox>"""


def wms(inside, prolog=""):
    return f"""{prolog}<WMS_Capabilities version="1.3.0" xmlns="http://www.opengis.net/wms">
        <Capability><Layer><Title>Atlas</Title>{inside}</Layer></Capability></WMS_Capabilities>"""


def wfs(version, suffix, ows_suffix, inside):
    return f"""<WFS_Capabilities version="{version}" xmlns="http://www.opengis.net/wfs{suffix}"
        xmlns:o="http://www.opengis.net/ows{ows_suffix}"><FeatureTypeList>
        <FeatureType>{inside}</FeatureType></FeatureTypeList></WFS_Capabilities>"""


DOCUMENTS = {
    "WMS 1.3.0": wms(f"<CRS>EPSG:4490</CRS>{box(73, 18, 135, 54)}<Layer>{WORDS}{KEYWORDS}</Layer>"),
    "WMS 1.1.1": f"""<WMT_MS_Capabilities version="1.1.1"><Capability><Layer>{WORDS}{KEYWORDS}
        <SRS>EPSG:4490</SRS><LatLonBoundingBox {CORNERS}/></Layer></Capability>
        </WMT_MS_Capabilities>""",
    "WFS 1.0.0": wfs(
        "1.0.0", "", "",
        f"{WORDS}<Keywords>water, 水系</Keywords><SRS>EPSG:4490</SRS>"
        f"<LatLongBoundingBox {CORNERS}/>",
    ),
    "WFS 1.1.0": wfs(
        "1.1.0", "", "", f"{WORDS}{OWS}<DefaultSRS>urn:x-ogc:def:crs:EPSG:6.9:4490</DefaultSRS>"
    ),
    "WFS 2.0.0": wfs(
        "2.0.0", "/2.0", "/1.1", f"{WORDS}{OWS}<DefaultCRS>urn:ogc:def:crs:EPSG::4490</DefaultCRS>"
    ),
}  # fmt: skip


def read(document):
    return read_layers(document.encode(), URL)


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_every_version_gives_the_same_record(kind):
    (layer,) = read(DOCUMENTS[kind])
    assert layer.as_record([])["fields"] == {
        "service": kind[:3],
        "service_version": kind[4:],
        "endpoint": "http://maps.test/ogc?map=a",
        "name": "hydro:rivers",
        "title": "河流",
        "abstract": "Main streams.",
        "keywords": ["water", "水系"],
        "groups": [],
        "crs": ["EPSG:4490"],
        "bbox": [73, 18, 135, 54],
        "topics": [],
    }


@pytest.mark.parametrize(("declared", "used"), [("GBK", "gbk"), ("UTF-8", "gbk"), ("UTF-16",) * 2])
def test_encodings(declared, used):
    prolog = f'<?xml version="1.0" encoding="{declared}"?>'
    title = "全国主要河流和湖泊的分布图"
    document = wms(f"<Layer><Name>a</Name><Title>{title}</Title></Layer>", prolog)
    assert read_layers(document.encode(used), URL)[0].title == title


def test_a_faulty_layer_costs_only_its_faulty_part():
    faulty = f'<Layer opaque="no"><Name>a</Name>{box("west", 0, 1, 1)}<Style/></Layer>'
    sound = f"<Layer><Title>Water</Title><Layer><Name>b</Name>{box(1, 2, 3, 4)}</Layer></Layer>"
    found = [(layer.title, layer.groups, layer.bbox) for layer in read(wms(faulty + sound))]
    assert found == [("a", (), None), ("b", ("Water",), (1, 2, 3, 4))]
    assert read(wfs("2.0.0", "/2.0", "/1.1", "<Name>untitled</Name>"))[0].title == "untitled"


def test_of_thousands_of_systems_the_layers_own_and_the_common_ones_are_kept():
    offered = "".join(f"<CRS>EPSG:{code}</CRS>" for code in range(2000, 5000))
    (layer,) = read(wms(f"{offered}<Layer><Name>a</Name><CRS>EPSG:32650</CRS></Layer>"))
    assert (len(layer.crs), layer.crs[0]) == (MOST_CRS, "EPSG:32650")
    assert {"EPSG:4326", "EPSG:3857"} < set(layer.crs)


def test_nothing_is_fetched_or_expanded(serve, tmp_path):
    site = serve({})
    (tmp_path / "own.dtd").write_text('<!ENTITY word "expanded">')
    metadata = f"""<MetadataURL type="FGDC"><Format>text/xml</Format><OnlineResource
        xmlns:x="http://www.w3.org/1999/xlink" x:href="{site.url()}"/></MetadataURL>"""
    layer = f"<Layer><Name>a</Name><Title>one &word; two</Title>{metadata}</Layer>"
    for dtd in (site.url("/dtd"), (tmp_path / "own.dtd").as_uri()):
        assert read(wms(layer, f'<!DOCTYPE x SYSTEM "{dtd}">'))[0].title == "one two"
    for entity in ('"expanded"', f'SYSTEM "{site.url("/entity")}"'):
        with pytest.raises(UnreadableError, match="declares entities"):
            read(wms(layer, f"<!DOCTYPE x [<!ENTITY word {entity}>]>"))
    assert site.paths == []


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ("", "not well-formed"),
        (DOCUMENTS["WMS 1.3.0"][:-30], "not well-formed"),
        ("<html><body>Warehouses</body></html>", "not a WMS or WFS"),
        ("<ServiceExceptionReport><e>WFS is off</e></ServiceExceptionReport>", "WFS is off"),
    ],
)
def test_other_answers_say_what_they_are(document, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(document)


def test_layers_are_chosen_by_topic_and_box():
    layers = read(
        wms(f"""
        <Layer><Name>cn</Name><Title>主要河流</Title>{box(73, 18, 135, 54)}</Layer>
        <Layer><Name>fj:MajorRivers</Name><Title>L7</Title>{box(176, -20, -178, -15)}</Layer>
        <Layer><Name>anywhere</Name><Title>Lakes</Title></Layer>
        <Layer><Name>old</Name><Title>Lakes (draft)</Title></Layer>
        <Layer><Name>roads</Name><Title>Roads</Title>{box(73, 18, 135, 54)}</Layer>""")
    )
    water = TopicReader(
        [Topic("water", ("河流", "湖泊", "river", "lake"), exclude=("draft",))]
    ).topics_named

    def chosen(box, topics_of):
        rows = (record["fields"] for record in records_of(layers, box, topics_of)["records"])
        return {row["name"]: row["topics"] for row in rows}

    assert len(chosen(None, None)) == 5
    assert list(chosen(None, water)) == ["cn", "fj:MajorRivers", "anywhere"]
    assert chosen((100, 20, 110, 30), None) == {"cn": [], "roads": []}
    assert chosen((-179, -30, -170, 30), water) == {"fj:MajorRivers": ["water"]}
