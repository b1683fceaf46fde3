"""What the API says of a finished crawl, and that its documents tell the truth."""

import json
import re
import sqlite3
from contextlib import closing

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from focuscrawl.console.log_tail import LogTail
from focuscrawl.frontier.contract import Limits
from focuscrawl.learn.features import FEATURES
from focuscrawl.store.activity import hosts_of
from focuscrawl.store.folder import Folder
from support.shared import ROOT

STATIC = ROOT / "focuscrawl/console/static"


def test_answers_fit_the_openapi_document(console, demo):
    document = console.get("openapi.json")
    queries = {"page": {"url": demo}, "why": {"url": demo}, "search": {"q": "star", "groups": 1}}
    checked = 0
    for path, methods in document["paths"].items():
        content = methods.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if "application/json" in content:
            query = queries.get(path.rpartition("/")[2], {})
            answer = console.get(path.removeprefix("/api/").format(crawl="demo"), **query)
            schema = content["application/json"]["schema"] | {"components": document["components"]}
            jsonschema.validate(answer, schema)
            checked += 1
    assert checked == 10


def test_the_manual_lists_every_route(console):
    paths = console.get("openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    manual = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", manual, re.MULTILINE)) == routes


def test_every_text_has_a_translation():
    sources = "".join(file.read_text(encoding="utf-8") for file in STATIC.glob("*.js"))
    chinese = dict(re.findall(r'^  "(.+)": "(.+)",$', (STATIC / "zh.js").read_text("utf-8"), re.M))
    assert set(re.findall(r'\bt\("([^"]+)"', sources.replace('/** t("', ""))) == set(chinese)
    for english, text in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", text))
    reasons = (STATIC / "reasons.js").read_text("utf-8")
    assert [it.name for it in FEATURES.values() if f'"* {it.name}":' not in reasons] == []


def test_pages_are_listed_by_verdict_and_in_steps(console, demo):
    def listed(show, limit=500, before=None):
        more = {} if before is None else {"before": before}
        answer = console.get("crawls/demo/pages", show=show, limit=limit, **more)
        return answer["pages"] + (listed(show, limit, answer["next"]) if answer["next"] else [])

    status, kept, borderline = console.get("crawls/demo"), listed("kept"), listed("borderline")
    assert listed("kept", 4) == kept
    assert (len(kept), len(listed("all", 7))) == (status["kept"], status["fetched"])
    assert all(0.25 <= page["score"] < 0.5 for page in borderline)
    doubts = [abs(page["score"] - 0.5) for page in listed("unsure")]
    assert doubts == sorted(doubts)
    assert len(doubts) == len(kept) + len(borderline)
    # Only the archive has the text of a page that was never kept.
    assert console.get("crawls/demo/page", url=borderline[0]["url"])["versions"][0]["text"]


def test_dead_hosts_do_not_hide_one_that_gives_pages(console, demo):
    with Folder(console.folder / "demo").reading() as db, closing(sqlite3.connect("")) as copy:
        db.backup(copy)
        dead = ("http://dead.test", "dead.test", "DNS: no such host")
        copy.execute("INSERT INTO origins (origin, host, problem) VALUES (?, ?, ?)", dead)
        assert [host.origin for host in hosts_of(copy, Limits())] == [demo.rstrip("/"), dead[0]]


def test_search_takes_filters_and_explains_a_bad_query(console, demo):
    both = console.get("crawls/demo/search", q="恒星 OR star", facets=True, language=["zh", "en"])
    chinese = console.get("crawls/demo/search", q="恒星 OR star", language="zh", limit=100)
    assert 0 < chinese["total"] == dict(both["facets"]["language"])["zh"] < both["total"]
    for query, why in ({"q": "(star"}, "never closed"), ({"limit": 0}, "$.limit"):
        assert why in console.request("GET", "/api/crawls/demo/search", **query).data["error"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_is_the_commands(console, demo, tmp_path, format):
    answer = console.request("GET", "/api/crawls/demo/export", format=format, since=3)
    file = tmp_path / f"demo.{format}"
    console.product.run("export", console.folder / "demo", "--since", 3, "--output", file)
    assert answer.body == file.read_bytes()
    assert answer.headers["Content-Disposition"].endswith(file.name)


def test_prometheus_can_read_the_metrics_beside_a_broken_folder(console, demo):
    name = 'a "broken\\ one'
    (console.folder / name).mkdir()
    (console.folder / name / "crawl.sqlite").write_text("not a database" * 100)
    status = json.loads(console.product.run("status", console.folder / "demo", "--json").stdout)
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
