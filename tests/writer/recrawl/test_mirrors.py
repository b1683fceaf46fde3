"""Hosts that mirror one another are crawled once, and nothing of their own is lost."""

from support.dryweb import story
from support.web import NOT_FOUND

A, B, C = (f"http://{name}.test" for name in ("alpha", "beta", "gamma"))
PATHS = [f"/doc/{n}" for n in range(80)]


def manual(origin, paths=PATHS, own=()):
    """Its pages name their host, as those of real mirrors do."""
    routes = {
        origin + p: story(origin + p if p in own else p, more=f" At {origin}.") for p in paths
    }
    return routes | {f"{origin}/": story("home", paths)}


def asked_of(web, origin):
    return [url for url in web.asked if url.startswith(origin)]


def test_three_mirrors_are_crawled_about_once(web):
    web.routes = manual(A) | manual(B, PATHS[::-1]) | manual(C)
    web.crawl(f"{A}/ {B}/ {C}/")
    assert len(web.rows()) == 81
    assert len(web.asked) < 81 + 2 * 15
    assert len(web.status.mirrors) == 2


def test_the_preferred_host_is_the_one_that_is_crawled(web):
    web.routes = manual(A) | manual(B)
    web.crawl(f"{A}/ {B}/", prefer="beta.test")
    assert web.status.mirrors == {A: B}
    assert {url[: len(B)] for url in web.rows()} == {B}


def test_a_page_that_only_the_mirror_has_is_fetched(web):
    web.routes = manual(A) | manual(B, [*PATHS, "/extra"]) | {f"{A}/doc/70": NOT_FOUND}
    web.crawl(f"{A}/ {B}/")
    assert web.status.mirrors == {B: A}
    assert {f"{B}/extra", f"{B}/doc/70"} <= set(web.rows())
    suppressed = next(url for path in PATHS if (url := B + path) not in web.asked)
    assert A in web.why(suppressed).rule


def test_hosts_that_only_begin_alike_are_both_crawled_whole(web):
    web.routes = manual(A) | manual(B, own=PATHS[10:])
    web.crawl(f"{A}/ {B}/")
    assert len(web.rows()) == 81 + 70
    assert web.status.mirrors == {}


def test_hosts_with_the_same_paths_and_a_few_shared_pages_are_no_mirrors(web):
    web.routes = manual(A) | manual(B, own=set(PATHS) - set(PATHS[::4]))
    web.crawl(f"{A}/ {B}/")
    assert len(asked_of(web, B)) == 81
