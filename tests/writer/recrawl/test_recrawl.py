"""What a recrawl visits, and what it makes of each answer."""

import itertools
from dataclasses import replace

import pytest

from focuscrawl.extract import analyze
from focuscrawl.extract.html.webpage import read_html
from support.dryweb import DAY, HOME, feed, sitemap, story, words
from support.web import NOT_FOUND, Reply, page, redirect

PAGES = ["/a", "/b", "/c"]


@pytest.fixture
def site(web):
    web.routes = {"/": story("home", PAGES)} | {path: story(path) for path in PAGES}
    return web.crawl()


def comets(seed, links=()):
    return page(f"A comet and its orbit. {words(seed)} The comet.", links, "Comet orbit")


def listing(*paths):
    return page("", [(path, words(path, 1)) for path in paths], "Index")


def test_nothing_is_due_at_once_and_an_unchanged_page_costs_a_304(site):
    assert (site.recrawl(), site.asked) == ({}, [])
    assert site.recrawl(days=1) == {}
    assert sorted(site.asked) == sorted(site.unchanged) == ["/", *PAGES]
    assert site.status.visits == {"unchanged": 4}


def test_a_change_behind_an_unchanged_hub_is_a_new_version(site):
    site.routes["/b"] = story("/b", more=" Amended.")
    assert site.recrawl(days=1) == {"/b": "changed"}
    assert "/" in site.unchanged
    row = site.rows()["/b"]
    assert (row["version"], row["text"]) == (2, words("/b") + " Amended.")
    assert site.why("/b").visits[1].startswith("version 2")


def test_all_visits_what_is_not_due_and_leaves_the_schedule_whole(site):
    site.recrawl(recrawl="all")
    assert len(site.unchanged) == 4
    site.recrawl(days=2)
    assert len(site.unchanged) == 4


@pytest.mark.parametrize("older", [{"text": "Share this"}, {"title": "Gazette"}, {"links": ()}])
def test_a_page_that_an_older_release_read_differently_has_not_changed(web, monkeypatch, older):
    ids = itertools.count()
    web.routes = {"/": lambda _: Reply(story("home", ["/a"]).body + f"<!-- {next(ids)} -->")}
    with monkeypatch.context() as patch:
        patch.setattr(analyze, "read_html", lambda *page: replace(read_html(*page), **older))
        web.crawl()
    for _ in range(2):
        assert web.recrawl(recrawl="all") == {}
        assert web.status.visits == {"unchanged": 1}
    web.routes["/"] = story("home", ["/a"], more=" Amended.")
    assert web.recrawl(recrawl="all") == {"/": "changed"}
    assert web.rows()["/"]["version"] == 2


def test_new_markup_and_session_ids_are_no_change(web):
    ids = itertools.count(10**9)

    def home(url):
        link = f'<a href="/a?sessionid={next(ids)}">See this.</a>'
        return Reply(story("home", more=link).body + f"<!-- {next(ids)} -->")

    web.routes = {"/": home, "*": story("a")}
    assert web.crawl().recrawl(days=1) == {}
    assert web.status.visits == {"unchanged": 2}


def test_another_attached_file_is_a_change(web):
    web.routes = {"/": story("home", more=' <a href="/v1.zip">The forms</a>')}
    web.crawl().routes["/"] = story("home", more=' <a href="/v2.zip">The forms</a>')
    assert web.recrawl(days=1) == {"/": "changed"}


def test_a_page_that_changes_is_visited_more_often_than_one_that_does_not(site):
    site.routes["/a"] = lambda url: story("/a", more=words(site.now, 1))
    site.open(recrawl="due", watch="yes")
    for _ in range(40):
        site.now += DAY / 4
        site.run()
    assert site.asked.count("/a") >= 15
    assert site.asked.count("/b") <= 4


def test_a_new_interval_applies_to_known_pages(site):
    site.recrawl(days=0.1, interval="1h")
    assert len(site.asked) == 4


def test_a_page_is_gone_after_two_misses_or_a_410_and_can_come_back(site):
    site.routes |= {"/a": NOT_FOUND, "/b": Reply(status=410), "/c": page("Page not found")}
    assert site.recrawl(days=1) == {"/b": "gone"}
    assert (site.why("/a").state, site.why("/b").state) == ("kept", "gone")
    assert "since then: missing once" in site.why("/a").visits
    assert site.recrawl(days=1) == {"/a": "gone", "/c": "gone"}
    site.routes["/a"] = story("/a")
    assert site.recrawl(days=7) == {"/a": "new"}
    assert "/b" not in site.asked


def test_misses_count_only_in_a_row(site):
    for reply in (NOT_FOUND, story("/a"), NOT_FOUND):
        site.routes["/a"] = reply
        assert site.recrawl(recrawl="all") == {}


RAYS = itertools.count(0x8A3F00C1D2)
SOFT_ERRORS = {
    "maintenance": page("The site is down for maintenance.", title="Maintenance"),
    "a challenge": page("请完成安全验证后继续访问。", title="安全验证"),
    "a login": page("Please log in to view this page.", title="Log in"),
    "other words": page("Our hamsters need a rest. Do drop by later!", title="Zzz"),
    "a long apology": page(words("sorry", 6), title="A word from us"),
    "a very long apology": page(words("sorry", 40), title="A word from us"),
    "a redirect to a notice": lambda url: (
        SOFT_ERRORS["maintenance"] if url == "/down" else redirect("/down")
    ),
    "a redirect to a login": lambda url: (
        SOFT_ERRORS["a login"] if url == "/in" else redirect("/in")
    ),
    "a number each time": lambda url: page(f"Hold on. Case {next(RAYS):x}", title="Gate"),
    "an empty page": Reply("<html><body></body></html>"),
}


@pytest.mark.parametrize("name", SOFT_ERRORS)
def test_a_soft_error_replaces_no_good_version(site, name):
    good, site.routes = site.routes, {"*": SOFT_ERRORS[name]}
    for _ in range(4):
        assert site.recrawl(days=2) == {}
        assert [host["origin"] for host in site.status.blocked_hosts] == [HOME]
    assert site.why("/a").state == "kept"
    site.routes = good | {"/a": story("/a", more=" Amended.")}
    assert site.recrawl(days=2) == {"/a": "changed"}
    assert site.status.blocked_hosts == []


def test_a_long_notice_at_one_url_is_known_by_its_title(site):
    site.routes["/a"] = page(words("sorry", 80), title="Scheduled maintenance | Site")
    assert site.recrawl(days=1) == site.recrawl(days=1) == {}
    assert site.status.visits["blocked"] == 1


def test_a_notice_in_the_place_of_a_feed_is_no_page(web):
    web.routes = {"/rss": feed(("/a", "A")), "*": story}
    web.crawl("/rss").routes["/rss"] = SOFT_ERRORS["other words"]
    assert (web.recrawl(days=1), len(web.status.blocked_hosts)) == ({}, 1)
    web.routes["/rss"] = feed(("/b", "B"))
    assert (web.recrawl(days=1), web.status.blocked_hosts) == ({"/b": "new"}, [])


def test_a_page_that_redirects_to_a_404_twice_in_a_row_is_gone(site):
    for reply in (redirect("/404.html"), story("/a"), redirect("/404.html")):
        site.routes["/a"] = reply
        assert site.recrawl(recrawl="all") == {}
    assert site.recrawl(recrawl="all") == {"/a": "gone"}


def test_an_old_address_does_not_come_back_when_the_new_one_changes(site):
    site.routes |= {"/a": redirect("/new/a", 301), "/new/a": story("/a")}
    site.recrawl(days=1)
    site.routes["/new/a"] = story("rewritten")
    site.recrawl(recrawl="all")
    assert set(site.rows(copies=True)) == {"/", "/b", "/c", "/new/a"}


def test_a_new_link_that_is_missing_gets_one_more_look(site):
    site.routes["/"] = story("home", [*PAGES, "/early", "/dead"])
    assert site.recrawl(days=1) == {}
    site.routes["/early"] = story("early")
    assert site.recrawl(days=1) == {"/early": "new"}
    site.recrawl(recrawl="all")
    assert "/dead" not in site.asked


def test_a_recrawl_takes_over_what_the_crawl_could_not_get(web):
    web.routes = {
        "/": story("home", PAGES),
        "/a": SOFT_ERRORS["maintenance"],
        "/b": Reply(status=403),
    }
    web.crawl("/ /seed").routes = {"/": web.routes["/"], "*": story}
    assert (web.recrawl(), web.status.blocked_hosts) == ({"/a": "new"}, [])
    assert web.recrawl(recrawl="all") == {"/b": "new", "/seed": "new"}


def test_status_counts_the_visits_of_a_recrawl_that_is_running(site):
    site.now += DAY
    assert site.open(recrawl="due").run(most=2).status.visits == {"unchanged": 2}


def test_a_view_counter_is_no_change(web):
    views = itertools.count(7)
    web.routes = {"/": lambda url: story("a", more=f"</p><p>阅读 {next(views)} 次")}
    assert web.crawl().recrawl(days=1) == {}


def test_a_rewritten_page_is_believed_in_the_same_run(site):
    site.routes |= {"/a": story("other"), "/b": page("Cancelled.", title=words("/b")[:13])}
    assert site.recrawl(days=1) == {"/a": "changed", "/b": "changed"}
    assert sorted(site.asked) == ["/", *PAGES]
    assert len(site.writer.feed_buffer.leftovers()) == 2


def test_a_few_words_under_a_new_title_are_believed_at_the_next_visit(site):
    site.routes["/a"] = page("Withdrawn by its author.", title="Withdrawn")
    assert site.recrawl(days=1) == {}
    assert site.recrawl(days=1) == {"/a": "changed"}


def test_copies_may_change_together(web):
    web.routes = {"/": story("home", ["/a", "/b"]), "*": story("old")}
    web.crawl().routes["*"] = story("new")
    web.recrawl(days=1)
    assert [(row["text"], len(row["duplicates"])) for row in web.rows().values()][1:] == [
        (words("new"), 1)
    ]


def test_a_page_that_has_moved_is_exported_at_its_new_address(site):
    site.routes |= {"/a": redirect("/new/a", 301), "/new/a": story("/a")}
    assert site.recrawl(days=1) == {"/a": "unkept", "/new/a": "new"}


def test_a_seed_that_redirects_is_asked_again(web):
    web.routes = {"/": redirect("/issue/1"), "*": story}
    web.crawl().routes["/"] = redirect("/issue/2")
    assert web.recrawl(days=1) == {"/issue/2": "new"}


def test_new_pages_are_found_however_far_behind_a_hub(site):
    site.routes |= {"/c": story("/c", ["/1"]), "/1": story(1, ["/2"]), "/2": story(2, ["/3"])}
    site.routes["/3"] = story(3)
    assert site.recrawl(days=1) == {"/1": "new", "/2": "new", "/3": "new"}


def test_feeds_and_sitemaps_are_revisited(web):
    web.routes = {
        "/rss": feed(("/a", "A")),
        "/index.xml": sitemap("/one.xml", of="sitemap"),
        "/one.xml": sitemap("/b"),
        "*": story,
    }
    web.crawl("/rss /index.xml").routes |= {
        "/rss": feed(("/go/c", "C")),
        "/go/c": redirect("/c"),
        "/index.xml": sitemap("/one.xml", "/two.xml", of="sitemap"),
        "/two.xml": sitemap("/d"),
    }
    assert web.recrawl(days=1) == {"/c": "new", "/d": "new"}


def test_off_topic_hubs_are_revisited_and_other_off_topic_pages_are_not(web):
    web.routes = {
        "/": story("home", ["/years", "/sport", "/about"]),
        "/years": story("years", ["/2025"]),
        "/2025": story("2025", ["/old"]),
        "/sport": listing("/s1", "/s2", "/s3"),
        "/old": comets("old"),
        "*": story,
    }
    web.crawl(keywords="comet,orbit").routes |= {
        "/years": story("years", ["/2025", "/2026"]),
        "/2026": story("2026", ["/new"]),
        "/sport": listing("/s1", "/s2", "/s3", "/odd"),
        "/new": comets("new"),
        "/odd": comets("odd"),
    }
    assert web.recrawl(days=1) == {"/new": "new", "/odd": "new"}
    assert not {"/about", "/s1"} & set(web.asked)


def test_a_page_that_leaves_the_topic_is_unkept(web):
    web.routes = {"/": comets("home", ["/a"]), "/a": comets("a")}
    web.crawl(keywords="comet,orbit").routes["/a"] = page(words("a", 30), title="Other")
    assert web.recrawl(days=1) == {"/a": "unkept"}


def test_after_a_crawl_with_a_budget_new_links_are_followed_one_step(web):
    web.routes = {"/": story("home", PAGES), "*": lambda url: story(url, [f"{url}x"])}
    web.crawl(max_pages=2).routes["/"] = story("home", [*PAGES, "/new"])
    assert web.recrawl(days=1) == {"/new": "new"}
    assert web.crawl().asked == []  # the recrawl has neither spent nor raised --max-pages
    assert len(web.crawl(max_pages=3).asked) == 1


def test_after_a_crawl_with_a_budget_a_new_list_leads_to_its_pages(web):
    web.routes = {"/": story("home", PAGES), "*": lambda url: story(url, [f"{url}x"])}
    web.crawl(max_pages=2).routes |= {
        "/": story("home", [*PAGES, "/may"]),
        "/may": listing("/1", "/2", "/3"),
    }
    assert set(web.recrawl(days=1)) == {"/may", "/1", "/2", "/3"}


def test_a_budget_goes_to_the_best_new_links(web):
    web.routes = {"/rss": feed(("/a", "A")), "/best": comets("best"), "*": story}
    web.crawl("/rss", keywords="comet,orbit")
    web.routes["/rss"] = feed(*((f"/{n}", words(n, 1)) for n in range(30)), ("/best", "A comet"))
    assert web.recrawl(days=1, max_pages=3) == {"/best": "new"}


def test_a_page_that_is_kept_later_is_scheduled(web):
    web.routes = {"/": comets("home", ["/a"]), "/a": story("a")}
    writer = web.crawl(keywords="comet,orbit", archive="all").writer
    with writer.transaction():
        writer.label("topic", {f"{HOME}/a": True})
    web.run().recrawl(days=1)
    assert "/a" in web.asked


def test_a_site_file_sets_the_interval_of_its_pages(site, tmp_path):
    file = tmp_path / "site.toml"
    file.write_text('name = "s"\nhosts = ["site.test"]\nrecrawl = "2h"\n', encoding="utf-8")
    for _ in range(3):
        site.recrawl(days=0.09, site=str(file))
        assert len(site.asked) == 4


def test_budgets_for_a_run_and_for_a_day_are_exact_and_nothing_is_skipped(site):
    site.recrawl(days=1, max_pages=3)
    first = site.asked
    assert (len(first), site.reason) == (3, "recrawl_pages")
    site.recrawl()
    assert sorted(first + site.asked) == ["/", *PAGES]
    for days, count in ((9, 3), (0, 0), (1, 1)):
        site.recrawl(days=days, per_day=3)
        assert len(site.asked) == count


def test_a_crawl_takes_back_an_interrupted_recrawl(site):
    site.now += DAY
    done = site.open(recrawl="due").run(most=1).asked
    assert site.crawl().asked == []
    site.recrawl()
    assert sorted(done + site.asked) == ["/", *PAGES]


def test_a_killed_recrawl_is_finished_by_the_next(site):
    site.now += DAY
    done = site.open(recrawl="due").run(most=1).asked
    with site.writer.transaction():
        assert site.writer.frontier.lease(1)
    site.writer.close()
    site.folder.mark_running()
    site.writer = None
    assert sorted(done + site.open(recrawl="due").run().asked) == ["/", *PAGES]


def test_a_recrawl_works_after_a_bloom_filter_has_taken_the_rows(web):
    web.routes = {"/": story("home", PAGES), "*": story}
    web.crawl(dedup="bloom", bloom_capacity=100).writer.fold(force=True)
    web.routes["/"] = story("home", [*PAGES, "/d"])
    assert web.recrawl(days=1) == {"/d": "new"}
    assert sorted(web.unchanged) == PAGES
