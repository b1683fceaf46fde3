"""The commands around a crawl: demo, export, extract, the inbox's orders, the progress line."""

import csv
import io
import json
import os
import pty
import re
import time
from contextlib import suppress

from lxml import etree

from support.folders import paths_of
from support.product import wait_until
from support.web import Reply, page, redirect, robots, tree


def test_demo_can_be_run_twice(product):
    for folder in ("demo-crawl", "demo-crawl-2"):
        assert "恒星的一生" in product.run("demo", env={"http_proxy": "http://127.0.0.1:9"}).stdout
        product.out = product.home / folder
        kept = paths_of(product.export())
        assert sum(bool(re.search("/astronomy/.", path)) for path in kept) >= 12
        assert not any("/cooking/" in path for path in kept)


def test_export_formats_and_cursor(product, serve):
    site = serve(
        {"/": page("第一页的正文。", ["/2"], "=cmd|' /C calc'!A0"), "/2": page("a &lt; b")}
    )
    product.crawl("--seeds", site.url())
    first, second = product.export()
    assert (first["version"], first["status"], first["duplicates"]) == (1, "new", [])
    assert first["id"] != second["id"]
    assert product.export("--since", first["cursor"]) == [second]

    product.run("export", product.out, "--output", "pages.csv")
    data = (product.home / "pages.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    row = next(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert (row["title"], row["text"]) == ("'" + first["title"], first["text"])

    xml = etree.fromstring(product.run("export", product.out, "--format", "xml").stdout.encode())
    assert xml.xpath("page/text/text()") == [first["text"], "a < b"]

    for target in (product.out / "crawl.sqlite", "missing/pages.csv"):
        assert product.run("export", product.out, "--output", target, check=False).returncode == 1
    assert len(product.export()) == 2


def test_extract_gives_a_line_for_each_file_or_url_in_order(product, serve):
    gbk = Reply(
        "<title>通知</title><p>图书馆明天闭馆。".encode("gbk"), type="text/html; charset=gbk"
    )
    rules = robots("User-agent: *\nDisallow: /secret")
    site = serve({"/old": redirect("/new"), "/new": gbk, "/robots.txt": rules})
    (product.home / "saved.html").write_text(page("Saved text.", [site.url("/x")]).body)
    pages = [site.url("/old"), "saved.html", site.url("/secret"), "missing.html", site.url("/404")]
    done = product.run("extract", *pages, "--delay", 0, "--networks", "127.0.0.1", check=False)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert (rows[0]["url"], rows[0]["text"]) == (site.url("/new"), "图书馆明天闭馆。")
    assert "Saved text." in rows[1]["text"]
    assert [link["url"] for link in rows[1]["links"]] == [site.url("/x")]
    assert [row["error"] for row in rows[2:]] == [
        "disallowed by robots.txt",
        "cannot read it: No such file or directory",
        "HTTP 404",
    ]
    assert done.returncode == 1
    assert sorted(site.pages) == ["/404", "/new", "/old"]


def test_pause_edit_resume_and_stop(product, serve):
    site, added = serve(tree(5000)), serve({"/": page()}, host="127.0.0.2")
    crawl = product.start_crawl("--seeds", site.url("/0"), "--delay", 0.05)
    wait_until(lambda: len(site.pages) > 3)
    product.run("pause", product.out)
    wait_until(lambda: product.status()["in_progress"] == 0)
    seen = len(site.pages)
    assert product.status()["state"] == "paused"
    assert len(product.export()) == seen
    product.run("edit", product.out, "--delay", 0.3, "--seeds", added.url())
    time.sleep(0.3)
    assert len(site.pages) == seen
    product.run("resume", product.out)
    wait_until(lambda: len(site.pages) > seen + 2 and added.pages)
    product.run("stop", product.out)
    assert "focuscrawl stop" in product.finish(crawl).stderr
    assert min(site.gaps[seen:]) >= 0.3
    assert product.status()["options"]["delay"] == 0.3
    assert "no crawl is running" in product.run("pause", product.out, check=False).stderr


def test_a_terminal_gets_a_live_line_and_a_pipe_does_not(product, serve):
    site = serve(tree(40))
    screen, terminal = pty.openpty()
    crawl = product.start_crawl(
        "--seeds", site.url("/0"), "--delay", 0.05, "--max-pages", 30, stderr=terminal
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # the terminal's other end has closed
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    product.finish(crawl)
    line = r"\r\x1b\[Kfetched (\d+)  kept \d+  harvest \d+%  [\d.]+ pages/s  queue \d+"
    assert len(set(re.findall(line, shown.decode()))) > 1
    assert "\r\x1b[KStopped: reached --max-pages." in shown.decode()
    assert "pages/s" not in product.crawl("--max-pages", 35).stderr


def test_a_seed_that_redirects_out_of_scope_is_explained(product, serve):
    new = serve({"/": page(links=["/2"]), "/2": page("Another page.")}, "127.0.0.2")
    old = serve({"/": redirect("/on"), "/on": redirect(new.url())})
    summary = product.crawl("--scope", "seeds", "--seeds", old.url()).stderr
    assert f"--scope seeds leaves out:\n  {old.url()} to {new.url()}\n" in summary
    assert summary.endswith(f" --seeds {new.url()}\n")
    assert not new.pages
    assert "leaves out" not in product.crawl("--seeds", new.url()).stderr
    assert new.pages == ["/", "/2"]
