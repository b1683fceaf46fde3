"""Spiders that know nothing of focuscrawl run on its frontier, by settings alone."""

import json
import shutil
import socket
from pathlib import Path

import pytest

from focuscrawl.query.why.explanation import explain
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.view import viewing
from support.cluster import Cluster, Gate, repeats
from support.product import LOOPBACK, wait_until
from support.redis import RedisServer
from support.web import Reply, in_turn, page, redirect, robots, tree

EXAMPLE = Path(__file__).parents[2] / "examples" / "from_scrapy_redis"
PROJECT = """
import scrapy
from scrapy.exceptions import DontCloseSpider
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

ADDONS = {"focuscrawl.addon.Addon": 0}
SPIDER_MODULES = ["mine"]
LOG_LEVEL = "WARNING"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
FOCUSCRAWL_OUT = "crawls/%(name)s"
FOCUSCRAWL_NETWORKS = "127.0.0.0/8"
FOCUSCRAWL_DELAY = 0
FEEDS = {"%(name)s.jsonl": {"format": "jsonlines"}}


class Walker(scrapy.Spider):
    name = "walker"
    custom_settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 3}

    async def start(self):
        yield scrapy.Request(self.url, self.node, cb_kwargs={"way": ()}, dont_filter=True)

    def node(self, response, way):
        assert type(way) is tuple
        way += (int(response.url.rpartition("/")[2]),)
        yield {"way": way}
        yield from response.follow_all(css="a", callback=self.node, cb_kwargs={"way": way})


class Ruled(CrawlSpider):
    name = "ruled"
    rules = [Rule(LinkExtractor(deny_extensions=()), "found", follow=True, errback="lost")]

    @classmethod
    def from_crawler(cls, crawler, *args, **kwargs):
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.start_urls, spider.more = [spider.url], ["when-idle"]
        crawler.signals.connect(spider.idle, scrapy.signals.spider_idle)
        return spider

    def idle(self):
        if self.more:
            self.crawler.engine.crawl(scrapy.Request(self.url + self.more.pop(), self.found))
            raise DontCloseSpider

    def found(self, response):
        yield {"url": response.url, "anchor": response.meta.get("link_text")}

    def lost(self, failure):
        yield {"url": failure.request.url, "error": failure.type.__name__}


class Mapped(SitemapSpider):
    name = "mapped"

    def __init__(self, url):
        self.sitemap_urls = [url + "robots.txt"]
        super().__init__()

    def parse(self, response):
        yield {"url": response.url}


class Unstorable(scrapy.Spider):
    name = "unstorable"

    async def start(self):
        yield scrapy.Request(self.url, meta={"hook": lambda: None})
        yield scrapy.Request(self.url + "0")

    def parse(self, response):
        yield {"url": response.url}


class Local(scrapy.Spider):
    name = "local"
    start_urls = ["data:,text"]


class Wary(scrapy.Spider):
    name = "wary"
    custom_settings = {"RETRY_TIMES": 0, "HTTPAUTH_PASS": "secret"}
    handle_httpstatus_list = [302, 404]

    async def start(self):
        for url in (self.dead, *(self.url + path for path in ("moved", "long", "cut"))):
            yield scrapy.Request(url, errback=self.lost, cookies={"id": "1"}, dont_filter=True)

    def parse(self, response):
        yield {"url": response.url, "got": len(response.body)}
        if response.status == 302:
            headers = {"Cookie": response.request.headers["Cookie"]}
            yield response.follow("/by-hand", headers=headers, meta={"dont_merge_cookies": True})

    def lost(self, failure):
        yield {"url": failure.request.url, "got": failure.type.__name__}
        if failure.request.url.endswith("cut"):
            yield scrapy.Request(self.mirror, headers=failure.request.headers)
"""


@pytest.fixture
def env(product):
    (product.home / "mine.py").write_text(PROJECT)
    return {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": product.home}


@pytest.fixture
def start(product, env):
    return lambda name, url, *flags: product.start(
        "scrapy", "crawl", name, f"-aurl={url}", *flags, env=env
    )


def items(*files):
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def test_five_kills_lose_no_page_and_no_callback_argument(product, serve, start):
    gate = Gate(tree(120), passes=0)
    site = serve(gate.routes)
    for _ in range(5):
        process, before = start("walker", site.url("/0")), len(site.pages)
        gate.open(15)
        wait_until(lambda: len(site.pages) > before + 15 - 3)  # noqa: B023
        process.kill()
        process.communicate()
    gate.open()
    said = product.finish(start("walker", site.url("/0"))).stderr

    ways = {item["way"][-1]: item["way"] for item in items(product.home / "walker.jsonl")}
    assert sorted(ways) == list(range(120))
    assert all(way[:-1] == ways[(way[-1] - 1) // 3] for way in ways.values() if way != [0])
    assert len(site.pages) < 120 + 5 * 15
    assert said.startswith("Finished") and "Fetched 120 pages." in said


def test_rules_errbacks_redirects_retries_and_idle_handlers_work(product, serve, start):
    links = [("/moved", "old"), ("/flaky", "x"), ("/gone", "x"), ("/secret", "x"), ("/a.zip", "z")]
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /secret"),
            "/": page(links=links),
            "/moved": redirect("/new"),
            "/flaky": in_turn(Reply(status=500), page(links=["/flaky", "/new"])),
            "/gone": Reply(status=404),
            "/a.zip": Reply(b"PK", type="application/zip"),
            "*": page(),
        }
    )
    product.finish(start("ruled", site.url(), "-sFOCUSCRAWL_DELAY=0.1"))
    found = items(product.home / "ruled.jsonl")
    assert sorted((it.pop("url").removeprefix(site.origin), *it.values()) for it in found) == [
        ("/a.zip", "z"),
        ("/flaky", "x"),
        ("/gone", "HttpError"),
        ("/new", "old"),
        ("/secret", "IgnoreRequest"),
        ("/when-idle", None),
    ]
    assert repeats(site) == ["/flaky"]
    assert "/secret" not in site.paths
    assert min(site.gaps) >= 0.1

    other = start("walker", site.url(), "-sFOCUSCRAWL_OUT=crawls/ruled")
    assert "is the folder of `scrapy crawl ruled`" in product.finish(other, check=False).stderr
    assert other.returncode == 1


def test_a_sitemap_spider_reads_its_own_sitemaps(product, serve, start):
    site = serve({"*": page()})
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in ("/a", "/b"))
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.url('/map.xml')}")
    site.routes["/map.xml"] = Reply(f"<urlset>{entries}</urlset>", type="application/xml")
    product.finish(start("mapped", site.url()))
    urls = sorted(item["url"] for item in items(product.home / "mapped.jsonl"))
    assert urls == [site.url("/a"), site.url("/b")]


def test_a_request_that_cannot_be_stored_fails_the_run_but_not_the_others(product, serve, start):
    site = serve({"*": page()})
    done = product.finish(start("unstorable", site.url()), check=False)
    assert done.returncode == 1
    assert "meta['hook']: <lambda> is no method of the spider" in done.stderr
    assert items(product.home / "unstorable.jsonl") == [{"url": site.url("/0")}]


def test_errors_reach_the_spider_as_in_scrapy_and_a_second_run_keeps_the_feed(
    product, serve, start
):
    cut = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\npart"
    mirror = serve({"*": Reply("copy")}, host="127.0.0.2")
    site = serve(
        {
            "/moved": redirect("/new", body="moved"),
            "/long": Reply("x" * 900_000, 404),
            "/cut": Reply(raw=lambda connection: connection.sendall(cut)),
            "/by-hand": Reply("in"),
        }
    )
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.3", 0))
        dead = f"http://127.0.0.3:{deaf.getsockname()[1]}/"
        flags = f"-adead={dead}", f"-amirror={mirror.url()}", "-Oout.jsonl"
        flags += (f"-sHTTPAUTH_DOMAIN={site.host}:{site.port}",)
        assert "finished crawl" not in product.finish(start("wary", site.url(), *flags)).stderr
        first = items(product.home / "out.jsonl")
        assert "finished crawl" in product.finish(start("wary", site.url(), *flags)).stderr
    assert sorted((it["url"].removeprefix(site.origin), it["got"]) for it in first) == [
        ("/by-hand", 2),
        ("/cut", "ResponseDataLossError"),
        ("/long", 900_000),
        ("/moved", 5),
        (mirror.url(), 4),
        (dead, "DownloadConnectionRefusedError"),
    ]
    assert items(product.home / "out.1.jsonl") == first
    assert all("authorization" in hit.headers for hit in site.hits)
    assert not any("authorization" in hit.headers for hit in mirror.hits)
    assert site.hits[site.paths.index("/by-hand")].headers["cookie"] == "id=1"

    folder = product.home / "crawls" / "wary"
    with viewing(Folder(folder)) as view:
        stories = [explain(view, site.url(path)) for path in ("/moved", "/by-hand")]
    assert [(it.state, it.similar, it.given_as) for it in stories] == [("fetched", None, None)] * 2
    assert "holds no pages" in product.run("export", folder, check=False).stderr


def test_scrapy_parse_leaves_the_folder_alone(product, serve, env):
    site = serve({"*": page()})
    command = "scrapy", "parse", "--spider=unstorable", site.url("/0")
    assert site.url("/0") in product.finish(product.start(*command, env=env)).stdout
    assert not (product.home / "crawls").exists()


def test_a_cluster_whose_only_start_request_is_not_http_ends_with_an_error(product, start):
    with RedisServer(product.home / "redis") as redis:
        done = product.finish(start("local", "", f"-sREDIS_URL={redis.url}"), check=False)
    assert done.returncode == 1
    assert "<GET data:,text>: not an http or https URL" in done.stderr


def test_a_redis_spider_on_three_workers_outlives_a_kill_and_keeps_the_delay(product, serve):
    shutil.copytree(EXAMPLE, product.home, dirs_exist_ok=True)
    gate = Gate(tree(60), passes=20)
    site = serve(gate.routes)
    with RedisServer(product.home / "redis", "appendonly yes") as redis, redis.client() as client:
        settings = {
            "REDIS_URL": redis.url,
            "DOWNLOAD_DELAY": 0.05,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 3,
            "CONCURRENT_REQUESTS": 1,
            "FOCUSCRAWL_NETWORKS": LOOPBACK,
            "FOCUSCRAWL_LEASE": 3,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": 0,
            "REMOTE_CONTROL_ENABLED": 0,
        }
        flags = [f"-s{name}={value}" for name, value in settings.items()]

        def node(number):
            return product.start("scrapy", "crawl", "titles", f"-o{number}.jsonl", *flags)

        cluster = Cluster(product, redis.url, client, "titles")
        cluster.control = node(0)
        cluster.joined(1)
        cluster.workers = [node(1), node(2)]
        cluster.joined(3)
        client.rpush("titles:start_urls", "{broken", json.dumps({"url": site.url("/0")}))
        gate.holds(3)  # so each worker has a page in hand
        cluster.kill(cluster.workers[0])
        gate.open()
        said = cluster.finish()
        assert not client.exists("titles:start_urls")

    feeds = [items(product.home / f"{number}.jsonl") for number in range(3)]
    parents = {item["url"]: item["from"] for feed in feeds for item in feed}
    assert parents == {
        site.url(f"/{n}"): site.url(f"/{(n - 1) // 3}") if n else None for n in range(60)
    }
    assert feeds[0] and feeds[2]
    assert len(repeats(site)) == 1
    assert min(site.gaps) >= 0.05
    assert "skipped the entry b'{broken'" in said[0] and "Finished" in said[0]
