"""A host's bad hour loses no URL, and a URL's own fault costs little. Time is simulated."""

import json
import random

import pytest

from focuscrawl.core.messages import Code
from focuscrawl.node import operations
from focuscrawl.node.reprocess import reprocess
from focuscrawl.query.status import status_of
from focuscrawl.storage import records
from focuscrawl.storage.view import viewing
from support.dryweb import DAY, HOME, story
from support.outages import FAILURES, KINDS, orchard
from support.web import Reply, in_turn, redirect


def is_whole(web):
    return set(web.rows()) == set(web.routes) and web.status.state == "finished"


@pytest.mark.parametrize("kind", [it for it in KINDS if it != "robots"])
def test_an_outage_is_waited_out_with_few_requests(web, kind):
    web.fail(kind, after=5, seconds=1200)
    web.crawl()
    assert is_whole(web) and web.status.fetched == 20
    assert Code.RUN_AWAITING in web.states
    assert 1200 < web.now - web.began < 1400
    assert web.requests.total() < 20 + 1200 / 10
    assert {row["version"] for row in web.rows().values()} == {1}


@pytest.mark.parametrize("kind", ["403", "redirect", "503", "network"])
def test_a_longer_one_ends_the_run_unfinished_and_the_next_takes_it_up(web, kind):
    web.fail(kind, after=5, seconds=DAY)
    status = web.crawl(patience="10m").status
    assert 600 <= web.now - web.began < 700
    assert (status.state, status.failed, status.hosts_set_aside) == ("unfinished", 0, 1)
    assert web.summary.startswith("Not finished: ")
    assert web.summary.endswith(f"focuscrawl crawl --out {web.folder}")

    assert web.resume().status.state == "unfinished"
    assert web.now - web.began < 200  # it has not answered in this run
    web.now += DAY
    assert is_whole(web.resume())


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_that_never_answers_ends_the_run_at_once(web, kind):
    web.fail(kind, after=0, seconds=500)
    assert web.crawl().status.state == "unfinished"
    assert web.summary.startswith("Not finished: no page was fetched.")
    assert web.now - web.began < 100
    web.now += 500
    assert is_whole(web.resume())


@pytest.mark.parametrize("kind", ["403", "404"])
def test_a_dead_section_costs_a_few_requests_and_is_sampled_by_the_next_run(web, kind):
    dead = [f"/old/{n}" for n in range(80)]
    web.routes = {"/0": story(0, [*dead, "/1"]), "/1": story(1), "*": FAILURES[kind]}
    status = web.crawl(traps="off").status
    assert (status.state, status.fetched, status.failed) == ("finished", 2, 80)
    assert len(web.asked) <= 82 + 15
    assert web.now - web.began < 1.1 * len(web.asked) + 30  # only the delay
    assert f"{HOME}: HTTP {kind}, at 80 URLs" in web.summary

    assert sorted(web.resume().asked) == ["/old/0", "/old/79"]
    web.routes["*"] = story
    assert (web.resume().status.fetched, web.status.failed) == (82, 0)


def test_pages_that_have_failed_for_good_do_not_undo_the_crawl_as_samples(web):
    links = [f"/old/{n}" for n in range(5)]
    web.routes = {"/0": story(0, [*links, "/1"]), "/1": story(1), "*": FAILURES["notice"]}
    states = [web.crawl().status.state for _ in range(6)]
    assert (states[0], states[2:]) == ("unfinished", ["finished"] * 4)
    web.routes["*"] = story
    assert web.resume().status.fetched == 7


def test_dead_links_here_and_there_are_asked_for_once(web):
    web.routes = {"/0": story(0, ["/a", "/b", "/1", "/c"]), "/1": story(1)}
    assert web.crawl().asked == ["/0", "/a", "/b", "/1", "/c"]
    assert web.resume().asked == []


def test_an_outage_that_ends_before_its_probe_is_found_by_the_samples(web):
    web.fail("404", after=5, seconds=2.5)
    assert is_whole(web.crawl())
    assert len(web.asked) == 20 + 3 + 1


def test_a_witness_that_is_gone_does_not_bar_its_host(web):
    links = ["/1", "/a", "/b", "/c", "/d", "/2"]
    gone = in_turn(story(1), FAILURES["404"])
    web.routes = {"/0": story(0, links), "/1": gone, "/2": story(2)}
    assert (web.crawl().status.state, web.status.fetched) == ("finished", 3)
    assert web.now - web.began < 60


@pytest.mark.parametrize("kind", ["403", "404"])
def test_nor_does_it_keep_a_run_waiting_that_has_only_dead_links_left(web, kind):
    gone = in_turn(story(1), FAILURES[kind])
    web.routes = {"/0": story(0, ["/1", "/a", "/b", "/c"]), "/1": gone, "*": FAILURES[kind]}
    assert (web.crawl().status.state, web.status.failed) == ("finished", 3)
    assert web.now - web.began < 60


def test_a_firewall_that_bans_us_for_some_urls_does_not_keep_the_run_going(web):
    banned_until = [0.0]

    def trip(name):
        banned_until[0] = web.now + 20
        return FAILURES["403"]

    web.routes = {"/0": story(0, ["/a", "/b", "/c"]), "*": trip}
    web.outage = lambda origin: "403" if web.now < banned_until[0] else None
    assert web.crawl().reason == "finished"
    assert web.requests[f"{HOME}/a"] <= 11


def test_rules_that_forbid_everything_for_a_while_are_read_again(web):
    web.open(seeds=f"{HOME}/0").run(most=6)
    web.now += DAY
    web.fail("robots", after=0, seconds=600)
    assert is_whole(web.run())
    assert Code.RUN_AWAITING in web.states


def test_refused_urls_come_back_only_if_the_rules_allow_them(web):
    web.rules = "User-agent: *\nDisallow: /3\nDisallow: /2"
    assert (web.crawl().status.state, web.status.refused) == ("finished", 2)
    web.rules = "User-agent: *\nDisallow: /3"
    assert web.resume().asked == []  # the old rules hold for a day
    web.now += DAY
    assert sorted(web.resume().asked) == ["/2", "/7", "/8", "/9"]
    assert (web.status.state, web.status.refused) == ("finished", 1)

    web.rules = ""
    assert web.recrawl(days=2, recrawl="all")["/3"] == "new"


def test_a_recrawl_that_cannot_reach_its_pages_is_not_finished(web):
    web.crawl().fail("network", after=0, seconds=3 * DAY)
    web.recrawl(recrawl="all")
    assert web.summary.startswith("Not finished: 20 URLs")
    assert web.summary.endswith(f"focuscrawl recrawl {web.folder}")
    web.recrawl(days=3)
    assert (web.status.state, len(web.asked)) == ("recrawled", 20)


def test_hosts_that_were_first_met_with_the_network_down_are_tried_when_it_is_back(web):
    web.routes["/2"] = story(2, ["/7", "/8", "/9", "http://other.test/0"])
    web.routes |= orchard(4, "http://other.test")
    web.fail("network", after=3, seconds=300)
    assert is_whole(web.crawl())


def test_a_reprocess_that_was_cut_off_is_not_finished(web):
    next(reprocess(web.crawl().writer))
    assert web.status.state == "unfinished"
    assert f"Next:\n  focuscrawl reprocess {web.folder}\n" in web.summary
    list(reprocess(web.writer))
    assert web.status.state == "finished"


def test_a_clock_that_ran_ahead_puts_nothing_off(web):
    web.now += 400 * DAY
    web.crawl(max_pages=5)
    web.now -= 400 * DAY
    assert is_whole(web.resume(max_pages="none"))
    web.recrawl()
    web.recrawl(days=2)
    assert len(web.asked) == 20


def test_a_huge_crawl_delay_lasts_only_while_it_is_asked_for_and_obeyed(web):
    web.rules = f"User-agent: *\nCrawl-delay: {10**20}"
    assert web.crawl().status.troubled_hosts[0].not_before == "2027-01-16T08:00:00Z"
    assert web.resume(robots="ignore", max_pages=5).status.fetched == 5
    web.rules, web.now = "", web.now + DAY
    assert web.resume(robots="obey", max_pages="none").asked


def api_page(start, rows=2, total=8):
    found = [{"n": start + n} for n in range(rows)]
    return Reply(json.dumps({"size": rows, "total": total, "rows": found}), type="application/json")


@pytest.fixture
def api(web, tmp_path):
    (tmp_path / "api.toml").write_text(
        f"""seeds = "{HOME}/?at=0"
        next_page = {{ parameter = "at", start = 0, step = "size", total = "total" }}
        [[records]]\neach = "$.rows"\nfields = {{ n = "n" }}"""
    )
    web.routes = {f"/?at={start}": api_page(start) for start in (0, 2, 4, 6)}
    return str(tmp_path / "api.toml")


BAD_ANSWERS = {
    "403": FAILURES["403"],
    "404": FAILURES["404"],
    "204": Reply(status=204),
    "no body": Reply(type="application/json"),
    "no total": Reply("{}", type="application/json"),
    "no rows": api_page(2, rows=0),
}


@pytest.mark.parametrize("bad", BAD_ANSWERS)
def test_paging_that_breaks_off_is_taken_up(web, api, bad):
    once, twice = (in_turn(*[BAD_ANSWERS[bad]] * n, api_page(2 * n)) for n in (1, 2))
    web.routes |= {"/?at=2": once, "/?at=4": twice}
    status = web.resume(site=api).status
    assert (status.state, status.records) == ("unfinished", {"api": 4})
    assert web.summary.startswith(f"Not finished: paging broke off at {HOME}/?at=4")
    assert web.summary.endswith(f"focuscrawl crawl --out {web.folder}")

    status = web.resume().status
    assert (status.state, status.records, status.ailing_rules) == ("finished", {"api": 8}, [])


def test_paging_with_no_total_ends_where_the_pages_do(web, api, tmp_path):
    text = (tmp_path / "api.toml").read_text()
    (tmp_path / "api.toml").write_text(text.replace(', total = "total"', ""))
    assert web.resume(site=api).asked == [f"/?at={start}" for start in (0, 2, 4, 6, 8)]
    assert web.status.state == "finished"


def test_rows_get_their_details_after_these_have_redirected_to_a_notice(web, tmp_path):
    (tmp_path / "shop.toml").write_text(
        f"""seeds = "{HOME}/"
        [[records]]\neach = "li"\nfollow = "link"\nfields = {{ link = "a::attr(href)" }}
        detail = {{ title = "title::text" }}"""
    )
    web.routes = {"/": story(0, ["/a", "/b"]), "*": story}
    web.routes["/a"] = in_turn(redirect("/maintenance"), story("/a"))
    assert web.resume(site=str(tmp_path / "shop.toml")).status.state == "finished"
    titles = [row["title"] for row in records.records(web.writer.db)]
    assert len(titles) == 2 and all(titles)


@pytest.mark.parametrize("kind", ["403", "404", "network"])
def test_a_worker_that_fails_where_another_succeeds_is_named(web, kind):
    web.routes = orchard(60)
    turns = iter(range(1000))

    def route_of(lease):
        is_bad = next(turns) % 2 and web.status.fetched and "bad" not in web.writer.config.benched
        return ("bad", kind) if is_bad else ("good", None)

    web.route_of = route_of
    assert is_whole(web.crawl()) and web.status.failed == 0
    assert "the worker bad fails where others succeed" in web.summary
    assert web.writer.config.benched == {"bad"}


def test_no_worker_is_named_for_an_outage_or_for_dead_links(web):
    web.routes = orchard(40)
    web.routes["/13"] = story(13, [f"/dead/{n}" for n in range(30)])
    turns = iter(range(1000))
    web.route_of = lambda lease: (f"w{next(turns) % 3}", None)
    web.fail("404", after=6, seconds=900)
    assert is_whole(web.crawl())
    assert web.status.faulty_routes == []


def test_paging_that_stays_broken_can_be_given_up(web, api):
    web.routes["/?at=4"] = FAILURES["403"]
    assert web.resume(site=api).resume().status.state == "unfinished"
    assert web.resume(deny="at=4").status.state == "finished"


def test_links_to_a_host_that_never_answers_are_dead_after_three_runs_and_still_tried(web):
    web.routes["/2"] = story(2, ["/7", "/8", "/9", "http://other.test/0"])
    web.routes |= orchard(4, "http://other.test")
    web.outage = lambda origin: "network" if "other" in origin else None
    states = [web.crawl().status.state for _ in range(3)]
    assert states == ["unfinished", "unfinished", "finished"]
    assert "to be tried by a later run:\n  http://other.test: cannot connect" in web.summary
    web.outage = lambda origin: None
    assert is_whole(web.resume())


@pytest.mark.parametrize("seeds", ["/0", "/0 http://other.test/0"])
def test_a_seed_or_a_host_that_was_well_stays_work_undone(web, seeds):
    if seeds == "/0":
        web.fail("network", after=5, seconds=DAY)
    else:
        web.outage = lambda origin: "network" if "other" in origin else None
    assert {web.crawl(seeds, patience="1m").status.state for _ in range(4)} == {"unfinished"}


@pytest.mark.parametrize("share", [0.3, 0.9])
@pytest.mark.parametrize("kind", ["403", "404"])
def test_a_site_with_dead_links_everywhere_is_finished_without_a_wait(web, kind, share):
    dice = random.Random(share)
    links = [f"/{'dead' if dice.random() < share else 'live'}/{n}" for n in range(150)]
    live = {link: story(link) for link in links if "live" in link}
    web.routes = {"/0": story(0, links), "*": FAILURES[kind]} | live
    status = web.crawl(traps="off").status
    assert (status.state, status.fetched) == ("finished", len(live) + 1)
    assert Code.RUN_AWAITING not in web.states
    assert len(web.asked) <= 1.15 * len(links)
    assert web.resume().status.state == "finished" and len(web.asked) <= 2


def test_forgetting_a_page_leaves_a_finished_crawl_finished(web):
    web.rules = "User-agent: *\nDisallow: /3"
    web.crawl().close()
    assert operations.forget(web.folder, f"{HOME}/5", False).pages == [f"{HOME}/5"]
    with viewing(web.folder) as view:
        status = status_of(view, running=False)
    assert (status.state, status.queued, status.refused) == ("finished", 0, 1)
