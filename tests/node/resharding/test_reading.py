"""A crawl gives the same answers, whatever its number of shards."""

import os
import zipfile
from collections import Counter

import pytest

import focuscrawl
from support import folders
from support.console import Console
from support.folders import archived_paths


@pytest.fixture(scope="module", params=[4, 3, 1])
def moved(request, dealt, tmp_path_factory):
    """The others are made from the four, so they have been through it twice."""
    if request.param == 4:
        return dealt
    return dealt.resharded(tmp_path_factory.mktemp("again") / "out", request.param)


def test_the_crawl_has_what_is_hard_to_deal_out(original, dealt):
    shards = sorted((dealt.path / "shards").iterdir())
    assert [folders.query(it, "SELECT count(*) > 5 FROM pages") for it in shards] == [[(1,)]] * 4
    assert folders.query(dealt.path, "SELECT count(*) FROM pages") == [(0,)]
    assert max(len(row["duplicates"]) for row in original.rows()) == 3
    assert max(len(row["_sources"]) for row in original.rows("--records")) == 4
    assert {row["_status"] for row in original.rows("--records", "--since", 0)} >= {"new", "gone"}
    assert Counter(row["version"] for row in original.rows())[2] == 4


def test_status(original, moved):
    assert moved.status() == original.status()
    assert moved("status") == original("status")


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--versions", "--copies", "--markdown"),
        ("--type", "article", "--since", 9),
        ("--records",),
        ("--records", "--since", 3),
    ],
)
def test_export(original, moved, flags):
    assert moved.rows(*flags) == original.rows(*flags) != []


def test_every_old_cursor_still_holds(original, dealt):
    old, new = focuscrawl.open(original.path), focuscrawl.open(dealt.path)
    for since in range(0, max(row["cursor"] for row in old.changes()) + 2, 3):
        assert [it["id"] for it in new.changes(since)] == [it["id"] for it in old.changes(since)]


def test_the_other_formats(original, dealt, tmp_path):
    for flags in ("--format", "csv", "--records"), ("--format", "xml", "--records"):
        assert dealt("export", *flags) == original("export", *flags)
    dealt("export", "--format", "markdown", "--output", tmp_path / "pages.zip")
    assert len(zipfile.ZipFile(tmp_path / "pages.zip").namelist()) == original.status()["kept"]
    for name in ("cursors.sqlite", "shards/01/crawl.sqlite", "catalogue.sqlite"):
        dealt("export", "--output", dealt.path / name, status=1)
        assert "a part of the crawl" in dealt.said


def test_the_archive_is_whole_and_valid(original, dealt):
    shards = sorted((dealt.path / "shards").iterdir())
    paths = [path for it in shards for path in archived_paths(it, "", check=it == shards[0])]
    assert sorted(paths) == archived_paths(original.path, "", check=False)


def test_urls_and_why(original, moved):
    urls = original("urls").splitlines()
    assert sorted(moved("urls").splitlines()) == sorted(urls)
    assert sorted(moved("urls", "--count").split("\n")) == sorted(
        original("urls", "--count").split("\n")
    )
    ends = ("/wire", "/away", "/sky/1", "/missing")
    for url in (it for line in urls if (it := line.split("\t")[0]).endswith(ends)):
        (old,), (new,) = original.json("why", url, "--json"), moved.json("why", url, "--json")
        assert new | {"duplicates": set(new["duplicates"])} == old | {
            "duplicates": set(old["duplicates"])
        }


def test_review_asks_the_same(original, dealt):
    assert (
        dealt.json("review", "--json", "--limit", 5)
        == original.json("review", "--json", "--limit", 5)
        != []
    )


@pytest.mark.parametrize("words", ["comet", "wire OR nebula", '"sky 101"', "common", "kind:page"])
def test_search_ranks_counts_and_pages_as_one(original, dealt, words):
    old, new = (it.json("search", words, "--json", "--limit", 99) for it in (original, dealt))
    assert sorted(hit["id"] for hit in new) == sorted(hit["id"] for hit in old)
    assert new == sorted(new, key=lambda hit: -hit["score"])
    batches = (
        dealt.json("search", words, "--json", "--offset", n, "--limit", 7)
        for n in range(0, len(new), 7)
    )
    assert [hit["id"] for batch in batches for hit in batch] == [hit["id"] for hit in new] != []
    if words == "kind:page":
        assert [hit["id"] for hit in new] == [hit["id"] for hit in old]
        assert dealt("search", words, "--facets", "--limit", 0) == original(
            "search", words, "--facets", "--limit", 0
        )


def test_a_reader_who_may_not_write_never_gets_a_cursor_that_could_skip_a_change(
    both, sites, monkeypatch
):
    _, crawl = both
    last = crawl.rows()[-1]["cursor"]
    with monkeypatch.context() as patch:
        patch.setattr("focuscrawl.node.offline.number_changes", lambda _: None)  # as after a kill
        crawl("label", sites[2].url("/bread/0"), "yes")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)  # root may write anywhere
        assert max(row["cursor"] for row in crawl.rows()) == last
        crawl("export", "--since", last, status=1)
        assert "have no cursors yet" in crawl.said
    assert sites[2].url("/bread/0") in [row["url"] for row in crawl.rows("--since", last)]


def test_the_console(both, sites):
    console = Console(both[0].path.parent)

    def answers(route, **query):
        return [console.get(f"crawls/{it.path.name}/{route}", **query) for it in both]

    def paged(route, items, cursor, **query):
        found, batch = [], {"next": "null"}
        while batch["next"] is not None:
            batch = console.get(f"crawls/four/{route}", limit=7, **query, **{cursor: batch["next"]})
            found += batch[items]
        return sorted(found, key=lambda it: it["url"])

    try:
        for route, query in {
            "records": {"offset": 1},
            "changes": {"offset": 1, "limit": 3},
            "seeds": {},
            "page": {"url": sites[3].url("/sky/0"), "markdown": True},
            "diff": {"url": sites[2].url("/sky/0"), "version": 2},
            "pages": {"show": "questions", "limit": 3},
        }.items():
            old, new = answers(route, **query)
            assert new == old, route
        old, new = answers("live", offset=1, limit=2)
        assert (new["hosts"], new["host_count"], new["history"]) == (
            old["hosts"],
            4,
            old["history"],
        )
        for route, cursor, query in ("pages", "before", {"show": "all"}), ("urls", "after", {}):
            whole = answers(route, limit=500, **query)[0][route]
            assert paged(route, route, cursor, **query) == sorted(whole, key=lambda it: it["url"])
        assert console.request("GET", "/api/crawls/four/pages", before="3.4").status == 400
        kept = both[0].status()["kept"]
        assert (
            f'focuscrawl_kept_pages{{crawl="four"}} {kept}.0'
            in console.request("GET", "/metrics").body.decode()
        )
        label = {"url": sites[1].url("/sky/2"), "yes": False}
        old, new = (console.post(f"crawls/{it.path.name}/answers", **label) for it in both)
        assert (new["kept"], new["lost"]["count"], new["is_final"]) == (
            old["kept"],
            old["lost"]["count"],
            True,
        )
        assert (
            console.call(
                "PATCH", "crawls/four", {"max_pages": 500, "seeds": [sites[3].url("/late")]}
            )["queued"]
            == 1
        )
    finally:
        console.close()
