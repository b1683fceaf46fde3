"""Real signals at real crawls: nothing is lost, and nothing is stored twice."""

import random
import signal
import sqlite3
import time
from collections import Counter
from urllib.parse import urlsplit

import psutil
import pytest

from support.folders import archived_paths, paths_of, query
from support.product import wait_until
from support.web import in_turn, page, tree


def committed(folder):
    try:
        return {urlsplit(url).path for (url,) in query(folder, "SELECT url FROM pages")}
    except sqlite3.OperationalError:  # killed before it had made its tables
        return set()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(crawl):
    """SIGKILL the crawl alone, and return how many children had to end by themselves."""
    crawl.send_signal(signal.SIGSTOP)  # so that it starts no child that the list misses
    children = psutil.Process(crawl.pid).children(recursive=True)
    crawl.kill()
    crawl.communicate()
    assert crawl.returncode == -signal.SIGKILL
    wait_until(lambda: all(map(is_gone, children)), seconds=20)
    return len(children)


def test_twenty_kills_lose_nothing(product, serve):
    product.forks_children = False
    routes = tree(1500, wait=0.01)
    site = serve(routes)
    flags = ("--seeds", site.url("/0"), "--per-host", 6, "--concurrency", 8)
    dice = random.Random(7)
    children = 0
    for number in range(20):
        safe, seen = committed(product.out), len(site.hits)
        crawl = product.start_crawl(*flags)
        if number % 5 == 0:  # somewhere in start-up and recovery
            wait_until((product.out / "lock").exists)
            time.sleep(dice.uniform(0, 0.7))
        else:
            goal = seen + dice.randint(1, 40)
            wait_until(lambda goal=goal: len(site.hits) >= goal)
            time.sleep(dice.uniform(0, 0.02))
        children += kill(crawl)
        assert safe.isdisjoint(site.paths[seen:])
        assert safe <= committed(product.out)
    assert children >= 10
    assert 0 < len(committed(product.out)) < len(routes)
    assert product.status()["state"] == "killed"

    safe, seen = committed(product.out), len(site.hits)
    product.crawl(*flags)
    assert safe.isdisjoint(site.paths[seen:])
    assert paths_of(product.export()) == sorted(routes)
    assert archived_paths(product.out) == sorted(routes)
    assert len(site.pages) - len(routes) <= 20 * 8
    assert query(product.out, "PRAGMA integrity_check") == [("ok",)]
    assert product.status()["fetched"] == len(routes)


def test_the_page_budget_and_the_host_clock_hold_across_a_kill(product, serve):
    product.forks_children = False
    site = serve(tree(50))
    crawl = product.start_crawl("--seeds", site.url("/0"), "--max-pages", 2, "--delay", 3)
    wait_until(lambda: site.pages)
    kill(crawl)
    product.run("crawl", "--out", product.out)
    assert len(product.export()) == 2
    assert min(site.gaps) >= 3


def test_a_page_that_kills_the_crawler_ends_and_its_neighbours_do_not(product, serve):
    running = []

    def poison(hit):
        running[-1].kill()
        return page()

    neighbours = {f"/{number}": page(f"Neighbour {number}.", wait=0.3) for number in range(6)}
    site = serve({"/": page(links=[*neighbours, "/poison"]), "/poison": poison, **neighbours})
    for _ in range(8):
        running.append(product.start_crawl("--seeds", site.url(), "--per-host", 8))
        if product.finish(running[-1], check=False).returncode == 0:
            break
    assert Counter(site.pages)["/poison"] == 4
    assert paths_of(product.export()) == sorted(["/", *neighbours])
    assert product.status()["failed"] == 1


def test_a_killed_analyser_costs_no_page(product, serve):
    product.forks_children = False
    routes = tree(120, wait=0.01)
    site = serve(routes)
    crawl = product.start_crawl("--seeds", site.url("/0"), "--processes", 1)
    wait_until(lambda: len(site.pages) > 10)
    (analyser,) = psutil.Process(crawl.pid).children()
    analyser.kill()
    product.finish(crawl)
    assert paths_of(product.export()) == sorted(site.pages) == sorted(routes)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_does_not_wait_for_a_hanging_download(product, serve, interrupt):
    hanging = in_turn(page(wait=200), page("At last."))
    site = serve({"/": page(links=["/hangs"]), "/hangs": hanging})
    crawl = product.start_crawl("--seeds", site.url(), "--timeout", 200)
    wait_until(lambda: "/hangs" in site.paths)
    crawl.send_signal(interrupt)
    assert "interrupted" in product.finish(crawl, seconds=20).stderr
    assert (product.status()["queued"], product.status()["failed"]) == (1, 0)
    product.crawl()
    assert paths_of(product.export()) == ["/", "/hangs"]


@pytest.mark.parametrize("moment", ["start-up", "download"])
def test_an_early_or_impatient_interrupt_is_still_clean(product, serve, moment):
    site = serve({"/": page(wait=200)})
    crawl = product.start_crawl("--seeds", site.url())
    wait_until((product.out / "lock").exists if moment == "start-up" else lambda: site.pages)
    crawl.send_signal(signal.SIGINT)
    time.sleep(0.05)
    crawl.send_signal(signal.SIGINT)
    assert "interrupted" in product.finish(crawl, seconds=20).stderr
    assert product.status()["state"] == "shutdown"
    assert not (product.out / "running").exists()
