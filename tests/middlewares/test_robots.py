import gzip
from itertools import count

from focuscrawl import __version__
from support.fetching import fates, raw, seeds, set_aside
from support.web import Reply, page, redirect, robots

RULES = "User-agent: *\nDisallow: /private\nDisallow: /内部资料\n"
GZIP = {"Content-Encoding": "gzip"}
PAGES = {"/": page(links=["/open", "/private"]), "*": page()}
OBEYED, OPEN, SHUT = ["/", "/open"], ["/", "/open", "/private"], []


def hops(length):
    paths = ["/robots.txt", *(f"/hop{n}" for n in range(length))]
    return dict(zip(paths, [*map(redirect, paths[1:]), robots(RULES)], strict=True))


def test_each_kind_of_robots_txt(serve, product):
    padding = "# nothing\n" * 50_000
    answers = {
        "plain": (robots(RULES), OBEYED),
        "served as HTML": (Reply(RULES), OBEYED),
        "BOM": (robots(RULES.encode("utf-8-sig")), OBEYED),
        "GBK": (robots(RULES.encode("gbk")), OBEYED),
        "gzip": (Reply(gzip.compress(RULES.encode()), headers=GZIP), OBEYED),
        "500 KiB": (robots(padding + RULES), OBEYED),
        "rules beyond the limit": (robots(RULES + padding * 4 + "Disallow: /\n"), OBEYED),
        "our own group": (
            robots("User-agent: *\nDisallow: /\n\nUser-agent: FocusCrawl\nDisallow: /private"),
            OBEYED,
        ),
        "another's group": (robots("User-agent: crawler\nDisallow: /"), OPEN),
        "401": (Reply(RULES, 401), OPEN),
        "404": (Reply(RULES, 404), OPEN),
        "404 in broken gzip": (Reply("not gzip", 404, headers=GZIP), OPEN),
        "redirect to a file": (redirect("file:///robots.txt"), OPEN),
        "429": (Reply(status=429), SHUT),
        "500": (Reply(status=500), SHUT),
        "broken gzip": (Reply("not gzip", headers=GZIP), SHUT),
        "cut short": (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *\n"), SHUT),
    }
    hosts = (f"127.0.0.{n}" for n in count(1))
    sites = {
        name: serve(PAGES | {"/robots.txt": reply}, next(hosts))
        for name, (reply, _) in answers.items()
    }
    five, six = (serve(PAGES | hops(length), next(hosts)) for length in (5, 6))
    everything = [*sites.values(), five, six]
    chinese = sites["GBK"].url("/内部资料")
    contact = ("--contact", "me@example.org")
    product.crawl("--retries", 0, *contact, *seeds(chinese, *(site.url() for site in everything)))

    assert {name: sorted(site.pages) for name, site in sites.items()} == {
        name: pages for name, (_, pages) in answers.items()
    }
    assert "/private" not in five.paths and "/open" in five.paths
    assert "/private" in six.paths and "/hop5" not in six.paths
    for site in everything:
        assert site.paths[0] == "/robots.txt" and site.paths.count("/robots.txt") == 1
    assert fates(product)[sites["plain"].url("/private")] == "refused: disallowed by robots.txt"
    aside = set_aside(product)
    assert set(aside) == {sites[name].origin for name in answers if answers[name][1] is SHUT}
    assert aside[sites["500"].origin] == "robots.txt: HTTP 500"
    agents = {hit.headers["user-agent"] for site in everything for hit in site.hits}
    assert agents == {f"focuscrawl/{__version__} (+me@example.org)"}


def test_rules_are_awaited_per_origin_and_can_be_ignored_later(serve, product):
    def recovering(hit):
        return Reply(status=503) if len(site.hits) == 1 else robots(RULES)

    site = serve(PAGES | {"/robots.txt": recovering})
    other_port = serve(PAGES)
    product.crawl("--per-host", 4, *seeds(site.url(), site.url("/open"), other_port.url()))
    assert site.paths[:2] == ["/robots.txt"] * 2 and sorted(site.paths[2:]) == OBEYED
    assert sorted(other_port.paths) == [*OPEN, "/robots.txt"]

    unasked = serve(PAGES | {"/robots.txt": robots("User-agent: *\nDisallow: /")})
    product.crawl("--robots", "ignore", *seeds(unasked.url()))
    assert site.paths[4:] == ["/private"]
    assert sorted(unasked.paths) == OPEN
