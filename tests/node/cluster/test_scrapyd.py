"""The checkout's egg, deployed with scrapyd-deploy to a real scrapyd."""

import json
import shutil
import subprocess
import sys
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import pytest

from support.cluster import Gate
from support.folders import paths_of
from support.product import BIN, LOOPBACK, environment, wait_until
from support.redis import free_port
from support.shared import ROOT
from support.web import page, tree

FOLDERS = ("focuscrawl", "middlewares", "pipelines", "spiders")
FILES = ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md", "LICENSE")


class Scrapyd:
    def __init__(self, home):
        self.home, port = home, free_port()
        self.url = f"http://127.0.0.1:{port}/"
        config = f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\nitems_dir = items\n"
        (home / "scrapyd.conf").write_text(config)
        with (home / "scrapyd.log").open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "scrapyd"], cwd=home, env=environment(), stdout=log, stderr=log
            )

    def is_ready(self):
        log = (self.home / "scrapyd.log").read_text()
        assert self.process.poll() is None, log
        return "started: max_proc" in log

    def get(self, path, form=None):
        data = form and urlencode(form, doseq=True).encode()
        with build_opener(ProxyHandler({})).open(self.url + path, data, timeout=120) as answer:
            return answer.read().decode()

    def run(self, **arguments):
        return self.results(self.schedule(**arguments))

    def schedule(self, **arguments):
        form = {"project": "focuscrawl", "spider": "topic_spider", **arguments}
        answer = json.loads(self.get("schedule.json", form))
        assert answer["status"] == "ok", answer
        return answer["jobid"]

    def results(self, job_id):
        """Wait for a job's end, and return its log and its items."""

        def finished():
            jobs = json.loads(self.get("listjobs.json"))["finished"]
            return [job for job in jobs if job["id"] == job_id]

        (job,) = wait_until(finished, seconds=120, every=0.2)
        items = self.get(job["items_url"][1:]) if job["items_url"] else ""
        return self.get(job["log_url"][1:]), [json.loads(line) for line in items.splitlines()]


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, checkout)
    topic = 'name = "梨"\nkeywords = ["pear"]\nsynonyms = ["fruit.txt"]'
    (checkout / "spiders/pears.toml").write_text(topic, encoding="utf-8")
    (checkout / "spiders/fruit.txt").write_text("pear, nashi\n")
    records = 'hosts = ["{}"]\n[[records]]\nname = "{}"\n[records.fields]\nname = "title"'
    (checkout / "spiders/sites/bundled.toml").write_text(records.format("127.0.0.1", "one"))
    (checkout / "spiders/own.toml").write_text(records.format("127.0.0.2", "other"))
    (checkout / "spiders/broken.toml").write_text('name = "broken"\nkeywrds = []')

    server = Scrapyd(tmp_path_factory.mktemp("scrapyd"))
    try:
        config = checkout / "scrapy.cfg"
        config.write_text(config.read_text().replace("http://localhost:6800/", server.url))
        assert server.url in config.read_text()
        wait_until(server.is_ready, every=0.1)
        done = subprocess.run(
            [sys.executable, "-m", "scrapyd_client.deploy"],
            cwd=checkout, env=environment(), capture_output=True, text=True,
        )  # fmt: skip
        assert '"status": "ok"' in done.stdout, done.stdout + done.stderr
        yield server
    finally:
        server.process.terminate()
        server.process.wait()


def test_a_crawl_on_one_machine_with_a_topic_from_the_egg(scrapyd, product, serve):
    site = serve(
        {
            "/": page("A list of things to read.", ["/pear", "/nashi", "/other"]),
            "/pear": page("The pear is a fruit. A ripe pear is sweet. " * 9, title="Pear"),
            "/nashi": page("A nashi is round. The nashi is crisp. " * 9, title="Nashi"),
            "/other": page("The weather was fine all week. " * 9, title="Weather"),
        }
    )
    pace = {"delay": 0, "networks": LOOPBACK}
    log, items = scrapyd.run(out=product.out, topic="spiders/pears.toml", seeds=site.url(), **pace)
    assert "Fetched 4 pages and kept 2" in log
    assert "shadows" not in log
    assert paths_of(items) == paths_of(product.export()) == ["/nashi", "/pear"]
    assert list(items[0]["topics"]) == ["梨"]


def test_site_files_from_the_egg_by_name_and_by_path(scrapyd, product, serve):
    pear = serve({"/pear": page(title="Pear")})
    nashi = serve({"/nashi": page(title="Nashi")}, host="127.0.0.2")
    pace = {"delay": 0, "networks": LOOPBACK, "processes": 0}
    what = {
        "site": "bundled,spiders/own.toml",
        "seeds": f"{pear.url('/pear')},{nashi.url('/nashi')}",
    }
    log, items = scrapyd.run(spider="site_spider", out=product.out, **what, **pace)
    assert sorted(item["name"] for item in items) == ["Nashi", "Pear"], log


def test_a_worker(scrapyd, cluster, serve):
    routes = tree(13)
    cluster.start_control("--seeds", serve(routes).url("/0"))
    log, items = scrapyd.run(setting=f"REDIS_URL={cluster.url}")
    assert "after 13 pages: the crawl is finished" in log
    cluster.finish()
    cluster.assert_holds_once(routes)
    assert paths_of(items) == sorted(routes)


def test_a_cancelled_job_stops_cleanly_and_the_next_one_resumes(scrapyd, product, serve):
    routes = tree(13)
    gate = Gate(routes, passes=5)
    site = serve(gate.routes)
    pace = {"delay": 0, "networks": LOOPBACK, "processes": 0}
    job = scrapyd.schedule(out=product.out, seeds=site.url("/0"), **pace)
    gate.holds(1)
    scrapyd.get("cancel.json", {"project": "focuscrawl", "job": job})
    log, first = scrapyd.results(job)
    assert "Stopped: interrupted" in log
    gate.open()
    _, second = scrapyd.run(out=product.out)
    assert paths_of(first + second) == sorted(routes)


def test_the_log_says_when_an_installed_copy_shadows_the_egg(scrapyd, product):
    (egg,) = scrapyd.home.glob("eggs/focuscrawl/*.egg")
    installed = scrapyd.home / "focuscrawl"  # like site-packages, it comes before the egg
    with ZipFile(egg) as archive:
        archive.extractall(scrapyd.home, [n for n in archive.namelist() if n.startswith("focus")])
    try:
        log, _ = scrapyd.run(out=product.out, topic="broken.toml")
    finally:
        shutil.rmtree(installed)
    assert f"the installed copy in {installed}" in log
    assert f"{egg}/focuscrawl/spiders/broken.toml:2: unknown key 'keywrds'" in log
