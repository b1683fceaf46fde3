"""The operator's routes."""

from pathlib import Path

from support.dryweb import story
from support.folders import files_with
from support.writers import HOME, DryCrawl


def test_urls_are_listed_retried_forgotten_and_backed_up(console):
    crawl = DryCrawl(
        console.folder, {"/": story(0, ["/a", "/missing"]), "/a": story(1, more="zyzzyva")}
    )
    crawl.open("operated", dedup="bloom", bloom_capacity=100).run()
    crawl.writer.fold(force=True)
    crawl.close()

    listed, after = [], "null"
    while after is not None:
        batch = console.get("crawls/operated/urls", limit=1, after=after, host="site.test")
        listed, after = listed + batch["urls"], batch["next"]
    states = {it["url"].removeprefix(HOME): it["state"] for it in listed}
    assert (len(listed), states) == (3, {"/": "done", "/a": "done", "/missing": "failed"})
    assert [it["urls"] for it in console.get("crawls/operated/url-counts")] == [2, 1]
    assert console.post("crawls/operated/retry", host="other.test")["queued"] == 0
    assert console.post("crawls/operated/retry", reason="404") == {"queued": 1, "out_of_scope": 0}
    assert console.get("crawls/operated")["queued"] == 1

    for dry_run in (True, False):
        done = console.post("crawls/operated/forget", pattern=f"{HOME}/a", dry_run=dry_run)
        assert done["pages"] == [f"{HOME}/a"]
        assert bool(files_with(console.folder / "operated", "zyzzyva")) == dry_run
    assert console.post("crawls/operated/lift", pattern=f"{HOME}/a")["queued"] == 2
    copy = console.post("crawls/operated/backup")
    assert (Path(copy["folder"]).parent, copy["kept"]) == (console.folder / "backups", 1)

    assert console.get("crawls/operated/receivers") == []
    for name in ("notify_command", "webhook"):
        assert console.request("PATCH", "/api/crawls/operated", {name: "true"}).status == 400
