"""`focuscrawl search`, as a user runs it."""

import json
import os
import pty
import threading

from support.product import wait_until
from support.web import page


def hits(product, *arguments):
    lines = product.read("search", *arguments, "--json").splitlines()
    return [json.loads(line) for line in lines]


def test_a_crawl_is_searched_while_it_runs_and_after(product, serve):
    may_end = threading.Event()

    def last(hit):
        may_end.wait(50)
        return page("條件變量要和互斥鎖一起用。", title="條件變量")

    site = serve({"/": page("线程用互斥锁保护数据。", ["/last"], "线程"), "/last": last})
    crawl = product.start_crawl("--seeds", site.url(), "--processes", 0)
    wait_until(lambda: "/last" in site.paths)
    (hit,) = wait_until(lambda: hits(product, product.out, "互斥"))
    assert crawl.poll() is None
    ((start, end),) = hit["highlights"]["snippet"]
    assert (hit["url"], hit["title"], hit["snippet"][start:end]) == (site.url(), "线程", "互斥")
    may_end.set()
    product.finish(crawl)
    assert {hit["id"] for hit in hits(product, product.out, "互斥")} == {
        row["id"] for row in product.export()
    }


def test_flags_filter_page_group_and_count(product, library):
    for number, host in enumerate(["a.test", "b.test", "b.test", "b.test", "c.test"]):
        library.add(str(number), f"kiwi n{number}", "Kiwi jam", host, "en", f"202{number}-01-01")
    flags = ("--site", "a.test", "--site", "b.test", "--before", "2023", "--limit", 2)
    done = product.run("search", library.path, "kiwi", "jam", *flags, "--group", "--facets")
    assert done.stdout.count("http://") == 2
    assert "site: b.test (2), a.test (1)" in done.stdout
    assert done.stderr.startswith("3 matches; these are 1 to 2")


def test_no_crawled_control_reaches_a_terminal(product, library):
    nasty = "kiwi \x1b]0;x\x07 \x9b2J \u202e"
    library.add("a", nasty, nasty)
    library.set_records("http://a.test/list", {"cve": nasty})
    ours, theirs = pty.openpty()
    product.run(
        "search", library.path, "kiwi", stdout=theirs, env={"TERM": "xterm", "NO_COLOR": ""}
    )
    os.close(theirs)
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    assert "\x1b[1;31mkiwi\x1b[0m" in shown
    as_json = product.read("search", library.path, "kiwi", "--json")
    assert not {*"\x1b\x07\x9b\u202e"} & {*shown.replace("\x1b[1;31m", "").replace("\x1b[0m", "")}
    assert as_json.replace("\n", "").isprintable()
    assert nasty in [(json.loads(line)["record"] or {}).get("cve") for line in as_json.splitlines()]


def test_bad_input_gets_one_line(product, library, tmp_path):
    for folder, query, message in ((library.path, "(a", "never closed"), (tmp_path, "a", "not a")):
        done = product.run("search", folder, query, check=False)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert message in done.stderr
    assert not (tmp_path / "search-index").exists()
