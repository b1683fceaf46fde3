"""What a topic crawl fetches, in which order, and what it keeps."""

import pytest

from support.folders import archived_paths, paths_of, query
from support.web import Reply, page, redirect, robots, tree

TEA = (
    "Green tea is dried soon after picking, and black tea is left to oxidise. Tea needs rain. " * 4
)
OOLONG = (
    "Oolong tea is bruised and half oxidised. This tea is rolled, and roasted like no other tea. "
    * 4
)
TRAINS = "A locomotive pulls the wagons along the rails from one station to the next. " * 4
TEA_ZH = "綠茶採摘後很快殺青，紅茶則要發酵。好的茶葉需要雨水，茶葉也怕霜凍。" * 4


@pytest.fixture
def magazine(serve):
    home = [("/trains", "Steam trains"), ("/tea", "All about tea"), ("/zh", "茶葉")]
    return serve(
        {
            "/": page("Welcome to our magazine.", home, "Home"),
            "/trains": page(TRAINS, ["/wagons"], "Trains"),
            "/wagons": page(
                "The locomotive waits while its wagons are filled with coal. " * 4, [], "Wagons"
            ),
            "/tea": page(TEA, [("/oolong", "Oolong tea")], "Tea"),
            "/oolong": page(OOLONG, [], "Oolong tea"),
            "/zh": page(TEA_ZH, [], "茶葉"),
        }
    )


@pytest.mark.parametrize("how", [("--processes", 2), ("--processes", 0, "--segmenter", "jieba")])
def test_keeps_the_pages_on_topic_and_fetches_them_first(product, magazine, how):
    flags = ("--keywords", "tea，茶叶", "--seeds", magazine.url(), "--concurrency", 1)
    done = product.crawl(*flags, *how)
    assert set(magazine.pages[1:4]) == {"/tea", "/oolong", "/zh"}
    rows = {row["title"]: row for row in product.export()}
    assert set(rows) - {"Home"} == {"Tea", "Oolong tea", "茶葉"}
    assert (rows["Tea"]["language"], rows["茶葉"]["language"]) == ("en", "zh")
    assert TEA_ZH in rows["茶葉"]["text"]
    assert 0 < rows["Tea"]["topics"]["topic"] <= 1
    assert done.stdout == ""
    assert f"Fetched 6 pages and kept {len(rows)}" in done.stderr
    assert magazine.url("/wagons") in product.log()


def test_topic_files_bring_their_own_seeds_and_share_each_fetch(product, magazine):
    for name, word in [("茶", "tea"), ("rail", "locomotive")]:
        text = f'name = "{name}"\nkeywords = ["{word}"]\nseeds = ["{magazine.url()}"]\n'
        (product.home / f"{word}.toml").write_text(text, encoding="utf-8")
    product.crawl("--topic", "tea.toml", "--topic", "locomotive.toml")
    topics = {row["title"]: list(row["topics"]) for row in product.export()}
    assert (topics["Tea"], topics["Wagons"]) == (["茶"], ["rail"])
    assert len(magazine.pages) == 6
    assert product.status()["topics"]["rail"] == 2


@pytest.mark.parametrize(
    ("strategy", "order"), [("bfs", [0, 1, 2, 3, 4, 5, 6]), ("dfs", [0, 1, 3, 4, 2, 5, 6])]
)
def test_orders_that_need_no_topic(product, serve, strategy, order):
    site = serve(tree(7, fan_out=2))
    product.crawl("--seeds", site.url("/0"), "--strategy", strategy, "--concurrency", 1)
    assert site.pages == [f"/{number}" for number in order]
    assert [row["topics"] for row in product.export()] == [{}] * 7


def test_archive_levels(product, serve):
    near = page(f"{TRAINS * 2} Tea is served.", ["/far"])
    site = serve({"/": near, "/far": page(TRAINS, ["/tea"]), "/tea": page(TEA)})
    levels = {"kept": ["/tea"], "borderline": ["/", "/tea"], "all": ["/", "/far", "/tea"]}
    for level, wanted in levels.items():
        product.out = product.home / level
        product.crawl("--keywords", "tea", "--seeds", site.url(), "--archive", level)
        assert archived_paths(product.out) == wanted
        assert paths_of(product.export()) == ["/tea"]


def test_spellings_of_one_url_are_fetched_once(product, serve):
    site = serve({"*": page(links=["/a~b", "/x/../a~b#top", "/a%7Eb", "/a%7eb", " /a~b\n"])})
    product.crawl("--seeds", site.url().upper())
    assert site.pages == ["/", "/a~b"]


def test_max_pages_is_exact_over_all_runs_and_counts_only_pages(product, serve):
    routes = tree(200)
    routes["/"] = page(links=["/gone", "/moved", "/private"])
    site = serve(
        {**routes, "/moved": redirect("/0"), "/robots.txt": robots("User-agent: *\nDisallow: /p")}
    )
    done = product.crawl("--seeds", site.url(), "--max-pages", 20, "--per-host", 16)
    assert len([path for path in site.pages if path in routes]) == 20
    assert "reached --max-pages" in done.stderr
    assert "--max-pages 100" in done.stderr
    product.crawl()
    product.crawl("--max-pages", 45)
    assert len([path for path in site.pages if path in routes]) == len(product.export()) == 45
    assert site.paths.count("/robots.txt") == 1
    product.crawl("--max-pages", "none")
    assert paths_of(product.export()) == sorted(routes)


def test_max_kept_and_max_time(product, serve):
    site = serve(tree(500))
    product.crawl("--seeds", site.url("/0"), "--max-kept", 7, "--per-host", 16)
    assert (len(product.export()), product.status()["state"]) == (7, "max_kept")
    product.crawl("--max-kept", "none", "--max-time", 1, "--delay", 0.1)
    status = product.status()
    assert status["state"] == "max_time"
    assert status["fetched"] <= 7 + 11


def test_scope_rules_can_be_widened_and_narrowed_later(product, serve):
    other = serve({"*": page()}, host="127.0.0.2")
    links = ["/a", "/b", "/login?next=1", "/photo.jpg", other.url("/x")]
    site = serve({"/": page(links=links), "/a": page(links=["/deep", "/deep2"]), "*": page()})
    product.crawl("--seeds", site.url(), "--scope", "seeds", "--deny", "login", "--max-depth", 1)
    assert (sorted(site.pages), other.hits) == (["/", "/a", "/b"], [])
    assert product.status()["out_of_scope"] == 5
    product.crawl("--scope", "web", "--max-depth", "none", "--deny", "deep2")
    assert sorted(site.pages) == ["/", "/a", "/b", "/deep", "/login?next=1"]
    assert other.pages == ["/x"]


def test_bloom_dedup_remembers_finished_urls_without_their_rows(product, serve):
    site = serve({"*": page(links=[f"/{number}" for number in range(30)])})
    flags = ("--dedup", "bloom", "--bloom-capacity", 1000, "--bloom-error", 0.00001)
    done = product.crawl("--seeds", site.url("/0"), "--max-pages", 20, *flags)
    assert "20 of 1,000 URLs, error rate 1e-05" in done.stderr
    assert query(product.out, "SELECT count(*) FROM urls") == [(10,)]
    product.crawl("--seeds", site.url("/0"), "--max-pages", "none", "--dedup", "exact")
    assert len(site.pages) == len(set(site.pages)) == 30


def test_a_crawl_that_keeps_nothing_says_why(product, serve, magazine):
    said = product.crawl(
        "--keywords", "tea", "--threshold", 0.999, "--seeds", magazine.url()
    ).stderr
    assert "no page reached the threshold of 0.999" in said
    assert magazine.url("/tea") in said

    product.out = product.home / "robots"
    closed = serve({"/robots.txt": robots("User-agent: *\nDisallow: /")})
    assert "disallowed by robots.txt" in product.crawl("--seeds", closed.url()).stderr

    product.out = product.home / "dns"
    # A label this long is refused before any resolver is asked.
    said = product.crawl("--seeds", f"http://{'x' * 70}.invalid/").stderr
    assert "Nothing was kept" in said
    assert "DNS: no such host" in said


def test_a_page_behind_a_cookie_gate_is_fetched(product, serve):
    site = serve(
        {
            "/": lambda hit: page() if "cookie" in hit.headers else redirect("/gate"),
            "/gate": Reply(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"}),
        }
    )
    product.crawl("--seeds", site.url(), "--max-pages", 1)
    assert (site.pages, len(product.export())) == (["/", "/gate", "/"], 1)
    assert product.status()["fetched"] == 1
