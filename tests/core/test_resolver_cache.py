from itertools import product

from focuscrawl.core.limits import MAX_URL_LENGTH
from focuscrawl.core.urls.canonical import Resolver, normalize

BASES = [
    "http://site.test/a/b/one.html",
    "http://site.test/a/b/two.html?x=/1/2",
    "http://site.test/a/b/",
    "http://site.test/a/b",
    "http://site.test/",
    "https://site.test/a/b/one.html",
    "http://site.test:81/a/b/one.html",
    "http://other.test/a/b/one.html",
    None,
]
HREFS = ["", "#top", "?page=2", "c.html", "c.html#top", "c.html #top", "/c", "../c", "../../../c"]
HREFS += ["./c", "//third.test/c", "http://third.test/c", "http:c"]


def test_a_link_resolves_alike_whichever_pages_came_before():
    for base in BASES + BASES[::-1]:
        resolver = Resolver(base)
        for href in HREFS * 2:
            assert resolver.resolve(href) == normalize(href, base), (base, href)


def test_an_address_that_looks_plain_is_normalised_as_any_other():
    hosts = ["a.test", "a.test:81", "a.test:80", "a.test:", "a.test:99999", "127.1", "xn--a", "."]
    paths = ["/", "/a", "/a/?b=1", "/a/../b", "/a/./b", "/a/%2e%2e/b", "//a", "/a b", "/a#b", "/é"]
    for host, path in product(hosts, paths):
        # The parser drops a leading space, which no short cut accepts.
        assert normalize(f"http://{host}{path}") == normalize(f" http://{host}{path}"), (host, path)


def test_pages_of_one_folder_keep_their_own_encodings():
    queries = [Resolver(BASES[0], name).resolve("c?q=中") for name in ("utf-8", "big5", "utf-8")]
    assert [url.partition("=")[2] for url in queries] == ["%E4%B8%AD", "%A4%A4", "%E4%B8%AD"]


def test_an_overlong_link_is_refused_on_every_page():
    assert [Resolver(base).resolve("c" * MAX_URL_LENGTH) for base in BASES[:2]] == [None, None]
