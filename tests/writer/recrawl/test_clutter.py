"""A crawl changes nothing, spends little on other views, and says what has stopped it."""

import re

import pytest

from focuscrawl.core.messages import Code
from focuscrawl.query.summary import describe
from support.dryweb import HOME, sitemap, story, words
from support.web import NOT_FOUND, Reply, page, redirect

NOINDEX = '<meta name="robots" content="noindex">'
NOFOLLOW = '<meta name="robots" content="nofollow">'
LOGIN = Reply(f"<title>Log in</title>{NOINDEX}<h1>Log in</h1><form><input type=password></form>")
MANY = range(1, 41)


def with_markup(markup, reply):
    return Reply(markup + reply.body)


def canonical(url, reply):
    return with_markup(f'<link rel="canonical" href="{url}">', reply)


def number_in(url):
    return int(re.findall(r"\d+", url)[-1])


def summary(web):
    web.writer.note_run(state=web.reason)
    return describe(web.status, web.writer.view)


def site_file(tmp_path, text):
    (tmp_path / "site.toml").write_text(f'seeds = ["{HOME}/"]\n{text}', encoding="utf-8")
    return str(tmp_path / "site.toml")


BUTTONS = """
<a href="/a/1" data-method="delete">Tidy up</a> <a href="/a/2" hx-post="/a/2">More of this</a>
<a href="/a/3" onclick="return confirm('确定吗？')">处理</a>
<a href="/a/4"><i class="fa fa-trash"></i></a>
<a href="http://far.test/" onclick="return confirm('您即将离开本站')">友情链接</a>
<a href="/a/5" data-method="get">A story</a>
"""


def test_nothing_leads_to_a_change_of_state_whatever_the_options(web):
    links = ["/logout", ("/x?k=1", "删除"), "/x?_wpnonce=1a2b3c", "/leave", "/map.xml"]
    web.routes = {
        "/": Reply(story("home", links).body + BUTTONS),
        "/leave": redirect("/user/logout"),
        "/map.xml": sitemap(f"{HOME}/node/7/delete"),
        "*": story,
    }
    assert set(web.crawl().asked) == {"/", "/leave", "/map.xml", "/a/5", "http://far.test/"}
    assert web.crawl(traps="off", max_depth=9).asked == []
    assert web.why("/logout").rule_code.code is web.why("/a/1").rule_code.code is Code.ACTION


def test_a_site_file_allows_only_the_action_that_it_names(web, tmp_path):
    links = ["/f/logout", "/f/7/vote", ("/f/x?k=1", "删除"), "/f/story"]
    web.routes = {"/": story("home", links), "*": story}
    assert web.crawl(site=site_file(tmp_path, 'allow = ["/f/*"]')).asked == ["/", "/f/story"]
    assert web.crawl(site=site_file(tmp_path, 'allow = ["/f/*", "/vote"]')).asked == ["/f/7/vote"]


def test_a_seed_and_a_site_files_next_page_are_asked_for(web, tmp_path):
    web.routes = {"/": story("home", ["/more?csrf=1a2b3c"]), "*": story}
    web.crawl("/ /watch/7/vote", site=site_file(tmp_path, 'next_page = "li a"'))
    assert set(web.asked) == {"/", "/watch/7/vote", "/more?csrf=1a2b3c"}


@pytest.mark.parametrize("options", [{}, {"strategy": "dfs"}, {"keywords": "comet"}])
def test_views_are_skipped_or_go_last_until_traps_are_off(web, options):
    web.routes = {
        "/": story("home", ["/?sort=comet", "/?oldid=7", "/a"]),
        "/a": story("a", ["/b"]),
        "*": story,
    }
    assert web.crawl(max_pages=3, **options).asked == ["/", "/a", "/b"]
    assert "goes last" in web.why("/?sort=comet").priority_reasons[0]
    assert web.crawl(max_pages=9, max_depth=9).asked == ["/?sort=comet"]
    assert web.why("/?oldid=7").rule == (
        "another view of a page, to judge by `oldid` (--traps off fetches it)"
    )
    assert web.crawl(traps="off").asked == ["/?oldid=7"]


CONTENTS = page("", [(f"/story/{n}", words(n)[:40]) for n in MANY])
WASTES = {
    "noindex": ("/story/{}?pane=tools", lambda n: with_markup(NOINDEX, story(-n))),
    "canonical": ("/story/{}/lite", lambda n: canonical(f"/story/{n}", story(-n))),
    "marked noindex": ("/story/{}/contents", lambda n: with_markup(NOINDEX, CONTENTS)),
    "a copy": ("/reader.php?no={}", story),
    "a login page": ("/members/{}", lambda n: LOGIN),
    "login": ("/members/{}", lambda n: redirect(f"/login?next=/members/{n}")),
    "a missing page": ("/old.php?no={}", lambda n: NOT_FOUND),
}


def stories_with(shape, answer):
    return {
        "/": page("", [f"/story/{n}" for n in MANY]),
        **{f"/story/{n}": story(n, [shape.format(n)]) for n in MANY},
        "*": lambda url: LOGIN if url.startswith("/login") else answer(number_in(url)),
    }


@pytest.mark.parametrize("waste", WASTES)
def test_a_shape_that_gives_nothing_is_given_up(web, waste):
    shape, answer = WASTES[waste]
    web.routes, views = stories_with(shape, answer), set(map(shape.format, MANY))
    tried = views.intersection(web.crawl().asked)
    assert 5 < len(tried) <= 10  # five tries, and checks of the 4th, 8th, 16th and 32nd after them
    assert set(web.rows()) >= {f"/story/{n}" for n in MANY}
    rule = web.why(min(views - tried)).rule
    assert waste in rule
    assert "--traps off" in rule
    assert "such URLs gave nothing" in summary(web)
    # A run of like failures may have been an outage, so later runs try its first and last again.
    samples = 2 if waste in ("login", "a missing page") else 0
    assert tried.issuperset(second := web.crawl().asked)
    asked = views.intersection(web.crawl(traps="off").asked)
    assert asked >= views - tried
    assert len(second) + len(asked & tried) <= 2 * samples


def test_a_feed_of_changes_leads_to_no_diff(web):
    web.routes = {"/": sitemap(f"{HOME}/mars?do=diff", f"{HOME}/mars?token=1a2b3c"), "*": story}
    assert web.crawl().asked == ["/", "/mars?token=1a2b3c"]


def test_a_section_that_begins_with_dead_links_is_not_lost(web):
    web.routes = {
        "/": page("", [f"/news/{n}" for n in MANY]),
        "*": lambda url: story(url) if number_in(url) > 20 else NOT_FOUND,
    }
    assert len(web.crawl().rows()) == 1 + 20


def test_one_canonical_url_on_every_page_loses_none(web):
    links = [f"/show?id={n}" for n in MANY]
    web.routes = {"*": lambda url: canonical("/", story(url, links))}
    assert len(web.crawl().rows()) == 41


@pytest.mark.parametrize("markup", [NOINDEX, '<link rel="canonical" href="/">'])
def test_the_pages_of_a_list_are_followed_past_those_with_nothing_new(web, markup):
    def listing(url):
        at = number_in(url)
        links = ["/story/old" if at < 20 else "/story/new", f"/list?page={min(at + 1, 20)}"]
        return with_markup(markup, page(words(at, 1), links))

    web.routes = {"/": story("home", ["/list?page=1"]), "/story/old": story(0), "*": listing}
    web.routes["/story/new"] = story(1)
    assert "/story/new" in web.crawl().rows()


def test_noindex_lists_are_paid_for_by_their_articles(web):
    web.routes = stories_with("/tag/{}", lambda n: with_markup(NOINDEX, story(-n, [f"/deep/{n}"])))
    web.routes |= {f"/deep/{n}": story(f"deep {n}") for n in MANY}
    assert set(web.crawl().rows()) >= {f"/deep/{n}" for n in MANY}


@pytest.mark.parametrize(
    "home",
    [
        with_markup(NOFOLLOW, story("home", ["/a", "/logout"])),
        story(
            "home",
            more='<a rel="nofollow" href="/a">A</a> <a rel="nofollow" href="/x?k=1">Log out</a>',
        ),
    ],
    ids=["meta", "rel"],
)
def test_nofollow_is_named_and_the_way_on_works(web, home):
    web.routes = {"/": home, "/a": story("a", ["/b"]), "/b": story("b")}
    web.open(delay=0, seeds=[f"{HOME}/"]).run()
    assert web.asked == ["/"]
    assert f"nofollow stopped the crawl at 1 of its links, such as {HOME}/a" in summary(web)
    assert summary(web).endswith("--robots ignore")
    assert all("--robots ignore" in web.why(url).rule for url in ("/", "/a", "/b"))
    assert web.crawl().asked == ["/a", "/b"]
    assert "nofollow" not in summary(web).replace(str(web.folder), "")


@pytest.mark.parametrize(
    "wall",
    [LOGIN, redirect("/gate"), redirect("http://sso.test/cas/login?service=x"), Reply(status=401)],
    ids=["page", "redirect", "elsewhere", "401"],
)
def test_a_login_wall_is_named_and_a_site_file_tries_again(web, tmp_path, wall):
    web.routes = {"/": redirect("/home"), "/home": wall, "/gate": LOGIN, "/a": story("a")}
    web.crawl(scope="seeds")
    assert "a login wall stopped the crawl" in summary(web)
    assert summary(web).endswith("--site FILE")
    assert all(re.search("login.*--site", web.why(url).rule) for url in ("/", "/home", "/a"))
    web.routes["/home"] = story("home", ["/a"])
    assert set(web.crawl(site=site_file(tmp_path, "cookies = { a = 'b' }")).rows()) == {
        "/home",
        "/a",
    }
    assert "login wall" not in summary(web)


def test_a_sites_own_login_form_is_no_wall(web):
    links = ["/login", "/account", *(f"/story/{n}" for n in range(5))]
    web.routes = {
        "/": story("home", links),
        "/login": LOGIN,
        "/account": redirect("/login"),
        "*": story,
    }
    assert "ended early" not in summary(web.crawl())
