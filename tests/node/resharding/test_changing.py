"""What changes a stopped crawl does the same to one of several shards."""

import json
import shlex
import sys

from focuscrawl.config.overrides import read_overrides
from focuscrawl.node.offline import offline_crawl
from focuscrawl.storage.folder import Folder
from support.folders import files_with, query
from support.sharded import HOSTS, Commands
from support.subjects import BREAD, SKY
from support.web import Reply, redirect


def verdicts(crawl):
    return {row["url"]: (row["topics"], row["text"]) for row in crawl.rows("--copies")}


def run_on(both, *arguments):
    """Return what the sharded one has told the user, once its pages are seen to be the other's."""
    last = both[1].rows()[-1]["cursor"]
    before = {row["url"] for row in both[1].rows()}
    for crawl in both:
        crawl(*arguments)
    said = both[1].said
    assert verdicts(both[1]) == verdicts(both[0])
    figures = ("kept", "duplicates", "queued", "failed", "records", "judging_left", "undone")
    old, new = ([crawl.status()[name] for name in figures] for crawl in both)
    assert new == old
    for row in both[1].rows("--since", last):
        (before.add if row["status"] in ("new", "changed") else before.discard)(row["url"])
    assert before == {row["url"] for row in both[1].rows()}
    return said


def test_a_label_in_one_shard_changes_verdicts_in_the_others(both, sites, tmp_path):
    lines = [f"{sites[0].url(f'/bread/{n}')},yes" for n in range(3)]
    lines += [f"{sites[1].url('/away')},no", f"{sites[3].url('/unmet')},yes"]
    (tmp_path / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
    assert "1 to fetch" in run_on(both, "label", "--file", tmp_path / "labels.csv")
    assert sites[3].url("/bread/1") in verdicts(both[1])


def test_a_label_of_an_unmet_url_can_be_changed_after_a_reshard(both, sites, tmp_path):
    url = sites[3].url("/unmet")
    both[0]("label", url, "no")
    crawl = both[0].resharded(tmp_path / "again", 4)
    assert crawl.json("why", url, "--json")[0]["labels"] == {"topic": False}
    crawl("label", url, "clear")
    assert "Took the label back" in crawl.said
    assert not any(query(it, "SELECT * FROM labels") for it in (crawl.path / "shards").iterdir())


def test_retry(both):
    assert "Queued again: 5." in run_on(both, "retry")


def test_forget_reaches_copies_and_records_in_other_shards(both, sites):
    both[1]("search", "wire")
    assert files_with(both[1].path, "from the wire")
    assert "4 page(s) removed" in run_on(both, "forget", sites[2].url("/wire"), "--copies")
    assert not files_with(both[1].path, "from the wire")
    run_on(both, "forget", sites[0].url("/shop"))
    assert [it.json("export", "--records")[-1]["price"] for it in both] == [11, 11]
    run_on(both, "forget", sites[2].url("/wire"), "--lift")
    assert both[1].status()["queued"] > 0


def test_a_copy_in_another_shard_takes_the_place_of_a_forgotten_original(both):
    (first,) = (row for row in both[0].rows() if row["url"].endswith("/wire"))
    run_on(both, "forget", first["url"])
    assert [len(row["duplicates"]) for row in both[1].rows() if "/wire" in row["url"]] == [2]


def test_reprocess_judges_all_shards_by_one_model_and_one_budget(both):
    assert "have changed" in run_on(both, "reprocess", "--keywords", BREAD)
    assert all("/bread/" in url for url in verdicts(both[1]))
    with offline_crawl(
        Folder(both[1].path), read_overrides({"keywords": f"{SKY},{BREAD}", "max_kept": 15})
    ) as crawl:
        crawl.work()
    assert both[1].status()["kept"] == 15


def test_a_backup_is_the_same_crawl_with_the_same_cursors(both, sites, tmp_path):
    crawl = both[1]
    crawl("label", sites[2].url("/sky/1"), "no")
    kept = crawl.status()["kept"]
    crawl("backup", tmp_path / "copy")
    assert f"with {kept} kept pages" in crawl.said
    copy = Commands(tmp_path / "copy")
    assert copy.rows("--since", 0, "--markdown") == crawl.rows("--since", 0, "--markdown")


def test_a_receiver_goes_on_where_it_was_before_the_reshard(both, sites, tmp_path):
    heard = tmp_path / "heard"
    script = f"import sys; open({str(heard)!r}, 'a').write(sys.stdin.read())"
    receiver = ("--notify-command", shlex.join([sys.executable, "-S", "-c", script]))
    both[0]("notify", *receiver)
    crawl = both[0].resharded(tmp_path / "again", 4)
    crawl("forget", sites[3].url("/sky/2"))
    heard.unlink()
    crawl("notify", *receiver)
    rows = json.loads(heard.read_text(encoding="utf-8"))["pages"]
    assert [(row["url"], row["status"]) for row in rows] == [(sites[3].url("/sky/2"), "gone")]


def test_a_row_gets_its_details_from_a_site_in_another_shard(product, serve):
    here, there = (serve({}, host) for host in HOSTS[:2])
    links = {"a": there.url("/a"), "b": there.url("/moved"), "c": "/away", "d": there.url("/d")}
    rows = "".join(f'<li><a href="{url}">{name}</a></li>' for name, url in links.items())
    # The last is a seed too, so it is there before its row.
    here.routes |= {"/": Reply(f"<ul>{rows}</ul>", wait=0.5), "/away": redirect(there.url("/c"))}
    there.routes |= {f"/{it}": Reply(f"<p><i>priceless-{it}</i></p>") for it in "abcd"}
    there.routes["/moved"] = redirect("/b")
    (product.home / "books.toml").write_text(
        f"""seeds = ["{here.url()}", "{there.url("/d")}"]
        [[records]]
        each = "li"
        follow = "url"
        fields = {{ url = {{ css = "a", type = "url" }}, title = "a" }}
        detail = {{ price = "i" }}""",
        encoding="utf-8",
    )
    product.crawl("--site", "books.toml", "--shards", 4, "--processes", 0)
    crawl = Commands(product.out)

    def prices():
        return {row["title"]: row["price"] for row in crawl.rows("--records")}

    assert prices() == {it: f"priceless-{it}" for it in "abcd"}
    crawl("forget", there.url("/a"))
    assert prices()["a"] is None
    assert not files_with(crawl.path, "priceless-a")
