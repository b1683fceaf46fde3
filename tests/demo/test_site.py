import os
import socket
import struct
import subprocess
import sys
import zipfile
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from urllib.robotparser import RobotFileParser

import pytest
from lxml import html

import focuscrawl
from focuscrawl.demo import site
from focuscrawl.demo.server import serve

ARTICLES = [a for a in site.load().articles if not a.path.startswith("/drafts/")]


def connect(home):
    return closing(HTTPConnection(urlsplit(home).netloc, timeout=10))


def fetch(connection, path, method="GET"):
    connection.request(method, path)
    response = connection.getresponse()
    response.body = response.read()
    return response


def tree(response):
    return html.fromstring(response.body.decode(response.headers.get_content_charset()))


def links(response):
    if location := response.getheader("Location"):
        return [location]
    return tree(response).xpath("//@href | //@src")


@pytest.fixture(scope="module")
def home():
    with serve() as url:
        yield url


@pytest.fixture(scope="module")
def pages(home):
    """Everything that links lead to from the home page, by path."""
    found, queue = {}, ["/"]
    with connect(home) as connection:
        while queue:
            if (path := queue.pop()) not in found:
                found[path] = fetch(connection, path)
                queue += links(found[path])
    return found


def test_every_article_is_reachable_and_whole(pages):
    for article in ARTICLES:
        page = tree(pages[article.path])
        assert page.get("lang") == article.language
        assert page.findtext(".//h1") == article.title
        assert page.xpath("//article/time/@datetime") == [article.published.isoformat()]
        assert 2 <= len(page.xpath("//article/p")) <= 3
        assert "](" not in page.text_content()
        assert page.xpath("//header//a") and page.xpath("//aside//a") and page.xpath("//footer")


def test_the_magazine_is_bilingual():
    assert Counter(a.language for a in ARTICLES) == {"en": 18, "zh-Hans": 16, "zh-Hant": 2}


def test_keywords_single_out_the_astronomy_articles():
    for article in ARTICLES:
        hits = sum(article.text.lower().count(keyword) for keyword in site.KEYWORDS)
        assert (hits >= 4) == (article.section == "astronomy"), article.path


def test_no_link_leaves_the_site(pages):
    assert all(path.startswith("/") and not path.startswith("//") for path in pages)
    assert not any(b"://" in response.body for response in pages.values())


def test_one_redirect_and_one_broken_link(pages):
    odd = {path: response.status for path, response in pages.items() if response.status != 200}
    assert odd == {"/archive/jupiter.html": 301, "/en/cooking/knife-guide": 404}


def test_one_article_lies_behind_an_off_topic_page(pages):
    parents = [path for path in pages if "/en/astronomy/transit-circle" in links(pages[path])]
    assert parents == ["/en/railways/railway-time"]


def test_one_page_is_in_gbk(pages):
    (page,) = (r for r in pages.values() if r.headers.get_content_charset() == "gbk")
    assert "射电望远镜".encode("gbk") in page.body
    assert b'<meta charset="gbk">' in page.body


def test_robots_txt_closes_a_linked_draft(home, pages):
    robots = RobotFileParser()
    with connect(home) as connection:
        robots.parse(fetch(connection, "/robots.txt").body.decode().splitlines())
    closed = [path for path in pages if not robots.can_fetch("focuscrawl", path)]
    assert closed == ["/drafts/adaptive-optics"]


def test_the_table_has_repeated_rows(pages):
    rows = tree(pages["/en/astronomy/meteor-showers"]).xpath("//tbody/tr")
    assert [len(row) for row in rows] == [4] * 7
    assert [cell.text for cell in rows[3]][:3] == ["Perseids", "12 August", "100"]


def test_one_connection_serves_every_kind_of_answer(home):
    with connect(home) as connection:
        head = fetch(connection, "/", "HEAD")
        first = connection.sock
        statuses = [fetch(connection, p).status for p in ("/none", "/archive/jupiter.html", "/?a")]
        assert statuses == [404, 301, 200]
        assert int(head.getheader("Content-Length")) == len(fetch(connection, "/").body)
        assert first is not None and connection.sock is first


def test_the_server_is_silent_and_looks_up_no_name(monkeypatch, capfd):
    for name in ("getfqdn", "gethostbyaddr", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_: pytest.fail("a name was looked up"))
    with serve() as url:
        with connect(url) as rude:
            fetch(rude, "/")
            # No lingering: closing resets the connection, as a killed crawler does.
            rude.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with connect(url) as connection:
            assert fetch(connection, "/none").status == 404
    assert capfd.readouterr() == ("", "")


def test_leaving_the_block_frees_the_port():
    with serve() as url, connect(url) as connection:
        fetch(connection, "/")
    assert urlsplit(url).hostname == "127.0.0.1"
    with serve(urlsplit(url).port) as again:
        assert again == url


def test_the_content_loads_from_a_zip(tmp_path):
    package = Path(focuscrawl.__file__).parent
    egg = tmp_path / "demo.egg"
    with zipfile.ZipFile(egg, "w") as archive:
        for file in [
            *package.glob("**/__init__.py"),
            *package.glob("demo/*.toml"),
            Path(site.__file__),
        ]:
            archive.write(file, file.relative_to(package.parent))
    code = "from focuscrawl.demo import site; print(len(site.load().articles))"
    result = subprocess.run(
        [sys.executable, "-S", "-c", code],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(egg)},
        capture_output=True,
        check=True,
    )
    assert int(result.stdout) == len(site.load().articles)
