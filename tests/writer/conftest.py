import os

import pytest

from support.subjects import magazine
from support.writers import DryCrawl


@pytest.fixture(autouse=True)
def no_fsync(monkeypatch):
    """A dry crawl commits each page on its own, and no test here depends on a flush to disk."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def crawl(tmp_path):
    dry = DryCrawl(tmp_path, magazine(sky=8, bread=8, rail=8))
    yield dry
    dry.close()
