import gzip
import socket

import brotli
import pytest
import trustme

from support.fetching import fates, seeds, server_tls, set_aside, texts
from support.web import Reply, page, redirect

HUGE = 256 * 2**20


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Flood:
    """Sends a huge body for as long as the crawler takes it."""

    def __init__(self, fields):
        self.head = f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n".encode()
        self.sent = 0

    def __call__(self, connection):
        connection.settimeout(30)
        connection.sendall(self.head)
        while self.sent < HUGE:
            self.sent += connection.send(b"<p>words</p>" * 4096)


def test_types_sizes_and_schemes(serve, product, tmp_path):
    floods = {
        "/video": Flood("Content-Type: video/mp4"),
        "/announced": Flood(f"Content-Type: text/html\r\nContent-Length: {HUGE}"),
        "/unannounced": Flood("Content-Type: text/html"),
    }
    bomb = b"<p>" + b" " * 20 * 2**20
    local = tmp_path / "local.html"
    local.write_text("<p>A local file.</p>")
    ftp = serve({})
    routes = {path: Reply(raw=flood) for path, flood in floods.items()} | {
        "/gzip": Reply(gzip.compress(bomb, 1), headers={"Content-Encoding": "gzip"}),
        "/brotli": Reply(brotli.compress(bomb, quality=2), headers={"Content-Encoding": "br"}),
        "/binary": Reply(b"\x89PNG\0\0\0\0" * 9, type=None),
        "/untyped": page(type=None),
        "/xhtml": page(type="application/xhtml+xml"),
        "/to-file": redirect(local.as_uri()),
        "/to-ftp": redirect(f"ftp://127.0.0.1:{ftp.port}/"),
    }
    links = [*routes, local.as_uri(), f"ftp://127.0.0.1:{ftp.port}/"]
    site = serve(routes | {"/": page(links=links)})
    product.crawl("--max-size", 1_000_000, *seeds(site.url()))

    assert {url.removeprefix(site.origin): fate for url, fate in fates(product).items()} == {
        "/": "done: downloaded",
        "/untyped": "done: downloaded",
        "/xhtml": "done: downloaded",
        "/video": "refused: type video/mp4, not a page",
        "/announced": "refused: larger than --max-size",
        "/unannounced": "refused: larger than --max-size",
        "/gzip": "refused: larger than --max-size after decompression",
        "/brotli": "refused: larger than --max-size after decompression",
        "/binary": "refused: binary data, not a page",
        "/to-file": "failed: HTTP 302 that leads to no http(s) URL",
        "/to-ftp": "failed: HTTP 302 that leads to no http(s) URL",
    }
    assert max(flood.sent for flood in floods.values()) < HUGE / 8  # sockets buffer some
    assert not ftp.hits


def test_certificates(serve, product, tmp_path):
    known, unknown = trustme.CA(), trustme.CA()
    known.cert_pem.write_to_path(tmp_path / "ca.pem")
    routes = {"/": page()}
    trusted = serve(routes, tls=server_tls(known, "127.0.0.1"))
    named = f"https://localhost:{serve(routes, tls=server_tls(known, 'localhost')).port}/"
    untrusted = serve(routes, "127.0.0.2", server_tls(unknown, "127.0.0.2"))
    misnamed = serve(routes, "127.0.0.3", server_tls(known, "other.example"))
    excused = serve(routes, "127.0.0.4", server_tls(unknown, "other.example"))
    urls = [named, *(site.url() for site in (trusted, untrusted, misnamed, excused))]
    env = {"SSL_CERT_FILE": tmp_path / "ca.pem"}
    product.crawl("--insecure", excused.host, *seeds(*urls), env=env)

    assert set(texts(product)) == {trusted.url(), named, excused.url()}
    assert not untrusted.hits and not misnamed.hits
    aside = set_aside(product)
    assert aside[untrusted.origin].endswith("--insecure 127.0.0.2 accepts it")
    assert "mismatch" in aside[misnamed.origin]


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6 loopback")
def test_ipv6(serve, product):
    secure = serve({"/": page()}, "::1", server_tls(trustme.CA(), "::1"))
    site = serve({"/": page(links=[secure.url()])}, "::1")
    product.crawl("--insecure", "::1", *seeds(site.url()), networks=None)
    assert set(texts(product)) == {site.url(), secure.url()}


@pytest.mark.parametrize(
    ("networks", "reason"),
    [("127.0.0.1/32", "is outside --networks"), (None, "is neither public nor a seed's")],
)
def test_no_link_or_redirect_leads_outside_the_networks(serve, product, networks, reason):
    linked, redirected, rules = (serve({"*": page()}, "127.0.0.2") for _ in range(3))
    lured = serve({"/robots.txt": redirect(rules.url()), "/": page()})
    disguised = f"http://[::ffff:127.0.0.2]:{linked.port}/"
    links = [linked.url(), disguised, "/away", lured.url()]
    site = serve({"/": page(links=links), "/away": redirect(redirected.url())})
    seed = f"http://localhost:{site.port}/"
    product.crawl(*seeds(seed), networks=networks)

    assert list(texts(product)) == [seed]
    assert not linked.hits and not redirected.hits and not rules.hits
    assert lured.paths == ["/robots.txt"]
    aside = set_aside(product)
    assert len(aside) == 4
    assert all(f"address 127.0.0.2 {reason}" in problem for problem in aside.values())
