"""Many workers act as one crawler, and may come and go."""

import json
import signal
from collections import Counter

from support.cluster import Gate, repeats
from support.folders import paths_of
from support.product import wait_until
from support.web import Reply, page, robots, tree


def test_three_workers_keep_one_clock_and_one_robots_txt_for_each_host(cluster, serve):
    routes = tree(10)
    rules = {"/robots.txt": robots("User-agent: *\nDisallow: /9")}
    sites = [serve(routes | rules, host=f"127.0.0.{number}") for number in (1, 2, 3)]
    cluster.start_control("--delay", 0.2, "--traps", "off")  # or the hosts pass for mirrors
    for number in range(3):
        cluster.start_worker("-s", f"USER_AGENT=worker{number}")
    cluster.joined(3)
    cluster.client.rpush("topic_spider:start_urls", *(site.url("/0") for site in sites))
    cluster.finish()
    for site in sites:
        assert min(site.gaps) >= 0.2
        assert sorted(site.paths) == sorted({*routes, *rules} - {"/9"})
    # The clocks were really shared: some host heard from several workers.
    assert max(len({hit.headers["user-agent"] for hit in site.hits}) for site in sites) > 1


def test_workers_come_and_go_and_share_one_site_up_to_its_limit(cluster, product, serve):
    routes = tree(50)
    gate = Gate(routes, passes=20)
    site = serve(gate.routes)
    cluster.start("--per-host", 6, "--concurrency", 4, seeds=[site.url("/0")], workers=1)
    gate.holds(4)
    arguments = ("-s", f"REDIS_URL={cluster.url}", "-s", "USER_AGENT=second", "-o", "own.jsonl")
    env = {"SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"}
    cluster.workers.append(product.start("scrapy", "crawl", "topic_spider", *arguments, env=env))
    gate.holds(6)

    def loads():
        return [node["in_flight"] for node in product.status()["nodes"]]

    wait_until(lambda: sorted(loads()) == [0, 2, 4], every=0.1)
    # The first worker's last report may be from an earlier moment with four in flight.
    wait_until(lambda: any(it["pages"] == 20 for it in product.status()["nodes"][1:]), every=0.1)
    assert gate.waiting == 6
    control, *workers = product.status()["nodes"]
    assert control["role"] == "control"
    assert sorted(worker["pages"] for worker in workers) == [0, 20]
    assert all(worker["memory_mb"] > 20 and worker["errors"] == 0 for worker in workers)
    table = product.read("status", product.out)
    assert "in flight  pages/s  CPU %" in table
    assert all(f":{worker.pid} " in table for worker in cluster.workers)

    first = cluster.workers.pop(0)
    first.send_signal(signal.SIGINT)
    assert "after 20 pages: the others go on" in product.finish(first).stderr
    gate.open()
    cluster.finish()  # well within the lease, since the first worker gave its URLs back
    cluster.assert_holds_once(routes)
    assert len(repeats(site)) == 4
    feed = [json.loads(line) for line in (product.home / "own.jsonl").read_text().splitlines()]
    agents = Counter(hit.headers["user-agent"] for hit in site.hits)
    assert len(set(paths_of(feed))) == agents["second"] == 30


def test_max_pages_is_exact(cluster, product, serve):
    site = serve(tree(200, wait=0.01))
    cluster.start("--per-host", 16, "--max-pages", 37, seeds=[site.url("/0")], workers=2)
    assert "reached --max-pages" in cluster.finish()[0]
    assert len(site.pages) == len(product.export()) == 37


def test_topics_and_warnings_travel_between_the_nodes(cluster, product, serve):
    (product.home / "pears.toml").write_text('name = "pears"\nkeywords = ["pear", "梨"]')
    (product.home / "trains.toml").write_text('name = "trains"\nkeywords = ["locomotive"]')
    (product.home / "noisy.py").write_text(
        "import logging\n"
        "class Pipeline:\n"
        "    def process_item(self, item):\n"
        "        logging.warning('Seen %s', item['title'])\n"
        "        return item\n"
    )
    site = serve(
        {
            "/": page("A list of things to read.", ["/pear", "/train", "/other", "/gone"]),
            "/pear": page("The pear is a fruit. A ripe pear is sweet. " * 9, title="Pear"),
            "/train": page("The locomotive pulls a train. " * 9, title="Locomotive"),
            "/other": page("The weather was fine all week. " * 9, title="Weather"),
            "/gone": Reply(status=404),
        }
    )
    cluster.start_control("--topic", "pears.toml,trains.toml", "--seeds", site.url())
    pipeline = 'ITEM_PIPELINES={"noisy.Pipeline": 30}'
    worker = cluster.start_worker("-s", pipeline, env={"PYTHONPATH": product.home})
    cluster.finish()
    assert {row["title"]: list(row["topics"]) for row in product.export()} == {
        "Pear": ["pears"],
        "Locomotive": ["trains"],
    }
    assert product.status()["failed"] == 1
    assert f":{worker.pid}: Seen Pear" in product.log()
    assert f":{worker.pid}: Seen Locomotive" in product.log()
