"""Endless sites end, and long ones do not."""

import calendar
import itertools
import random
import re
from datetime import date, timedelta

import pytest

from support.dryweb import HOME, sitemap, story, words
from support.web import Reply, page, redirect

TOKENS = (f"{random.Random(n).getrandbits(64):016x}" for n in itertools.count())


def number_in(url):
    return int((re.findall(r"\d+", url) or [0])[-1])


def months_both_ways(url):
    year, month = map(int, re.findall(r"\d+", url)[:2] or (2026, 6))
    around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    name = f"{calendar.month_name[month]} {year}"
    links = [f"/whats-on/{y}/{m + 1:02}/" for y, m in around]
    return page(f"Nothing is planned for {name}.", links, f"Diary for {name}")


def month_grid(url):
    year, month = map(int, re.findall(r"\d+", url)[:2] or (2026, 6))
    if "d=" in url:
        return page(f"{year}年{month}月{number_in(url)}日暂无安排。", title="日程")
    days = [(f"/rili.asp?y={year}&m={month}&d={day}", day) for day in range(1, 29)]
    following = f"/rili.asp?y={year + month // 12}&m={month % 12 + 1}"
    grid = calendar.HTMLCalendar().formatmonth(year, month)
    return page(grid, [*days, (following, "下月")], f"{year}年{month}月")


def timestamps(url):
    at = number_in(url) or 1_700_000_000
    day = date(1970, 1, 1) + timedelta(seconds=at)
    return page(f"No bookings on {day:%A, %d %B %Y}.", [f"/rooms?at={at + 86_400}"], "Rooms")


def empty_results(url):
    at = number_in(url)
    pager = [(f"/find?page={n}", n) for n in range(at + 1, at + 6)]
    return page(f"Page {at}: your search gave no results.", pager, "Search")


def new_tokens(url):
    path = url.partition("?")[0]
    return story(path, [f"/{name}?visitor={next(TOKENS)}" for name in ("news", "shop", "help")])


def facets(url):
    chosen = re.findall(r"f\d+=on", url)
    more = [f"f{n}=on" for n in range(12) if f"f{n}=on" not in chosen]
    return story("shoes", [("/shoes?" + "&".join(sorted([*chosen, f])), f[:-3]) for f in more])


TRAPS = {
    "months both ways": (months_both_ways, 60),
    "a grid with a page for each day": (month_grid, 120),
    "days as timestamps": (timestamps, 60),
    "a pager past the last result": (empty_results, 130),
    "a token of an unknown name": (new_tokens, 60),
    "filters in any combination": (facets, 250),
    "the same page at a growing path": (lambda url: story("home", ["a/", "b/"]), 100),
    "a soft 404 in known words": (lambda url: page("Page not found", ["more/"], "404"), 2),
    "a soft 404 in other words": (lambda url: page("Dang, we lost that one.", ["help/"]), 20),
    "a soft 404 that quotes the path": (lambda url: page(f"No luck: {url[-30:]}", ["help/"]), 20),
    "a growing query": (lambda url: page("Choose a language.", [f"{url}&lang=en"]), 20),
    "endless redirects": (lambda url: redirect(f"/hop/{number_in(url) + 1}"), 15),
    "endless sitemap indexes": (
        lambda url: sitemap(f"{HOME}/map-{number_in(url) + 1}.xml", of="sitemap"),
        60,
    ),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends(web, name):
    route, most = TRAPS[name]
    web.routes = {"*": route}
    web.crawl("/?" if name == "a growing query" else "/")
    assert web.reason == "finished"
    assert len(web.asked) <= most


def chain(make, length=90, path="/item?id={}"):
    def route(url):
        at = number_in(url)
        return make(at, [path.format(at + 1)] if at < length else [])

    return route


def readings(at, links):
    dice = random.Random(at)
    rows = "".join(f"<tr><td>{hour}:00<td>{dice.randrange(99)}" for hour in range(24))
    return page(f"<table>{rows}</table>", links, "Humidity")


def photo(at, links):
    return page(f'<img src="/photos/{at}.jpg" width="900"> Photo {at}', links, "Gallery")


RUNS = {
    "stories": chain(story),
    "dated stories": chain(story, path="/2026/05/post-{}"),
    "one-line notices": chain(lambda at, links: page(words(at, 2), links)),
    "tables of small numbers": chain(readings, path="/log?day={}"),
    "photographs": chain(photo),
    "a diary with long gaps": chain(
        lambda at, links: page("No entry.", links) if at % 10 else story(at, links),
        path="/diary?day={}",
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_long_run_of_real_pages_is_fetched_whole(web, name):
    web.routes = {"*": RUNS[name]}
    assert len(web.crawl().asked) == 91


def test_bare_lists_are_paid_for_by_their_articles(web):
    lists = chain(lambda at, links: page("", [f"/post/{at}", *links]), path="/list?page={}")
    web.routes = {"*": lambda url: story(url) if "post" in url else lists(url)}
    assert "/post/90" in web.crawl().rows()


def test_endless_subdomains_end_though_each_says_something_new(web):
    web.routes = {"*": lambda url: story(url, [f"http://{next(TOKENS)}.farm.test/" for _ in "ab"])}
    web.crawl()
    assert web.reason == "finished"
    assert len(web.asked) < 100
    assert web.status.traps == ["domain farm.test"]


def test_the_many_hosts_of_a_university_are_no_trap(web):
    hosts = [f"http://school{n}.site.test/" for n in range(120)]
    web.routes = {"/": story("home", hosts), "*": lambda url: story(url, [f"{HOME}/"])}
    assert len(web.crawl().rows()) == 121


def trap_then_story():
    """A run of empty pages, and only afterwards a real page with an address of the same form."""
    steps = {f"/step/s{'x' * n}": story(n, [f"/step/s{'x' * (n + 1)}"]) for n in range(70)}
    return steps | {
        "/": story("home", ["/view?id=1000", "/step/s"]),
        f"/step/s{'x' * 70}": story("last", ["/view?id=7"]),
        "/view?id=7": story("real"),
        "*": lambda url: page("No record.", [f"/view?id={number_in(url) + 1}"]),
    }


def test_a_real_page_is_fetched_though_a_trap_has_spent_its_pattern(web):
    web.routes = trap_then_story()
    assert "/view?id=7" in web.crawl().rows()
    assert web.status.traps == [f"pattern {HOME}/view?id"]


def test_a_suppression_outlasts_the_run_and_ends_with_traps_off(web):
    web.routes = {"*": chain(lambda at, links: page("No record.", links), 80)}
    suppressed = f"/item?id={len(web.crawl().asked)}"
    assert (web.why(suppressed).state, "likely a trap" in web.why(suppressed).rule) == (
        "refused",
        True,
    )
    assert web.crawl().asked == []
    assert web.crawl(traps="off").asked[-1] == "/item?id=80"


def test_traps_off_suppresses_no_subdomain(web):
    web.routes = {"*": chain(story, 70, "http://n{}.farm.test/")}
    assert len(web.crawl(traps="off").asked) == 71


def test_a_link_from_another_domain_lifts_a_suppression(web):
    web.routes = {"/*": chain(lambda at, links: page("No record.", links), 80)}
    suppressed = f"/item?id={len(web.crawl().asked)}"
    web.routes["http://other.test/"] = story("other", [f"{HOME}/item?id=1"])
    assert suppressed in web.crawl("http://other.test/").asked


def test_the_feeds_of_a_posts_comments_are_left_alone(web):
    feeds = ("/feed/", "/comments/feed/", "/tides/feed/")
    head = '<meta property="article:published_time" content="2024-03-05">' + "".join(
        f'<link rel="alternate" type="application/rss+xml" href="{url}">' for url in feeds
    )
    web.routes = {"/tides/": Reply(head + story("tides").body)}
    assert web.crawl("/tides/").asked == ["/tides/", "/feed/"]


def test_a_sitemap_cannot_flood_a_topic_crawl(web):
    def comets(at, links):
        return page(f"A comet and its orbit. {words(at)} The comet.", [(u, "comet") for u in links])

    announce = '<link rel="sitemap" href="/map.xml">'
    web.routes = {
        "/": Reply(announce + comets(0, ["/item?id=1"]).body),
        "/map.xml": sitemap(*(f"{HOME}/misc/{n}" for n in range(500)), f"{HOME}/comet-orbit"),
        "/comet-orbit": comets("listed", []),
        "*": lambda url: chain(comets, 10)(url) if "item" in url else story(url),
    }
    web.crawl(keywords="comet,orbit", max_pages=16)
    assert {"/item?id=10", "/comet-orbit"} <= set(web.asked)
