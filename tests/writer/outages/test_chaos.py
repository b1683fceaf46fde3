"""Outages of every kind, kills and resumes, on webs where a lost page loses its subtree."""

import random
import threading

import pytest

from focuscrawl.core.frontier import Limits
from focuscrawl.frontier.sqlite.host_reports import hosts_of
from support.dryweb import DAY
from support.folders import archived_paths, paths_of
from support.outages import FAILURES, KINDS, MAINTENANCE, SHUT, orchard
from support.product import wait_until
from support.proxy import Proxy
from support.web import NOT_FOUND, Reply, robots

ORIGINS = ("http://a.test", "http://b.test")
SIZE = 40


@pytest.mark.parametrize("seed", range(3))
def test_in_simulated_time(web, seed):
    dice = random.Random(seed)
    web.routes = orchard(SIZE, ORIGINS[0]) | orchard(SIZE, ORIGINS[1])
    coming, outages = dice.sample(KINDS, len(KINDS)), {}  # by origin: its kind, and its end

    def outage(origin):
        if web.now >= outages.get(origin, (None, 0))[1]:
            outages.pop(origin, None)
            # One 404 at the very end is believed, so the last pages are spared.
            stored = sum(host.pages for host in hosts_of([web.writer.db], Limits(), origin))
            if coming and stored < SIZE - 2 and dice.random() < 0.2:
                outages[origin] = coming.pop(), web.now + dice.choice((10, 100, 1000, 5000))
        return outages.get(origin, (None,))[0]

    web.outage = outage
    web.open(seeds=[f"{origin}/0" for origin in ORIGINS], patience="20m", traps="off")
    for _ in range(100):
        web.run(most=dice.randint(3, 60))
        if web.status.state == "finished":
            break
        assert "Finished" not in web.summary
        dice.choice((web.kill, web.close))()
        web.now += dice.choice((1, 600, DAY))  # after a day, robots.txt is read again
        web.open()
    assert not coming
    assert (web.status.state, web.status.fetched) == ("finished", 2 * SIZE)
    assert {url: row["version"] for url, row in web.rows().items()} == dict.fromkeys(web.routes, 1)


class Troubled:
    """Answers for a site. An outage begins after some pages, and lasts for some requests."""

    def __init__(self, routes, kinds, dice):
        self._routes, self._kinds, self._dice = routes, list(kinds), dice
        self._lock = threading.Lock()
        self._kind, self._left = None, 4
        self.has_shut = False

    def prolong(self):
        """An outage that a run meets only once or twice passes for dead links."""
        with self._lock:
            self._left = max(self._left, 4) if self._kind else self._left

    def __call__(self, hit):
        if hit.path == "/robots.txt":
            is_first, self.has_shut = not self.has_shut, True
            return robots(SHUT) if is_first and "robots" in self._kinds else NOT_FOUND
        if hit.path == "/maintenance":
            return MAINTENANCE
        with self._lock:
            if not self._left:
                is_well = self._kind or not self._kinds
                self._kind = None if is_well else self._kinds.pop()
                self._left = self._dice.randint(3, 5) if self._kind in ("403", "404") else 3
                self._left += 3 * (self._kind is None)
            self._left -= 1
            if self._kind == "network":
                return Reply(raw=lambda connection: None)
            return FAILURES.get(self._kind) or self._routes[hit.path]


def test_with_real_processes(product, serve):
    dice, sites, answers = random.Random(17), [], []
    for n, kinds in enumerate([("403", "redirect"), ("404", "network", "robots"), ("notice",)]):
        answer = Troubled(orchard(30, fan_out=4 + n, salt=n), kinds, random.Random(n))
        answers.append(answer)
        sites.append(serve({"*": answer, "/robots.txt": answer}, f"127.0.0.{n + 1}"))
    everything = sorted(f"/{n}" for n in range(30) for _ in sites)
    flags = ["--processes", 0, "--index", "no", "--strict"]
    flags += [word for site in sites for word in ("--seeds", site.url("/0"))]

    def hits():
        return sum(len(site.hits) for site in sites)

    for _ in range(3):
        enough, crawl = hits() + dice.randint(12, 25), product.start_crawl(*flags)
        wait_until(lambda: hits() >= enough or crawl.poll() is not None)  # noqa: B023
        crawl.kill()
        crawl.communicate()
        for answer in answers:
            answer.prolong()
        assert product.status()["state"] != "finished"
    for _ in range(3):
        run = product.crawl(*flags, check=False)
        is_whole = product.status()["fetched"] == len(everything)
        lost = product.read("urls", product.out, "--state", "failed,refused")
        assert is_whole or (run.returncode, run.stderr.count("Finished")) == (1, 0), lost
        if not run.returncode:
            break
    assert product.status()["state"] == "finished"
    assert archived_paths(product.out) == paths_of(product.export()) == everything


@pytest.mark.parametrize("status", [403, 502])
def test_a_proxy_that_refuses_is_named_and_passed_over(product, serve, status):
    routes = orchard(40)
    site, refusing = serve(routes), serve({"*": Reply("no", status)}, "127.0.0.2")
    with Proxy("127.0.0.3") as good:
        proxies = ("--proxy", good.address, "--proxy", refusing.origin)
        said = product.crawl("--seeds", site.url("/0"), "--processes", 0, *proxies).stderr
    assert paths_of(product.export()) == sorted(routes)
    assert f"this: the proxy {refusing.origin} fails where others succeed (HTTP {status})" in said
    assert len(refusing.hits) < 20


def test_a_status_that_may_be_the_only_proxys_own_names_it(product, serve):
    site = serve(orchard(1))
    broken = serve({"*": Reply("no", 502)}, "127.0.0.2")
    flags = ("--seeds", site.url("/0"), "--processes", 0, "--retries", 0, "--index", "no")
    said = product.crawl(*flags, "--proxy", broken.origin).stderr
    assert f"{site.origin}: robots.txt: through the proxy {broken.origin}: HTTP 502" in said
