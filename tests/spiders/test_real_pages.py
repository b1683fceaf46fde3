"""A crawl of real Chinese pages, from the shared test data."""

import json
import socket
import subprocess
import sys

import pytest

from support.folders import archived_paths, paths_of
from support.shared import SHARED, needs_shared


@pytest.fixture
def cppref():
    with socket.create_server(("127.0.1.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = SHARED / "testweb" / "focus.py"
    command = [
        sys.executable,
        "-B",
        script,
        "serve",
        "cppref",
        "--port",
        str(port),
        "--seconds",
        "200",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.kill()


@needs_shared
def test_three_hundred_pages_on_threads(product, cppref):
    topics = json.loads((SHARED / "testweb/data/cppref.topics.json").read_text(encoding="utf-8"))
    keywords = next(topic["keywords"] for topic in topics if topic["name"] == "threads")
    product.scrapy("-o", "feed.jsonl", keywords=",".join(keywords), seeds=cppref, max_pages=300)
    exported = product.export()
    assert product.status()["fetched"] == 300
    assert len(exported) >= 60
    with (product.home / "feed.jsonl").open(encoding="utf-8", newline="\n") as feed:
        fed = [json.loads(line)["url"] for line in feed]
    assert len(set(fed)) == len(fed) < 1.3 * len(exported)
    assert set(fed) >= {row["url"] for row in exported}
    assert set(paths_of(exported)) <= set(archived_paths(product.out))
