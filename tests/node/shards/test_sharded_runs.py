"""A crawl of four shards is one crawl, in a cluster and with no Redis."""

import json

from focuscrawl.frontier.redis.keys import list_crawls
from focuscrawl.storage import inbox
from support.cluster import NAME, Gate
from support.folders import archived_paths, paths_of
from support.forest import SHARDS, Forest, folders_of, host_in, query_all, stored_urls
from support.product import LOOPBACK, wait_until
from support.web import NOT_FOUND, Reply, page, redirect

FLAGS = ("--shards", SHARDS, "--index", "no", "--processes", 0)
SPIDER = """
import scrapy
from focuscrawl.spiders import topic_spider


class Mine(topic_spider.TopicSpider):
    name = "mine"

    async def start(self):
        yield scrapy.Request({first!r}, self.ask)

    def ask(self, response):
        yield scrapy.Request({second!r}, self.answer, method="POST", body="q", cb_kwargs={{"n": 7}})

    def answer(self, response, n):
        yield response.follow(f"/thanks/{{n}}")
"""


def test_a_cluster_is_steered_as_one_and_goes_on_without_redis(cluster, product, serve):
    forest = Forest(serve, 60)
    out, gate = product.out, Gate(forest.routes, passes=10)
    forest.routes |= gate.routes
    stranger = serve({"*": page()}, host_in(2, nth=1))
    forest.routes["/0"] = page(links=[*forest.urls[1:4], stranger.url("/")])
    feed = product.home / "feed.jsonl"
    feeds = ("-s", "FEEDS=" + json.dumps({str(feed): {"format": "jsonlines"}}))
    seeds = [site.url("/0") if n == 0 else site.url("/none") for n, site in enumerate(forest.sites)]
    cluster.start(*FLAGS, *feeds, "--scope", "seeds", "--max-pages", 25, seeds=seeds, workers=1)
    gate.holds(1)
    assert list(list_crawls(cluster.client)) == [NAME]

    product.read("pause", out)
    gate.open()
    wait_until(lambda: product.status()["fetched"] == len(set(forest.pages) - {"/none"}), every=0.1)
    assert product.status()["state"] == "paused" and product.status()["fetched"] < 25
    assert stranger.hits == []

    product.read("edit", out, "--seeds", stranger.url("/seed"), "--max-pages", 40)
    assert {it for (it,) in query_all(out, "SELECT count(*) FROM seeds")} == {len(seeds) + 1}
    wrong = inbox.send(out / "inbox", "retry", {"ticket": "t", "state": ["done"]})
    wait_until(lambda: not wrong.exists())
    assert "cannot be retried" in inbox.why_rejected(wrong)

    product.read("resume", "--redis", cluster.url)
    assert "reached --max-pages" in cluster.finish()[0]
    assert len(stored_urls(out)) == 40
    fed = [json.loads(line)["url"] for line in feed.read_text().splitlines()]
    assert len(fed) == len(set(fed)) and set(fed) >= {it["url"] for it in product.export()}

    product.crawl("--max-pages", "none")
    assert stored_urls(out) == sorted([*forest.urls, stranger.url("/"), stranger.url("/seed")])
    assert forest.repeats == ["/none"] and product.status()["state"] == "finished"


def test_each_topic_and_the_kept_pages_have_exact_budgets(product, serve):
    forest = Forest(serve, 120)
    topics = []
    for name, word, budget, seed in (("a", "orchards", 9, 1), ("b", "tree", 14, 2)):
        topics += ["--topic", path := product.home / f"{name}.toml"]
        lines = {
            "name": name,
            "keywords": [word],
            "max_pages": budget,
            "seeds": [forest.urls[seed]],
        }
        path.write_text("\n".join(f"{key} = {value!r}" for key, value in lines.items()))
    product.crawl(*FLAGS, *topics)
    lanes = query_all(product.out, "SELECT lane, pages FROM lanes")
    assert [sum(n for lane, n in lanes if lane == it) for it in "ab"] == [9, 14]
    assert len(forest.pages) == 23 and product.status()["state"] == "topic_pages"

    product.crawl("--keywords", "orchards", "--max-kept", 41)
    assert (product.status()["state"], len(product.export())) == ("max_kept", 41)


def test_the_harvest_that_ends_a_topic_is_the_whole_crawls(product, serve):
    forest = Forest(serve, 200)
    window = ("--min-harvest", 0.5, "--harvest-window", 20, "--concurrency", 2)
    product.crawl(*FLAGS, "--seeds", forest.urls[0], "--keywords", "telescope", *window)
    assert product.status()["state"] == "min_harvest"
    assert 20 <= len(forest.pages) < 30  # four windows of their own would take 80


def test_files_and_redirects_cross_shards(product, serve):
    home, cdn, mover, gate = (serve({}, host_in(shard)) for shard in range(SHARDS))
    picture = Reply(b"\x89PNG\r\n\x1a\n" + bytes(2000), type="image/png")
    sources = [cdn.url("/a.png"), mover.url("/b.png"), home.url("/c.png")]
    images = "".join(f'<img src="{it}" width="600" height="400" alt="A tree">' for it in sources)
    home.routes["/"] = page(f"{'Orchards in spring. ' * 40}{images}", [home.url("/members")])
    cdn.routes |= dict.fromkeys(("/a.png", "/real-b.png", "/real-c.png"), picture)
    mover.routes["/b.png"] = redirect(cdn.url("/real-b.png"))
    home.routes["/c.png"] = redirect(cdn.url("/real-c.png"))
    # It sends a visitor to another domain, which sends it back.
    home.routes["/members"] = lambda _: page() if gate.pages else redirect(gate.url("/stamp"))
    gate.routes["/stamp"] = redirect(home.url("/members"))
    product.crawl(*FLAGS, "--seeds", home.url("/"), "--attachments", "images")

    rows = product.export()
    assert paths_of(rows) == ["/", "/members"]
    (media,) = (row["media"] for row in rows if row["media"])
    assert [(it["url"], bool(it["archived"])) for it in media] == [(it, True) for it in sources]
    archived = [archived_paths(folder) for folder in folders_of(product.out)]
    assert archived == [["/", "/a.png", "/members", "/real-b.png", "/real-c.png"], [], [], []]


def test_a_spiders_own_requests_cross_shards(product, serve):
    first, second = (serve({"*": page()}, host_in(shard)) for shard in (3, 1))
    spider = product.home / "mine.py"
    spider.write_text(SPIDER.format(first=first.url("/"), second=second.url("/form")))
    given = {"out": product.out, "shards": SHARDS, "delay": 0, "networks": LOOPBACK, "index": "no"}
    arguments = [f"-a{name}={value}" for name, value in given.items()]
    product.finish(product.start("scrapy", "runspider", spider, *arguments))
    posted = [(hit.path, hit.body) for hit in second.hits[1:]]
    assert (first.pages, posted) == (["/"], [("/form", b"q"), ("/thanks/7", b"")])


def test_a_recrawl_has_one_budget_and_follows_new_links_to_other_shards(product, serve):
    forest = Forest(serve, 24)
    product.crawl(*FLAGS, "--seeds", forest.urls[0])
    product.run("recrawl", product.out, "--all", "--max-pages", 7)
    assert (len(forest.pages), product.status()["state"]) == (24 + 7, "recrawl_pages")

    news = forest.sites[3].url("/news")
    forest.routes |= {"/0": page(links=[*forest.urls[1:4], news]), "/news": page("Fresh news.")}
    product.run("recrawl", product.out, "--all")
    assert news in stored_urls(product.out) and product.status()["state"] == "recrawled"


def test_a_host_that_is_away_in_one_shard_leaves_the_crawl_unfinished(product, serve):
    forest = Forest(serve, 12)
    forest.sites[2].close()
    flags = ("--seeds", forest.urls[0], "--retries", 0, "--patience", 0, "--strict")
    done = product.crawl(*FLAGS, *flags, check=False)
    assert done.returncode == 1 and product.status()["state"] == "unfinished"
    assert forest.sites[2].origin in done.stderr


def test_the_number_of_shards_is_fixed_and_a_shard_is_no_crawl(product, serve):
    site = serve({"*": NOT_FOUND})
    product.crawl(*FLAGS, "--seeds", site.url("/"), "--max-pages", 0)
    other = product.crawl("--shards", 2, check=False)
    assert other.returncode == 1 and "has 4 shards" in other.stderr and "reshard" in other.stderr
    inner = product.run("crawl", "--out", folders_of(product.out)[0], check=False)
    assert inner.returncode == 1 and "is one shard of a crawl" in inner.stderr
    assert site.hits == []
