"""An operator's commands beside real crawls, on one machine and in a cluster."""

import json
import sqlite3
from contextlib import ExitStack, closing

import pytest

from focuscrawl.cli.main import main
from focuscrawl.storage.database import read_meta, write_meta
from support.cluster import Gate
from support.dryweb import story
from support.folders import archived_paths, files_with, paths_of
from support.product import wait_until
from support.redis import RedisServer
from support.web import NOT_FOUND, Reply, in_turn, robots

SECRET = "zyzzyva"
SHOP = """
[[records]]
name = "book"
each = "p.book"
key = "title"
fields = { title = "b" }
"""


@pytest.fixture
def command(product, capsys):
    def run(name, *arguments, status=0):
        assert main([name, str(product.out), *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("in_cluster", [False, True])
def test_a_running_crawl_is_listed_retried_purged_copied_and_told(
    product, serve, command, in_cluster
):
    def images(*names):
        return "".join(f'<img src="/{name}.png" width=800>' for name in names)

    private = f'{SECRET}{images("own", "shared")}</p><p class="book"><b>{SECRET} for all</b>'
    gate = Gate({"/slow": story("slow", ["/private/2", "/last"])}, passes=0)
    routes = {
        "/robots.txt": in_turn(robots("User-agent: *\nDisallow: /shut"), robots("")),
        "/": story("home", ["/private/1", "/flaky", "/shut"], images("photo")),
        "/private/1": story("private", ["/other"], private, headers={"ETag": SECRET}),
        "/other": story("other", more=images("shared")),
        "/flaky": in_turn(NOT_FOUND, story("flaky")),
        "/shut": story("shut"),
        "/own.png": Reply(f"\x89PNG {SECRET}", type="image/png"),
    } | dict.fromkeys(("/shared.png", "/photo.png"), Reply(b"\x89PNG", type="image/png"))
    site = serve(routes)
    held = serve(gate.routes | {"/last": story("last"), "/private/2": story(2)}, host="127.0.0.2")
    receiver = serve({"/sesame": in_turn(Reply(status=503), Reply())})
    (shop := product.home / "shop.toml").write_text(f'seeds = ["{site.url()}"]\n{SHOP}')
    flags = ["--seeds", held.url("/slow"), "--site", shop, "--attachments", "images"]
    flags += ["--keywords", "comet", "--threshold", 0, "--processes", 0]
    with ExitStack() as stack:
        if in_cluster:
            flags += ["--redis", stack.enter_context(RedisServer(product.home / "redis")).url]
        crawl = product.start_crawl(*flags, "--webhook", receiver.url("/sesame"))
        wait_until(lambda: len(site.pages) >= 7)
        wait_until(lambda: command("urls", "--state", "done").out.count("\n") == 6, every=0.1)
        assert (
            command("urls", "--state", "failed").out == f"{site.url('/flaky')}\tfailed\tHTTP 404\n"
        )
        (refused,) = command("urls", "--reason", "robots", "--json").out.splitlines()
        assert json.loads(refused)["reason_code"]["code"] == "disallowed"
        assert command("urls", "--host", "127.0.0.2", "--count").out.count("\n") == 1

        assert "Queued again: 2." in command("retry", "--state", "failed,refused").err
        wait_until(lambda: {"/flaky", "/shut"} <= set(paths_of(product.export())), every=0.1)
        cursor = max(row["cursor"] for row in product.export())
        assert command("forget", "/private/").out == site.url("/private/1") + "\n"
        assert files_with(product.out, SECRET) == set()
        assert "with 4 kept pages" in command("backup", product.home / "copy").err
        assert crawl.poll() is None
        gate.open()
        product.finish(crawl)

    kept = ["/", "/flaky", "/last", "/other", "/shut", "/slow"]
    assert paths_of(product.export()) == kept
    assert held.pages == ["/slow", "/last"]
    assert archived_paths(product.out) == sorted([*kept, "/photo.png", "/shared.png"])
    changes = product.export("--since", cursor, "--markdown", "--type", "listing")
    assert [(it["status"], it["markdown"]) for it in changes if "private" in it["url"]] == [
        ("gone", "")
    ]
    assert product.export("--records") == []
    assert [it["_status"] for it in product.export("--records", "--since", 0)] == ["gone"]
    heard = {it["url"]: it for hit in receiver.hits[1:] for it in json.loads(hit.body)["pages"]}
    assert heard == {row["url"]: row for row in product.export("--since", 0)}
    assert files_with(product.out, "sesame") == files_with(product.out, SECRET) == set()
    if in_cluster:
        return

    product.out = product.home / "copy"
    assert product.status()["state"] == "stopped"
    with closing(sqlite3.connect(product.out / "crawl.sqlite")) as db, db:
        write_meta(db, "options", read_meta(db, "options") | {"notify_command": "touch ran"})
    product.crawl()
    assert paths_of(product.export()) == kept
    assert not (product.home / "ran").exists()
    assert "Told the command true of 7" in command("notify", "--notify-command", "true").err
    assert "the command true: 0 change(s) wait" in command("notify").out
    for arguments, problem in {
        ("urls", "--state", "faild"): "did you mean",
        ("urls", "--host", "a b"): "is not a host",
        ("retry", "--state", "done"): "recrawl --all",
        ("forget", " "): "not a URL",
        ("forget", "[a"): "not a URL",
        ("forget", site.url("/oth")): "no URL of the crawl matches",
        ("forget", "/other", "--lift"): "these are: /private/",
        ("notify", "--notify-command", "false"): "7 change(s) still wait",
    }.items():
        assert problem in command(*arguments, status=1).err
