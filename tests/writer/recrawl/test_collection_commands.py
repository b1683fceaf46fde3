"""Sitemaps, attachments, recrawl and reprocess, as users run them against a real server."""

import gzip
import json
import zlib

from warcio.archiveiterator import ArchiveIterator

from support.documents import pdf
from support.dryweb import feed, sitemap, story, words
from support.product import wait_until
from support.web import Reply, page, redirect, robots

MODIFIED = "Tue, 05 Mar 2024 10:00:00 GMT"


def conditional(reply, by="etag"):
    tag = f'"{zlib.crc32(reply.body.encode())}"'
    given, asked, value = {
        "etag": ("ETag", "if-none-match", tag),
        "date": ("Last-Modified", "if-modified-since", MODIFIED),
    }[by]
    whole = Reply(reply.body, headers={given: value})
    return lambda hit: Reply(status=304) if hit.headers.get(asked) == value else whole


def by_path(site, rows):
    return {row["url"].removeprefix(site.origin): row for row in rows}


def test_sitemaps_and_feeds_of_every_form_lead_to_pages_and_count_as_none(product, serve):
    site = serve({"*": lambda hit: story(hit.path)})
    atom = '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/4"/></entry></feed>'
    rss = '<?xml version="1.0" encoding="gb2312"?>' + feed((site.url("/5"), "镕炉")).body
    packed = gzip.compress(sitemap(site.url("/1")).body.encode())
    children = map(site.url, ("/a.xml.gz", "/wide.xml", "/index.xml"))
    site.routes |= {
        "/robots.txt": robots(f"sitemap: /index.xml\r\nSITEMAP: {site.url('/urls.txt')}\r\n"),
        "/index.xml": sitemap(*children, of="sitemap"),
        "/a.xml.gz": Reply(packed, type="application/octet-stream"),
        "/wide.xml": Reply(sitemap(site.url("/2")).body.encode("utf-16"), type="text/plain"),
        "/urls.txt": Reply(f"\ufeff{site.url('/3')}\r\n", type="text/plain"),
        "/": Reply('<link rel=alternate type="application/atom+xml" href=/atom>' + story(0).body),
        "/atom": Reply(atom, type="text/html"),
        "/rss": Reply(rss.encode("gb18030"), type="text/xml"),
    }
    product.crawl("--seeds", site.url(), "--seeds", site.url("/rss"))
    assert set(by_path(site, product.export())) == {"/", "/1", "/2", "/3", "/4", "/5"}
    assert product.status()["fetched"] == 6
    assert len(site.paths) == len(set(site.paths))
    assert "(a sitemap in robots.txt)" in product.read("why", product.out, site.url("/1"))


def test_a_recrawl_exports_every_change_and_keeps_the_old_versions(product, serve):
    def behind_a_cookie(reply):
        return lambda hit: reply if "cookie" in hit.headers else redirect("/welcome")

    paths = ["/same", "/dated", "/edited", "/gone", "/down", "/members"]
    site = serve({path: conditional(story(path)) for path in paths})
    site.routes |= {
        "/": conditional(story("home", paths)),
        "/dated": conditional(story("/dated"), by="date"),
        "/members": behind_a_cookie(story("members")),
        "/welcome": Reply(status=302, headers={"Location": "/members", "Set-Cookie": "seen=1"}),
    }
    product.crawl("--seeds", site.url())
    cursor = max(row["cursor"] for row in product.export())
    site.routes |= {
        "/edited": conditional(story("/edited", ["/new"], " Amended.")),
        "/members": behind_a_cookie(story("members", more=" Amended.")),
        "/gone": Reply(status=410),
        "/down": page("网站正在维护，请稍后再试。", title="维护中"),
        "/new": story("new"),
    }
    summary = product.run("recrawl", product.out, "--all").stderr
    assert "3 unchanged" in summary
    assert f"{site.origin}: a maintenance page" in summary
    rows = product.export("--since", cursor)
    changes = {path: row["status"] for path, row in by_path(site, rows).items()}
    assert changes == {"/edited": "changed", "/members": "changed", "/gone": "gone", "/new": "new"}
    versions = [row for row in product.export("--versions") if row["url"] == site.url("/edited")]
    assert [row["text"].endswith("Amended.") for row in versions] == [False, True]
    assert "the stored version stands" in product.read("why", product.out, site.url("/down"))

    watching = product.start("focuscrawl", "recrawl", product.out, "--watch", "--interval", "1")
    site.hits.clear()
    wait_until(lambda: site.paths.count("/same") >= 2)
    watching.terminate()
    product.finish(watching)


def test_attachments_are_archived_with_their_page_and_spend_no_budget(product, serve):
    media = '<img src="/map.png" width=800> <a href="/rules.pdf">Rules</a> <a href="/x.zip">All</a>'
    site = serve(
        {
            "/": story("home", ["/later"], media),
            "/map.png": redirect("/cdn/map"),
            "/cdn/map": Reply(b"\x89PNG map", type="image/png"),
            "/x.zip": Reply(b"PK\x03\x04 zip", type="application/zip"),
            "/rules.pdf": Reply(pdf([[words(n, 1) for n in range(4)]]), type="application/pdf"),
        }
    )
    done = product.crawl("--seeds", site.url(), "--attachments", "files", "--max-pages", 1)
    assert "kept 1 (100%), with 1 attached documents" in done.stderr
    assert sorted(site.pages) == ["/", "/rules.pdf", "/x.zip"]
    before = by_path(site, product.export())
    assert before["/rules.pdf"]["parent"] == site.url()
    product.crawl("--attachments", "all")
    rows = by_path(site, product.export("--since", max(row["cursor"] for row in before.values())))
    archived = {}
    for each in rows["/"]["media"]:
        name, _, offset = each["archived"].partition("#")
        with (product.out / "warc" / name).open("rb") as file:
            file.seek(int(offset))
            record = next(ArchiveIterator(file))
            assert site.url() in dict(record.rec_headers.headers).values()
            archived[each["url"].removeprefix(site.origin)] = record.content_stream().read()[:4]
    assert archived == {"/map.png": b"\x89PNG", "/rules.pdf": b"%PDF", "/x.zip": b"PK\x03\x04"}


def test_reprocess_judges_the_archive_by_a_new_topic_with_no_request(product, serve):
    def about(word):
        return page(f"The {word}. {words(word)} A {word} and the {word}.", title=word)

    site = serve({"/": story("home", ["/a", "/b"]), "/a": about("comet"), "/b": about("yeast")})
    product.crawl("--seeds", site.url(), "--keywords", "comet", "--archive", "all")
    (before,), asked = product.export(), len(site.hits)
    assert (
        "Read 3 pages again" in product.run("reprocess", product.out, "--keywords", "yeast").stderr
    )
    rows = by_path(site, product.export("--since", before["cursor"]))
    assert {path: row["status"] for path, row in rows.items()} == {"/a": "unkept", "/b": "new"}
    assert (rows["/b"]["version"], len(site.hits)) == (1, asked)


def test_what_was_cut_short_says_so_until_a_recrawl_has_fetched_it_whole(product, serve):
    def cut_short(reply):
        tag, size = zlib.crc32(reply.body.encode()), len(reply.body)
        head = f'HTTP/1.1 200 OK\r\nETag: "{tag}"\r\nContent-Length: {size}\r\n\r\n'
        return Reply(raw=lambda socket: socket.sendall((head + reply.body[: size // 2]).encode()))

    whole = {"/a": story("a", more=words("comet")), "/map.xml": sitemap("/a", "/b", "/c")}
    site = serve({path: cut_short(reply) for path, reply in whole.items()})
    site.routes["/c"] = story("c")
    seeds = f"{site.url('/a')},{site.url('/map.xml')}"
    product.crawl("--seeds", seeds, "--retries", 0, "--keywords", "yeast", "--archive", "all")
    product.run("reprocess", product.out, "--keywords", "none")
    assert [row["cut"] for row in product.export()] == ["its download was cut short"]
    site.routes |= {path: conditional(reply) for path, reply in whole.items()}
    product.run("recrawl", product.out, "--all")
    assert [row["cut"] for row in product.export()] == [None, None]


def test_a_scrapy_feed_gets_joined_articles_whole_and_unfinished_ones_as_they_stand(product, serve):
    site = serve(
        {
            "/": story("home", ["/tide.html", "/moon.html"]),
            "/tide.html": page(words(1), [("/tide_2.html", "下一页")]),
            "/tide_2.html": page(words(2), [("/tide.html", "上一页")]),
            "/moon.html": page(words(3), [("/moon_2.html", "下一页")]),
        }
    )
    product.scrapy("-o", "feed.jsonl", seeds=site.url())
    lines = (product.home / "feed.jsonl").read_text(encoding="utf-8").splitlines()
    fed, exported = by_path(site, map(json.loads, lines)), by_path(site, product.export())
    assert (len(lines), fed) == (3, exported)
    assert words(2) in fed["/tide.html"]["text"]
