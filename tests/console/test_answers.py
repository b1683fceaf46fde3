"""What the API says of a finished crawl, and that its documents tell the truth."""

import json
import re
import sqlite3
from contextlib import closing
from io import BytesIO
from zipfile import ZipFile

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from focuscrawl.console.log_tail import LogTail
from focuscrawl.core.frontier import Limits
from focuscrawl.core.messages import catalogue
from focuscrawl.frontier.sqlite.host_reports import hosts_of
from focuscrawl.storage.folder import Folder
from support.shared import ROOT

STATIC = ROOT / "focuscrawl/console/static"


def test_answers_fit_the_openapi_document(console, demo):
    document = console.get("openapi.json")
    queries = {"page": {"url": demo}, "why": {"url": demo}, "search": {"q": "star", "groups": 1}}
    checked = 0
    for path, methods in document["paths"].items():
        content = methods.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if "application/json" in content and not path.endswith("/diff"):  # no page has changed
            query = queries.get(path.rpartition("/")[2], {})
            answer = console.get(path.removeprefix("/api/").format(crawl="demo"), **query)
            schema = content["application/json"]["schema"] | {"components": document["components"]}
            jsonschema.validate(answer, schema)
            checked += 1
    assert checked == 17


def test_the_manual_lists_every_route(console):
    paths = console.get("openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    manual = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", manual, re.MULTILINE)) == routes


def test_the_message_catalogue_is_served(console):
    assert console.get("messages") == catalogue()


def test_the_consoles_wording_names_no_flag(console):
    def parameters(template):
        return set(re.findall(r"{.*?}", template))

    for language, templates in console.get("messages", flags=False).items():
        assert [
            code for code, it in templates.items() if re.search(r"--[a-z]|`focuscrawl", it)
        ] == []
        for code, template in templates.items():
            assert parameters(template) <= parameters(catalogue()[language][code])


def test_an_error_has_its_code_and_parameters(console):
    answer = console.request("GET", "/api/crawls/a; b")
    assert (answer.status, answer.data["error"]) == (404, "there is no crawl named 'a; b'")
    assert answer.data["error_code"] == {"code": "no_crawl", "params": ["'a; b'"]}


def test_head_is_answered_like_get(console):
    get, head = (console.request(method, "/api/openapi.json") for method in ("GET", "HEAD"))
    assert (head.status, head.headers["Content-Length"]) == (200, str(len(get.body)))
    refused = console.request("DELETE", "/metrics")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, HEAD")


def test_a_body_is_json_even_if_curl_declares_a_form(console):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert console.request("POST", "/api/tickets", {"path": "/metrics"}, headers).status == 201


def test_every_text_has_a_translation():
    sources = "".join(file.read_text(encoding="utf-8") for file in STATIC.glob("*.js"))
    chinese = dict(re.findall(r'^  "(.+)": "(.+)",$', (STATIC / "zh.js").read_text("utf-8"), re.M))
    assert set(re.findall(r'\bt\("([^"]+)"', sources.replace('/** t("', ""))) == set(chinese)
    for english, text in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", text))


def test_pages_are_listed_by_verdict_and_in_steps(console, demo):
    def listed(show, limit=500, before=None):
        more = {} if before is None else {"before": before}
        answer = console.get("crawls/demo/pages", show=show, limit=limit, **more)
        return answer["pages"] + (listed(show, limit, answer["next"]) if answer["next"] else [])

    status, kept, borderline = console.get("crawls/demo"), listed("kept"), listed("borderline")
    assert listed("kept", 4) == kept
    assert (len(kept), len(listed("all", 7))) == (status["kept"], status["fetched"])
    assert all(0.25 <= page["score"] < 0.5 for page in borderline)
    margins = [abs(page["score"] - 0.5) for page in listed("unsure")]
    assert margins == sorted(margins)
    assert len(margins) == len(kept) + len(borderline)
    # Only the archive has the text of a page that was never kept.
    assert console.get("crawls/demo/page", url=borderline[0]["url"])["versions"][0]["text"]


def test_null_in_a_query_is_no_cursor(console, demo):
    for route, name in (("pages", "before"), ("export", "since")):
        path = f"/api/crawls/demo/{route}"
        answer = console.request("GET", path, **{name: "null"})
        assert (answer.status, answer.body) == (200, console.request("GET", path).body)
        for wrong in ("nil", -1):
            assert f"`$.{name}`" in console.request("GET", path, **{name: wrong}).data["error"]


def test_dead_hosts_do_not_hide_one_that_gives_pages(console, demo):
    with Folder(console.folder / "demo").reading() as db, closing(sqlite3.connect("")) as copy:
        db.backup(copy)
        dead = ("http://dead.test", "dead.test", "DNS: no such host")
        copy.execute("INSERT INTO origins (origin, host, problem) VALUES (?, ?, ?)", dead)
        assert [host.origin for host in hosts_of([copy], Limits())] == [demo.rstrip("/"), dead[0]]


def test_search_takes_filters_and_explains_a_bad_query(console, demo):
    both = console.get("crawls/demo/search", q="恒星 OR star", facets=True, language=["zh", "en"])
    chinese = console.get("crawls/demo/search", q="恒星 OR star", language="zh", limit=100)
    assert 0 < chinese["total"] == dict(both["facets"]["language"])["zh"] < both["total"]
    for query, why in [
        ({"q": "(star"}, "never closed"),
        ({"limit": 0}, "$.limit"),
        ({"langauge": "zh"}, "unknown parameter `langauge`"),
    ]:
        assert why in console.request("GET", "/api/crawls/demo/search", **query).data["error"]


def test_markdown_comes_on_request(console, demo):
    plain, asked = (console.get("crawls/demo/page", url=demo, markdown=n) for n in (0, 1))
    assert plain["versions"][0]["markdown"] is None
    assert asked["versions"][0]["markdown"].startswith(f"# {asked['versions'][0]['title']}\n\n")
    path = "/api/crawls/demo/export"
    last = json.loads(console.request("GET", path, markdown=1).body.splitlines()[-1])
    answer = console.request("GET", path, format="markdown", since=last["cursor"] - 1)
    assert answer.headers["Content-Disposition"].endswith("demo.zip")
    with ZipFile(BytesIO(answer.body)) as archive:
        assert archive.read(archive.namelist()[0]).decode().endswith(f"\n{last['markdown']}\n")


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_is_the_commands(console, demo, tmp_path, format):
    answer = console.request("GET", "/api/crawls/demo/export", format=format, since=3)
    file = tmp_path / f"demo.{format}"
    console.product.read("export", console.folder / "demo", "--since", 3, "--output", file)
    assert answer.body == file.read_bytes()
    assert answer.headers["Content-Disposition"].endswith(file.name)


def test_an_export_can_be_of_some_types(console, demo):
    answer = console.request("GET", "/api/crawls/demo/export", type="article")
    assert {json.loads(line)["page_type"] for line in answer.body.splitlines()} == {"article"}
    assert "type" in console.request("GET", "/api/crawls/demo/export", type="--help").data["error"]


def test_prometheus_can_read_the_metrics_beside_a_broken_folder(console, demo):
    name = 'a "broken\\ one'
    (console.folder / name).mkdir()
    (console.folder / name / "crawl.sqlite").write_text("not a database" * 100)
    status = json.loads(console.product.read("status", console.folder / "demo", "--json"))
    families = text_string_to_metric_families(console.request("GET", "/metrics").body.decode())
    samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert samples["focuscrawl_fetched_pages_total", "demo"] == status["fetched"]
    assert samples["focuscrawl_topic_kept_pages", "demo", "topic"] == status["kept"]
    assert (samples["focuscrawl_readable", "demo"], samples["focuscrawl_readable", name]) == (1, 0)
    assert "not a database" in console.request("GET", f"/api/crawls/{name}/export").data["error"]


def test_warnings_follow_the_log_through_half_lines_and_rotation(tmp_path):
    log, stamp = tmp_path / "crawl.log", "2026-01-02 03:04:05,678"
    tail = LogTail(log)
    assert tail.warnings() == []
    log.write_text(f"{stamp} INFO [a] Kept it\n{stamp} INFO [a] Failed one\n{stamp} WARNING [a] t")
    assert [notice.message for notice in tail.warnings()] == ["Failed one"]
    with log.open("a") as file:
        file.write("wo\n")
    tail.warnings()
    log.rename(tmp_path / "crawl.log.1")
    log.write_text(f"{stamp} ERROR [a] three\n")
    assert [notice.message for notice in tail.warnings()] == ["three", "two", "Failed one"]
