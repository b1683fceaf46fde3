from support.web import Reply, page, redirect

ASKING = "/ogc?service=WMS&request=GetCapabilities"
CAPABILITIES = Reply(
    """<WMT_MS_Capabilities version="1.1.1"><Capability>
    <Layer><Name>rivers</Name><Title>河流</Title>
        <LatLonBoundingBox minx="73" miny="18" maxx="135" maxy="54"/></Layer>
    <Layer><Name>roads</Name><Title>Roads</Title>
        <LatLonBoundingBox minx="5" miny="45" maxx="10" maxy="48"/></Layer>
    </Capability></WMT_MS_Capabilities>""",
    type="application/vnd.ogc.wms_xml",
)


def test_a_service_is_asked_once_and_followed_through_a_redirect(product, serve):
    maps = [f"/ogc?SERVICE=WMS&REQUEST=GetMap&LAYERS={name}" for name in ("rivers", "roads")]
    site = serve({"/": page(links=maps), ASKING: redirect("/new.xml"), "/new.xml": CAPABILITIES})
    product.crawl("--seeds", site.url(), "--geo", "--bbox", "100,20,110,30")
    assert site.pages == ["/", ASKING, "/new.xml"]
    assert [row["title"] for row in product.export("--records")] == ["河流"]
    assert [row["url"] for row in product.export()] == [site.url()]

    product.run("reprocess", product.out, "--bbox", "0,40,20,50")
    assert [row["title"] for row in product.export("--records")] == ["Roads"]


def test_a_request_for_a_map_serves_as_a_seed(product, serve):
    site = serve({ASKING: CAPABILITIES})
    product.crawl(
        "--seeds", site.url("/ogc?service=WMS&request=GetMap"), "--geo", "--keywords=河流"
    )
    assert site.pages == [ASKING]
    assert [row["name"] for row in product.export("--records")] == ["rivers"]


def test_a_box_needs_geo(product):
    done = product.crawl("--seeds", "http://127.0.0.1/", "--bbox", "0,0,1,1", check=False)
    assert (done.returncode, product.out.exists()) == (1, False)
    assert "needs --geo" in done.stderr
