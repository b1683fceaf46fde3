"""A wide crawl on one machine has its writer in a process of its own, and nothing else differs."""

import logging
from contextlib import suppress
from functools import partial

import psutil
import pytest

from focuscrawl.config.options import Options
from focuscrawl.config.overrides import read_overrides
from focuscrawl.errors import CrawlError
from focuscrawl.node.opening import open_backend
from focuscrawl.node.writer_process import WriterProcess, is_worth_a_process
from focuscrawl.storage import inbox
from focuscrawl.storage.folder import Folder
from support.cluster import Gate
from support.folders import archived_paths, paths_of
from support.product import wait_until
from support.web import tree

pytestmark = pytest.mark.skipif(
    not is_worth_a_process(Options(concurrency=64)), reason="needs two cores"
)


def writer_of(crawl):
    children = psutil.Process(crawl.pid).children()
    (writer,) = (it for it in children if "writer_process" in " ".join(it.cmdline()))
    return writer


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_kill_of_either_process_ends_both_and_loses_nothing(product, serve):
    product.forks_children = False
    gate = Gate(routes := tree(30), passes=8)
    site = serve(gate.routes)
    crawl = product.start_crawl("--seeds", site.url("/0"), "--concurrency", 64, "--processes", 1)
    gate.holds(1)
    writer = writer_of(crawl)
    crawl.kill()
    wait_until(lambda: has_ended(writer))
    crawl.communicate()

    gate.open(passes=8)
    crawl = product.start_crawl()
    gate.holds(1)
    writer_of(crawl).kill()
    ended = product.finish(crawl, check=False)
    assert ended.returncode == 1 and "the writer's process has died" in ended.stderr

    gate.open()
    product.crawl()
    assert paths_of(product.export()) == archived_paths(product.out) == sorted(routes)
    assert product.status()["state"] == "finished"


def test_errors_edits_classifiers_and_the_log_reach_the_parent(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    folder = Folder(tmp_path / "out")
    given = read_overrides({"seeds": "http://127.0.0.1:9/", "keywords": "tea"})
    opening = partial(open_backend, folder, given, {}, True, None)
    backend = WriterProcess(opening)
    try:
        with pytest.raises(CrawlError, match="in use by a running crawl"):
            WriterProcess(opening)
        config = backend.config
        backend.begin()
        assert backend.sync([], False).config is config and list(config.models) == ["topic"]
        inbox.send(folder.inbox, "edit", {"delay": 7.0})
        wait_until(lambda: backend.sync([], False).config.options.delay == 7.0)
        assert "Command: edit delay" in caplog.text
    finally:
        backend.end("shutdown")
    assert not folder.is_running()
