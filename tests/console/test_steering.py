"""Making, steering and correcting crawls through the API."""

import json
import os
import signal
from contextlib import closing

import psutil
import pytest

from support.console import Console
from support.product import wait_until
from support.web import page, tree


def test_a_crawl_is_steered_while_it_runs_and_outlives_the_console(tmp_path, serve):
    site = serve(tree(400))
    other = serve({"/": page("A page on pears, pears and more pears.")}, host="127.0.0.2")
    folder, token = tmp_path / "crawls", "a token of my own choosing"
    with closing(Console(folder, forks_children=False)) as first:
        made = first.post("crawls", keywords=["Orchards"], seeds=[site.url("/0")], delay=0.5)
        assert (made["name"], made["status"]["state"]) == ("orchards", "running")
        assert first.request("POST", "/api/crawls/orchards/start").status == 409
        (crawler,) = psutil.Process(first.process.pid).children()
        assert os.getsid(crawler.pid) == crawler.pid  # so Ctrl-C in the terminal passes it by
        first.interrupt()
    try:
        asked = len(site.hits)
        wait_until(lambda: len(site.hits) > asked + 1)
        with closing(Console(folder / "orchards", env={"FOCUSCRAWL_TOKEN": token})) as console:
            console.token = token
            assert console.request("POST", "/api/crawls", {"seeds": [site.url()]}).status == 409
            assert console.post("crawls/orchards/pause")["state"] == "paused"
            topics = [{"name": "topic"}, {"name": "pears", "keywords": ["pear"]}]
            edit = {"topics": topics, "seeds": [other.url()], "delay": 0.25}
            assert console.call("PATCH", "crawls/orchards", edit)["options"]["delay"] == 0.25
            assert other.pages == []
            assert console.request("PATCH", "/api/crawls/orchards", {"contact": "me"}).status == 409
            assert console.post("crawls/orchards/resume")["state"] == "running"
            status = console.await_status("orchards", lambda s: s["topics"]["pears"])
            assert status["options"]["topic"][0]["keywords"] == ["Orchards"]

            crawler.send_signal(signal.SIGKILL)
            console.await_status("orchards", lambda s: s["state"] == "killed")
            assert console.request("POST", "/api/crawls/orchards/pause").status == 409
            assert console.post("crawls/orchards/start")["state"] == "running"
            assert console.post("crawls/orchards/stop")["state"] == "stopped"
            live = console.get("crawls/orchards/live")
    finally:
        if crawler.is_running():
            crawler.kill()
    assert live["history"][-1]["fetched"] == live["status"]["fetched"] > 1
    assert sum(host["queued"] for host in live["hosts"]) == live["status"]["queued"] > 0
    assert {host["origin"]: host["delay"] for host in live["hosts"]} == {
        site.origin: 0.25,
        other.origin: 0.25,
    }


def test_a_stopped_crawl_takes_labels_edits_and_a_new_budget(console, demo):
    def kept():
        lines = console.request("GET", "/api/crawls/later/export").body.splitlines()
        return {json.loads(line)["url"] for line in lines}

    settings = {"keywords": ["telescope"], "seeds": [demo], "delay": 0, "scope": "seeds"}
    console.post("crawls", name="later", max_pages=12, **settings)
    assert console.await_end("later")["state"] == "max_pages"
    url = min(kept())
    (console.folder / "later/inbox").rmdir()
    assert console.post("crawls/later/labels", url=url, yes=False)["state"] == "dropped"
    assert url not in kept()
    (line,) = console.get("crawls/later/pages", show="labelled")["pages"]
    assert (line["url"], line["label"]) == (url, False)

    status = console.call("PATCH", "crawls/later", {"keywords": ["恒星"], "scope": None})
    assert (status["options"]["keywords"], status["options"]["scope"]) == (["恒星"], "web")
    console.post("crawls/later/start", max_pages=20)
    assert console.await_end("later")["fetched"] == 20


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ({}, "at least one seed"),
        ({"seeds": "one"}, "Input should be a valid list - at `$.seeds`"),
        ({"sedes": []}, "Unknown field - at `$.sedes`"),
        ({"max_pages": -1}, "$.max_pages"),
        ({"delay": 999}, "240 seconds at most"),
        ({"keywords": ["!!"]}, "a letter or a digit"),
        ({"topics": [{"name": "a"}]}, "needs keywords"),
        ({"topics": [{"name": "a", "keywords": ["b"]}] * 2}, "two topics are named 'a'"),
        (b"{", "not JSON: Expecting property name"),
        (b'{"name": "\xff"}', "not JSON: 'utf-8' codec can't decode byte 0xff"),
        (None, "at least one seed"),
        ([], "expected a JSON object"),
        ({"max_pages": "5"}, "valid integer - at `$.max_pages`"),
        ({"topics": [{}]}, "Field required - at `$.topics[0].name`"),
        (b'{"delay": NaN}', "finite number - at `$.delay`"),
        (rb'{"keywords": ["\ud800"]}', "unicode string - at `$.keywords[0]`"),
    ],
)
def test_bad_settings_are_explained_and_leave_nothing(console, body, why):
    before = sorted(console.folder.iterdir())
    answer = console.request("POST", "/api/crawls", body)
    assert answer.status == 400
    assert why in answer.data["error"]
    assert sorted(console.folder.iterdir()) == before


def test_a_crawl_that_cannot_begin_says_why_and_frees_its_name(console, demo):
    (console.folder / "site-files").mkdir(exist_ok=True)
    secret = f'seeds = ["{demo}"]\nheaders = {{ Key = "${{NO_SUCH_VARIABLE}}" }}'
    (console.folder / "site-files/secret.toml").write_text(secret)
    answer = console.request("POST", "/api/crawls", {"sites": ["secret"]})
    assert "$NO_SUCH_VARIABLE, which is not set" in answer.data["error"]
    assert not (console.folder / "secret").exists()
    answer = console.request("PATCH", "/api/crawls/demo", {"sites": ["secret"]})
    assert "$NO_SUCH_VARIABLE, which is not set" in answer.data["error"]
    assert not console.get("crawls/demo")["options"].get("site")


def test_the_demo_site_is_not_asked_of_a_proxy(tmp_path, serve):
    proxy = serve({})
    with closing(Console(tmp_path / "crawls", env={"http_proxy": proxy.origin})) as console:
        assert not console.post("studio", url=console.post("demo")["seed"])["archived"]
    assert proxy.hits == []
