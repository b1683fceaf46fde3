"""Steering a crawl through the real command line."""

import threading

from focuscrawl.relevance.links.model import LinkModel
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.models import load_models
from support.product import LOOPBACK, wait_until
from support.subjects import BREAD, SKY, magazine, paths, prose
from support.web import NOT_FOUND

LIGHT = ("--processes", 0)


def exported(product, site, topic=None):
    rows = (row for row in product.export() if topic is None or topic in row["topics"])
    return {row["url"].removeprefix(site.origin) for row in rows}


def test_a_drafted_topic_is_crawled_explained_and_corrected(product, serve):
    site = serve(magazine(sky=5, bread=5))
    (product.home / "saved.txt").write_text(prose("sky", 99), "utf-16")
    pages = ("saved.txt", site.url("/sky/4"), "--counter", site.url("/"))
    flags = ("--name", "星空", "--seeds", site.url(), "--delay", 0, "--networks", LOOPBACK)
    draft = product.run("topic", "suggest", *pages, *flags).stdout
    (product.home / "sky.toml").write_text(draft, "utf-8")
    product.crawl("--topic", "sky.toml", "--max-pages", 11, *LIGHT)
    assert exported(product, site, "星空") == paths("sky", 5)

    story = product.read("why", product.out, site.url("/bread/1"))
    assert "Dropped: its score" in story
    assert story.endswith(f"  {site.url('/bread/0')}\n  {site.url('/bread/1')}\n")

    said = product.run("label", product.out, site.url("/bread/1"), "--topic", "星空", "yes").stderr
    assert "Pages kept by '星空': 10, from 5.\n  Now kept: bread 0; bread " in said
    assert exported(product, site) == paths("sky", 5) | paths("bread", 5)
    assert "yes already" in product.run("label", product.out, site.url("/bread/1"), "YES").stderr


def test_a_running_crawl_takes_a_label_and_a_threshold(product, serve):
    gate = threading.Event()
    routes = magazine(sky=4, bread=4)
    routes["/slow"] = lambda hit: gate.wait(120) and NOT_FOUND
    site, slow = serve(routes), serve(routes, "127.0.0.2")
    seeds = f"{site.url()},{slow.url('/slow')}"
    flags = ("--keywords", SKY, "--seeds", seeds, "--archive", "all", "--timeout", 120, *LIGHT)
    crawl = product.start_crawl(*flags)
    wait_until(lambda: len(site.pages) == 9 and product.status()["fetched"] == 9)
    assert "Now dropped" in product.run("label", product.out, site.url("/sky/1"), "no").stderr
    product.run("edit", product.out, "--threshold", 0)
    gate.set()
    product.finish(crawl)
    assert exported(product, site) == set(routes) - {"/sky/1", "/slow"}
    assert len(site.pages) == 9


def test_two_topics_share_each_fetch_and_the_hosts_clock(product, serve):
    site = serve(magazine(sky=30, bread=30, rail=30))
    for name, keywords, budget in ("sky", SKY, 4), ("bread", BREAD, 9):
        text = f'name = "{name}"\nkeywords = "{keywords}"\nmax_pages = {budget}'
        (product.home / f"{name}.toml").write_text(text)
    flags = ("--topic", "sky.toml", "--topic", "bread.toml", "--seeds", site.url(), *LIGHT)
    assert "their own max_pages" in product.crawl(*flags, "--delay", 0.05).stderr
    assert len(site.pages) == len(set(site.pages)) == 13
    assert min(site.gaps) >= 0.05
    kept = product.status()["topics"]
    assert 0 < kept["sky"] < kept["bread"]

    refused = product.run("label", product.out, site.url(), "yes", check=False)
    assert refused.returncode == 1
    assert "name the topic with --topic; the crawl has sky, bread" in refused.stderr


def test_an_exhausted_topic_ends_the_crawl_and_its_model_starts_another(product, serve):
    site = serve(magazine(sky=6, rail=120))
    (product.home / "words.txt").write_bytes(SKY.replace(",", "、\r\n").encode("gbk"))
    flags = ("--keywords", "words.txt", "--seeds", site.url(), *LIGHT)
    said = product.crawl(*flags, "--min-harvest", 0.1, "--harvest-window", 12).stderr
    assert "the topic looks exhausted" in said
    assert exported(product, site) == paths("sky", 6)
    assert len(site.pages) < 60

    first, product.out = product.out, product.home / "second"
    product.crawl(*flags, "--model", first, "--seeds", site.url("/sky/5"), "--max-pages", 2)
    with Folder(product.out).reading() as db:
        (saved,) = load_models(db).values()
    assert LinkModel.from_bytes(saved.arrays).lexicon.pages > 12
