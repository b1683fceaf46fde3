"""Shards in one process open each other's databases, which takes many files."""

import psutil
import pytest

from focuscrawl.errors import CrawlError
from focuscrawl.node.opening import open_backend
from focuscrawl.node.shards import local
from focuscrawl.storage.folder import Folder


def test_too_low_a_limit_is_refused_with_one_that_is_enough(tmp_path, monkeypatch):
    def opened(limit):
        monkeypatch.setattr(local, "raise_file_limit", lambda: limit)
        return open_backend(Folder(tmp_path / "crawl"), {"shards": 9}, {}, False, None)

    with pytest.raises(CrawlError, match=r"need 428 open files.*ulimit -n"):
        opened(256)
    before = psutil.Process().num_fds()
    backend = opened(428)
    used = psutil.Process().num_fds() - before
    backend.end("shutdown")
    assert 200 < used <= 300
