"""From clicks to a rule, and the page that is clicked on."""

import re

import pytest
from lxml import html

from focuscrawl.config.sitefile.reader import read_site
from focuscrawl.console import previews
from focuscrawl.console.sandbox import sanitize
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.studio import FieldSample, RuleRequest, compose
from focuscrawl.errors import CrawlError
from support.web import Reply

ROWS = "".join(
    f'<tr><td><a href="/n/{n}">通知 {n}</a><td><o:p>2024-05-0{n}</o:p>' for n in range(1, 4)
)
LIST = (
    f"<script>x</script><form><table><tr><th>标题<th>日期{ROWS}</table></form><a href=?p=2>下一页"
)


def snapshot(text, content_type="text/html; charset=utf-8"):
    return Snapshot(text.encode(), "http://a.test/list", content_type)


def preview_rule(page, name, samples, **more):
    request = RuleRequest(name=name, samples=samples, **more)
    return previews.preview(page, *compose(page, request, find=None))


def number_of(shown, text):
    return int(html.fromstring(shown).xpath("//*[text() = $text]/@data-n", text=text)[0])


def test_clicks_make_a_rule_whose_cells_can_be_lit(tmp_path):
    page = snapshot(LIST)
    shown = sanitize(page.document())
    link = number_of(shown, "通知 2")
    samples = [
        FieldSample(field="标题", element=link),
        FieldSample(field="date", value="2024-05-02"),
        FieldSample(field="url", element=link, attribute="href"),
    ]
    preview = preview_rule(page, "notices", samples)
    assert preview.records[2] == {
        "标题": "通知 3",
        "date": "2024-05-03",
        "url": "http://a.test/n/3",
    }
    assert preview.cells["标题"] == [number_of(shown, f"通知 {n}") for n in range(1, 4)]
    assert (len(preview.rows), preview.has_next_page) == (3, True)
    (tmp_path / "site.toml").write_text(preview.site_file, encoding="utf-8")
    assert [f.name for f in read_site(tmp_path / "site.toml").records[0].fields] == preview.columns


def test_feeds_are_clicked_and_json_is_typed():
    items = "".join(f"<item>&unknown;<?pi?>On<title>News {n}</title></item>" for n in range(3))
    feed = snapshot(f"<?xml version='1.0'?><rss><channel>{items}</channel></rss>", "text/xml")
    click = FieldSample(field="title", element=number_of(sanitize(feed.document()), "News 1"))
    assert sanitize(feed.document()).count(">On<") == 3
    assert len(preview_rule(feed, "news", [click]).records) == 3
    data = snapshot('{"rows": [{"a": "<b>x"}, {"a": "y"}]}', "application/json")
    assert "&lt;b&gt;x" in sanitize(data.document())
    assert preview_rule(data, "api", [FieldSample(field="a", value="y")]).records == [
        {"a": "<b>x"},
        {"a": "y"},
    ]
    with pytest.raises(CrawlError, match="JSON"):
        preview_rule(data, "api", [click])


@pytest.mark.parametrize(
    "markup",
    [
        "<script>BAD</script><img src=BAD onerror=BAD><a href=BAD ping=BAD>link</a>",
        "<meta http-equiv=refresh content='0;BAD'><link rel=dns-prefetch href=BAD><base href=BAD>",
        "<svg><a href=BAD></a></svg><iframe srcdoc=BAD></iframe><object data=BAD></object>",
        "<table background=BAD><tr><td onclick=BAD>x</table><form action=BAD>",
        "<noscript><p title='</noscript><img src=BAD>'></noscript>",
        "<embed src=BAD><source src=BAD><track src=BAD>",
    ],
)
def test_nothing_that_runs_or_loads_is_written_out(markup):
    shown = sanitize(snapshot(f"<p>before</p>{markup}<p>after</p>").document())
    assert "BAD" not in shown
    assert re.search("before.*after", shown, re.DOTALL)


def test_text_cannot_end_its_element_or_attribute():
    source = """<?xml version="1.0"?><a class='"&gt;&lt;i&gt;'>
        <style>&lt;/style&gt;&lt;i&gt;</style>
        &lt;i&gt;</a>"""
    assert "<i>" not in sanitize(snapshot(source, "text/xml").document())


def test_an_archived_page_opens_with_no_fetch_and_a_saved_file_is_not_overwritten(console, demo):
    opened = console.post("studio", url=f"{demo}en/astronomy/meteor-showers", crawl="demo")
    assert opened["archived"]
    policy = console.request("GET", f"/api/studio/{opened['id']}").headers[
        "Content-Security-Policy"
    ]
    assert policy.startswith("sandbox allow-same-origin; default-src 'none';")

    def save(field, name="peaks", **more):
        samples = [{"field": field, "value": "22 April"}]
        body = {"name": name, "page": opened["id"], "samples": samples, **more}
        return console.request("POST", "/api/sites", body).status

    assert [save("first"), save("second"), save("_third"), save("x", "../x")] == [
        201,
        409,
        400,
        400,
    ]
    assert b"first = " in console.request("GET", "/api/sites/peaks").body
    assert save("second", replace=True) == 201
    assert b"second = " in console.request("GET", "/api/sites/peaks").body
    assert console.request("GET", "/api/studio/closed").status == 404


def test_the_studio_fetches_json_too(console, serve):
    site = serve({"/api": Reply('[{"a": "x"}, {"a": "y"}]', type="application/json")})
    opened = console.post("studio", url=site.url("/api"))
    preview = console.post(f"studio/{opened['id']}/rule", samples=[{"field": "a", "value": "x"}])
    assert (opened["is_json"], preview["records"]) == (True, [{"a": "x"}, {"a": "y"}])
