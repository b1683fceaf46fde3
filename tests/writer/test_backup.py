"""A backup is the crawl at one commit, whatever happens while it is made."""

import pytest

from focuscrawl.errors import CrawlError
from focuscrawl.node.controller import RunController
from focuscrawl.storage import backup, inbox
from support.folders import archived_paths
from support.web import tree


@pytest.mark.parametrize("step", ["copyfile", "_copy_database", "_copy_start"])
def test_the_copy_resumes_and_gets_each_page_once(crawl, monkeypatch, step):
    crawl.routes = tree(20)
    crawl.open(seeds="/0", dedup="bloom", bloom_capacity=100).run(3)
    crawl.writer.fold(force=True)
    owner = backup.shutil if step == "copyfile" else backup
    real, rounds = getattr(owner, step), [6]

    def overtaken(*arguments):
        result = real(*arguments)
        if rounds:
            crawl.run(rounds.pop())
            crawl.writer.fold(force=True)
        return result

    monkeypatch.setattr(owner, step, overtaken)
    made = backup.back_up(crawl.writer.folder, crawl.home / "copy")
    assert len(archived_paths(crawl.home / "copy", check=False)) == made.kept
    assert crawl.open("copy", seeds=None).run() == "finished"
    assert crawl.kept() == set(crawl.routes)
    assert archived_paths(crawl.home / "copy", check=False) == sorted(crawl.routes)


def test_a_copy_that_a_forget_has_overlapped_is_made_again(crawl, monkeypatch):
    crawl.open().run(4)
    folder, real, patterns = crawl.writer.folder, backup._copy_start, ["/sky/"]

    def overtaken(*arguments):
        if patterns:
            inbox.send(folder.inbox, "forget", {"pattern": patterns.pop(), "copies": False})
            with RunController(crawl.writer).transaction(durable=False):
                pass
        return real(*arguments)

    monkeypatch.setattr(backup, "_copy_start", overtaken)
    assert backup.back_up(folder, crawl.home / "copy").kept == 3
    assert crawl.open("copy").kept() == {"/", "/bread/0", "/rail/0"}


@pytest.mark.parametrize("target", ["out", "out/warc/copy", "out/crawl.sqlite", "."])
def test_nothing_is_overwritten(crawl, target):
    with pytest.raises(CrawlError, match=r"exists|part of the crawl"):
        backup.back_up(crawl.open().writer.folder, crawl.home / target)
