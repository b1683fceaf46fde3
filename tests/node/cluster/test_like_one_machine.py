"""The writer's decisions must reach the workers: revisits, attachments and suppressions."""

import random

from support.cluster import repeats
from support.documents import pdf
from support.folders import archived_paths, paths_of, query
from support.web import Reply, page, redirect, robots

WORDS = [f"{one}{two}" for one in ("or", "ba", "li", "mu", "te") for two in "bcdfglmnprstv"]
MODIFIED = "Mon, 01 Jan 2024 00:00:00 GMT"


def prose(seed):
    return " ".join(random.Random(seed).choices(WORDS, k=150)) + "."


def sitemap(urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    return Reply(body, type="application/xml")


def versioned(tag, links=()):
    fresh = page(prose(tag), links, tag, headers={"ETag": f'"{tag}"', "Last-Modified": MODIFIED})
    return lambda hit: (
        Reply(status=304) if hit.headers.get("if-none-match") == f'"{tag}"' else fresh
    )


def test_a_recrawl_asks_conditionally_and_finds_what_has_changed(cluster, product, serve):
    """With a Bloom filter, so that neither frontier has a row for the pages."""
    old = ["/same", "/edited", "/gone"]
    site = serve({"/": versioned("home", old), **{path: versioned(path) for path in old}})
    product.crawl(
        "--seeds", site.url(), "--dedup", "bloom", "--bloom-capacity", 99, "--processes", 0
    )
    cursor = max(row["cursor"] for row in product.export())
    site.hits.clear()
    site.routes |= {"/": versioned("home 2", [*old, "/new"]), "/new": versioned("new")}
    site.routes |= {"/edited": versioned("edit"), "/gone": Reply(status=410)}

    recrawl = ("recrawl", product.out, "--all", "--redis", cluster.url)
    assert "rebuilding" not in product.run(*recrawl, "--workers", 1).stderr
    asked = {hit.path: hit.headers.get("if-none-match") for hit in site.hits}
    assert asked == {"/": '"home"', "/new": None, **{path: f'"{path}"' for path in old}}
    assert {hit.headers.get("if-modified-since") for hit in site.hits} == {MODIFIED, None}
    assert repeats(site) == []
    changes = {paths_of([row])[0]: row["status"] for row in product.export("--since", cursor)}
    assert changes == {"/": "changed", "/edited": "changed", "/gone": "gone", "/new": "new"}

    site.hits.clear()
    said = product.run(*recrawl, "--max-pages", 3).stderr
    assert "reached its --max-pages" in said
    latest = {"/": '"home 2"', "/same": '"/same"', "/edited": '"edit"', "/new": '"new"'}
    sent = [hit.headers.get("if-none-match") for hit in site.hits]
    assert (len(sent), sent) == (3, [latest.get(path) for path in site.paths])


def test_sitemaps_redirects_parts_and_attachments(cluster, product, serve):
    (product.home / "pears.toml").write_text('name = "pears"\nkeywords = ["pear"]')
    pears = "The pear is a fruit, and a ripe pear is sweet. " * 9
    files = '<img src="/tree.jpg"> <a href="/leaflet.pdf">Download</a> <a href="/data.zip">Data</a>'
    site = serve(
        {
            "/": page(pears + files, ["/old", "/story.html"], "Pear"),
            "/tree.jpg": Reply(b"\xff\xd8\xff picture", type="image/jpeg"),
            "/leaflet.pdf": Reply(pdf(["Train times"]), type="application/pdf"),
            "/data.zip": Reply(b"PK data", type="application/zip"),
            "/old": redirect("/moved"),
            "/moved": page(pears + prose(1), title="Pear trees"),
            "/listed": page(pears + prose(2), title="Pear jam"),
            "/story.html": page(pears + prose(3), [("/story_2.html", "Next page")], "Pear story"),
            "/story_2.html": page(prose(4), [("/story.html", "Previous page")], "The end"),
        }
    )
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.url('/map.xml')}")
    site.routes["/map.xml"] = sitemap([site.url("/listed")])
    flags = ("--topic", "pears.toml", "--attachments", "all", "--archive", "kept", "--per-host", 8)
    flags += ("-s", 'FEEDS={"feed.jsonl": {"format": "jsonlines"}}')
    cluster.start(*flags, seeds=[site.url()], workers=1)
    assert "rebuilding" not in cluster.finish()[0]

    assert sorted(site.paths) == sorted(site.routes)
    rows = {paths_of([row])[0]: row for row in product.export()}
    assert sorted(rows) == ["/", "/listed", "/moved", "/story.html"]
    assert prose(4) in rows["/story.html"]["text"]
    assert (product.home / "feed.jsonl").read_text().count(prose(4)) == 1
    no_pages = {"/robots.txt", "/map.xml", "/old"}
    assert archived_paths(product.out) == sorted(site.routes.keys() - no_pages)
    assert query(product.out, "SELECT count(*), count(warc_file) FROM attachments") == [(3, 3)]
    assert cluster.product.status()["fetched"] == 5


def test_a_worker_holds_back_a_trap_and_a_mirror(cluster, serve):
    def calendar(hit):
        return page("No events.", [f"/calendar/{int(hit.path.rpartition('/')[2]) + 1}"])

    routes = {f"/{n}": page(prose(n), [f"/{n + 1}"] * (n < 39), f"Page {n}") for n in range(40)}
    copies = [serve(routes, host=f"127.0.0.{number}") for number in (1, 2)]
    endless = serve({"*": calendar}, host="127.0.0.3")
    seeds = [*(site.url("/0") for site in copies), endless.url("/calendar/1")]
    cluster.start("--delay", 0.02, seeds=seeds, workers=1)
    cluster.finish()
    status = cluster.product.status()
    assert (status["state"], len(status["mirrors"])) == ("finished", 1)
    assert status["traps"]
    assert {path for site in copies for path in site.pages} == routes.keys()
    assert sum(len(site.pages) for site in copies) < 2 * len(routes)


def test_workers_change_nothing_and_give_up_a_barren_shape(cluster, product, serve):
    peeks = [f"/peek?no={n}" for n in range(60)]
    home = page(prose("home"), ["/logout", ("/x?k=1", "删除"), "/?oldid=7", *peeks])
    site = serve({"/": home, "*": page(prose("peek"), headers={"X-Robots-Tag": "noindex"})})
    cluster.start("--delay", 0.05, seeds=[site.url()], workers=1)
    cluster.finish()
    assert set(site.pages) < {"/", *peeks}
    assert "/peek?no: a page marked noindex" in product.read("status", product.out)
