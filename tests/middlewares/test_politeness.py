"""Pace, as the servers' own logs show it. No test depends on the machine being fast."""

import threading
import time
from email.utils import formatdate
from itertools import pairwise

from support.fetching import fates, raw, seeds, set_aside, texts
from support.web import Reply, in_turn, page, redirect, robots, tree

DELAY = 0.2


def gaps(*sites):
    times = sorted(hit.at for site in sites for hit in site.hits)
    return [later - sooner for sooner, later in pairwise(times)]


def rests(site):
    """The time from each answer to the next request."""
    return [later.at - sooner.ended for sooner, later in pairwise(site.hits)]


def most_at_once(site):
    return max(sum(other.at <= hit.at < other.ended for other in site.hits) for hit in site.hits)


def fan(count, **more):
    return {"/": page(links=[f"/{n}" for n in range(count)]), "*": page(**more)}


def test_every_kind_of_request_waits_for_its_hosts_clock(serve, product, record_property):
    target = serve(
        {
            "/": page(links=["/flaky", "/dropped", "/moved"]),
            "/flaky": in_turn(Reply(status=500), page()),
            "/dropped": in_turn(raw(b""), page()),
            "/moved": redirect("/new"),
            "/rules.txt": robots("User-agent: *\nDisallow: /private"),
            "*": page(),
        }
    )
    second_port = serve(fan(2))
    elsewhere = serve(
        {
            "/robots.txt": redirect(target.url("/rules.txt")),
            "/": page(links=["/a", "/b", "/private"]),
            "/a": redirect(target.url("/from-a")),
            "/b": redirect(target.url("/from-b"), 301),
        },
        "127.0.0.2",
    )
    product.crawl("--delay", DELAY, *seeds(target.url(), second_port.url(), elsewhere.url()))

    once = ["/robots.txt", "/rules.txt", "/", "/moved", "/new", "/from-a", "/from-b"]
    assert sorted(target.paths) == sorted(once + ["/flaky", "/dropped"] * 2)
    assert sorted(second_port.paths) == ["/", "/0", "/1", "/robots.txt"]
    assert sorted(elsewhere.paths) == ["/", "/a", "/b", "/robots.txt"]
    dropped = target.paths.index("/dropped")
    assert target.hits[dropped].client_port == target.hits[dropped - 1].client_port
    smallest = min(gaps(target, second_port) + gaps(elsewhere))
    record_property("smallest_gap", smallest)
    assert smallest >= DELAY


def test_a_busy_crawl_sends_nothing_before_its_time(serve, product):
    """Storing so many links takes long, so hosts are leased before they wake."""

    def crowded(host, n):
        return page(links=[f"/{n + 1}", *(f"/no/{host}/{n}/{link}" for link in range(1500))])

    sites = [
        serve({f"/{n}": crowded(host, n) for n in range(4)}, f"127.0.0.{host}")
        for host in range(1, 13)
    ]
    product.crawl("--delay", 0.6, "--deny", "/no/", *seeds(*(site.url("/0") for site in sites)))

    for site in sites:
        assert site.paths == ["/robots.txt", "/0", "/1", "/2", "/3", "/4"]
        assert min(gaps(site)) >= 0.6


def test_overlapping_downloads_keep_the_gap(serve, product, record_property):
    ports = [serve(fan(3, wait=0.9)) for _ in range(2)]
    product.crawl("--delay", 0.3, "--per-host", 4, *seeds(*(site.url() for site in ports)))

    hits = sorted((hit for site in ports for hit in site.hits), key=lambda hit: hit.at)
    assert len(hits) == 10
    assert any(later.at < sooner.ended for sooner, later in pairwise(hits))
    record_property("smallest_gap", min(gaps(*ports)))
    # Here the gap runs from the sending, and a busy server's thread can note a request late.
    assert min(gaps(*ports)) >= 0.3 - 0.1
    assert hits[-1].at - hits[0].at >= 9 * 0.3


def test_a_slow_host_takes_its_places_and_no_more(serve, product):
    quick = serve(tree(40), "127.0.0.2")
    full, done = threading.Event(), threading.Event()

    def stall(hit):
        if len(slow.pages) > 3:
            full.set()
        done.wait(30)
        return page()

    def hurry(hit):
        full.wait(30)
        if len(quick.pages) == 40:
            done.set()
        return pages[hit.path]

    pages, quick.routes = quick.routes, {"*": hurry}
    slow = serve(fan(20) | {"*": stall})
    flags = ("--per-host", 3, "--concurrency", 6, "--traps", "off")  # the slow pages are all alike
    product.crawl(*flags, *seeds(slow.url(), quick.url("/0")))

    assert (len(quick.pages), len(slow.pages)) == (40, 21)
    assert quick.hits[-1].at < min(hit.ended for hit in slow.hits[2:])
    assert most_at_once(slow) == 3


def test_a_host_gets_the_rest_that_it_asks_for_or_needs(serve, product):
    def busy_until_date(hit):
        now = time.time() - 7200  # the server's clock is wrong
        head = f"Date: {formatdate(now, usegmt=True)}\r\n"
        head += f"Retry-After: {formatdate(now + 2, usegmt=True)}\r\n"
        asked_before = dated.pages != ["/"]
        return page() if asked_before else raw(f"HTTP/1.1 503 Busy\r\n{head}\r\n".encode())

    delayed = serve(fan(2) | {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.6")})
    busy = Reply(status=429, headers={"Retry-After": "2"})
    counted = serve({"/": in_turn(busy, page())}, "127.0.0.2")
    dated = serve({"/": busy_until_date}, "127.0.0.3")
    failing = serve(fan(3) | {"*": in_turn(*[Reply(status=500)] * 3, page())}, "127.0.0.4")
    sluggish = serve(fan(1) | {"/": page(links=["/0"], wait=1.2)}, "127.0.0.5")
    plain = serve(fan(5, wait=0.05), "127.0.0.6")
    sites = (delayed, counted, dated, failing, sluggish, plain)
    product.crawl(*seeds(*(site.url() for site in sites)))

    assert len(texts(product)) == 3 + 1 + 1 + 4 + 2 + 6
    assert min(rests(delayed)) >= 0.6
    assert rests(counted)[1] >= 2
    assert rests(dated)[1] >= 2
    first, second, third = rests(failing)[2:5]
    assert first >= 0.25 and second >= 0.5 and third >= 1
    assert rests(sluggish)[1] >= 1.2
    assert most_at_once(plain) == 1


def test_the_next_run_tries_a_dead_host_but_honours_retry_after(serve, product):
    dead = serve({})
    dead.close()
    closed = serve({"/": Reply(status=503, headers={"Retry-After": "7200"})}, "127.0.0.2")
    healthy = serve({"/": page()}, "127.0.0.3")
    run = product.crawl("--retries", 0, *seeds(dead.url(), closed.url(), healthy.url()))

    assert set_aside(product) == {
        dead.origin: "cannot connect: Connection refused",
        closed.origin: "HTTP 503",
    }
    assert f"{dead.origin}: cannot connect" in run.stdout + run.stderr
    assert fates(product)[dead.url()].startswith("queued")

    serve({"/": page()}, port=dead.port)
    product.crawl()
    assert set(texts(product)) == {healthy.url(), dead.url()}
    assert closed.paths == ["/robots.txt", "/"]
    assert set_aside(product) == {closed.origin: "HTTP 503"}
