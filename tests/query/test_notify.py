"""A receiver hears of each change at least once."""

import json
import shlex
import shutil

import pytest

from focuscrawl.config.overrides import read_overrides
from focuscrawl.errors import CrawlError
from focuscrawl.query.notify import delivery
from focuscrawl.query.notify.delivery import Delivery, statuses
from focuscrawl.query.notify.receivers import receivers_in
from focuscrawl.storage.backup import back_up
from support.folders import files_with
from support.web import Reply, in_turn, page, redirect, tree
from support.writers import HOME, DryCrawl

HOSTILE = "$(touch made) `touch made` '; touch made; ' 绿茶"


@pytest.fixture
def crawl(tmp_path):
    dry = DryCrawl(tmp_path, tree(5) | {"/4": page(HOSTILE, title=HOSTILE)}).open(seeds="/0")
    yield dry
    dry.close()


def delivery_to(crawl, **given):
    return Delivery(crawl.writer.folder, *receivers_in(read_overrides(given)))


def paths_in(body):
    return [row["url"].removeprefix(HOME) for row in json.loads(body)["pages"]]


def test_only_a_receipt_moves_the_cursor_and_the_secret_stays_unsaid(crawl, serve, monkeypatch):
    monkeypatch.setattr(delivery, "_MOST_PAGES", 3)
    hang_up = Reply(raw=lambda connection: None)
    answers = in_turn(Reply(status=500), redirect("/ok"), hang_up, Reply(status=204))
    site = serve({"/hook/sesame": answers, "/ok": Reply()})
    (file := crawl.home / "hook.txt").write_text(
        f"# ours\r\n{site.url('/hook/sesame').replace('//', '//me:sesame@')}\r\n", "utf-8-sig"
    )
    crawl.run()
    for problem in ("HTTP 500", "HTTP 302", "no answer"):
        with pytest.raises(CrawlError, match=problem) as raised:
            delivery_to(crawl, webhook=file).send_batch()
        assert "sesame" not in str(raised.value)
        (status,) = statuses(crawl.writer.folder)
        assert (status.waiting, status.failure) == (5, str(raised.value))
    assert [delivery_to(crawl, webhook=file).send_batch() for _ in range(3)] == [3, 2, 0]
    assert [paths_in(hit.body) for hit in site.hits] == [["/0", "/1", "/2"]] * 4 + [["/3", "/4"]]
    assert site.hits[0].headers["authorization"] == "Basic bWU6c2VzYW1l"
    assert files_with(crawl.writer.folder.path, "sesame") == set()


def test_a_command_gets_json_on_its_input_and_may_fail(crawl, monkeypatch):
    monkeypatch.chdir(crawl.home)
    crawl.run()
    script = "test -e ready || { echo not yet >&2; exit 3; }; cat > heard"
    told = delivery_to(crawl, notify_command=shlex.join(["sh", "-c", script]))
    with pytest.raises(CrawlError, match="exit status 3: 'not yet'"):
        told.send_batch()
    (crawl.home / "ready").touch()
    assert told.send_batch() == 5
    assert json.loads((crawl.home / "heard").read_bytes())["pages"][-1]["title"] == HOSTILE
    assert not (crawl.home / "made").exists()


def test_a_database_that_was_put_back_tells_all_again(crawl):
    crawl.run(2)
    back_up(crawl.writer.folder, crawl.home / "copy")
    crawl.run()
    assert delivery_to(crawl, notify_command="true").send_batch() == 5
    shutil.copytree(crawl.home / "out/notified", crawl.home / "copy/notified")
    assert delivery_to(crawl.open("copy", seeds=None), notify_command="true").send_batch() == 2


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        ("webhook", "ftp://a.test/sesame", "expected one http"),
        ("webhook", "a.test/sesame", "expected one http"),
        ("notify_command", "no-such-program sesame", "cannot find"),
        ("notify_command", "cat 'sesame", "quote left open"),
        ("notify_command", "cat >> sesame", "no shell"),
    ],
)
def test_a_bad_receiver_is_refused_without_being_quoted(name, value, problem):
    with pytest.raises(CrawlError, match=problem) as raised:
        read_overrides({name: value})
    assert "sesame" not in str(raised.value)
