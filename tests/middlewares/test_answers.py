"""Connections, redirects, and answers that break the rules of HTTP."""

import gzip
import time

from support.fetching import fates, raw, seeds, texts
from support.folders import archived_paths
from support.web import Reply, in_turn, page, redirect, tree

BODY = page("The whole text is here.").body.encode()
LONG = page(" ".join(f"Sentence {n} of a long page." for n in range(4000))).body.encode()
CHUNKS = b"%x\r\n%b\r\n" % (len(BODY), BODY)
LENGTH = b"Content-Length: %d" % len(BODY)


def answer(*fields, body=BODY, status=b"200 OK"):
    head = [b"HTTP/1.1 " + status, b"Content-Type: text/html", b"Connection: close", *fields]
    return b"\r\n".join([*head, b"", body])


def crawl_each_on_its_own_host(serve, product, replies, *flags):
    """One host's errors would make the others wait."""
    sites = {
        name: serve({"/": reply, "/next": page("The whole text is here.")}, f"127.0.0.{number}")
        for number, (name, reply) in enumerate(replies.items(), 1)
    }
    product.crawl(*flags, *seeds(*(site.url() for site in sites.values())))
    return sites


def test_what_a_browser_would_show_is_kept(serve, product):
    packed = gzip.compress(LONG)
    onward = (b"Location: /next", b"Content-Encoding: gzip", b"Content-Length: 99999999999")
    answers = {
        "no length": answer(),
        "a 20 kB header": answer(b"X-Policy: " + b"a" * 20_000, LENGTH),
        "a line with no colon": answer(b"no colon here", LENGTH),
        "a space in a name": answer(b"X Powered By: tea", b"Server : old", LENGTH),
        "control characters": answer(b"Set-Cookie: a=b\0\1c", LENGTH),
        "bare line feeds": answer(LENGTH).replace(b"\r\n", b"\n"),
        "a length in words": answer(b"Content-Length: many"),
        "a negative length": answer(b"Content-Length: -1"),
        "the length twice": answer(LENGTH, LENGTH),
        "a length and chunks": answer(
            b"Content-Length: 5", b"Transfer-Encoding: chunked", body=CHUNKS + b"0\r\n\r\n"
        ),
        "more than announced": answer(LENGTH, body=BODY + b"<!-- cached -->"),
        "less than announced": answer(b"Content-Length: 9999"),
        "a charset for a coding": answer(b"Content-Encoding: utf-8"),
        "gzip in name only": answer(b"Content-Encoding: gzip"),
        "no last chunk": answer(b"Transfer-Encoding: chunked", body=CHUNKS),
        "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + answer(LENGTH),
        "gzip cut short": answer(b"Content-Encoding: gzip", body=packed[: len(packed) // 2]),
        "a redirect with a broken body": answer(*onward, status=b"302 Found"),
    }
    replies = {name: raw(data) for name, data in answers.items()}
    replies["cut short once"] = in_turn(raw(answer(LENGTH, body=BODY[:90])), Reply(BODY))
    sites = crawl_each_on_its_own_host(serve, product, replies, "--retries", 1)

    kept = texts(product)
    assert "Sentence 100 of" in kept[sites.pop("gzip cut short").url()]
    assert sites.pop("a redirect with a broken body").url("/next") in kept
    lost = [name for name, site in sites.items() if "whole text" not in kept.get(site.url(), "")]
    assert not lost
    retried = {name for name, site in sites.items() if len(site.pages) > 1}
    assert retried == {"less than announced", "no last chunk", "cut short once"}


def test_a_hopeless_answer_ends_with_its_reason(serve, product):
    def drip(connection):
        connection.sendall(answer(body=b""))
        for _ in range(300):
            connection.sendall(b" ")
            time.sleep(0.1)

    def break_chunks(connection):
        connection.sendall(answer(b"Transfer-Encoding: chunked", body=b""))
        time.sleep(0.2)
        connection.sendall(b"not a size\r\n")

    invalid = "the answer was not valid HTTP"
    cases = {
        "garbage": (raw(bytes(range(256)) * 9), [invalid]),
        "two lengths": (raw(answer(LENGTH, b"Content-Length: 7")), [invalid]),
        "an endless head": (raw(b"HTTP/1.1 200 OK\r\nX: " + b"a" * 2**20), [invalid]),
        "bad chunks": (Reply(raw=break_chunks), [invalid, "the body was cut short"]),
        "nothing": (raw(b""), ["the server closed the connection"]),
        "half a head": (raw(b"HTTP/1.1 200 OK\r\nCont"), ["the server closed the connection"]),
        "no body": (raw(answer(LENGTH, body=b"")), ["the body was cut short"]),
        "false gzip": (
            raw(answer(b"Content-Encoding: gzip", body=b"neither packed nor a page")),
            ["BadGzipFile: Not a gzipped file (b'ne')"],
        ),
        "a huge 503": (raw(answer(b"Content-Length: 99999999", status=b"503 No")), ["HTTP 503"]),
        "silence": (page(wait=30), ["timed out after 3 s"]),
        "a drip": (Reply(raw=drip), ["timed out after 3 s"]),
    }
    replies = {name: reply for name, (reply, _) in cases.items()}
    sites = crawl_each_on_its_own_host(serve, product, replies, "--retries", 0, "--timeout", 3)

    found = fates(product)
    for name, (_, reasons) in cases.items():
        assert found[sites[name].url()] in [f"waiting: {reason}" for reason in reasons], name
        assert sites[name].pages == ["/"]


def test_redirects(serve, product):
    def wants_cookie(hit):
        if hit.headers.get("cookie") == "seen=1":
            return page()
        return Reply(status=302, headers={"Location": "/cookie", "Set-Cookie": "seen=1"})

    routes = {"/ping": redirect("/pong"), "/pong": redirect("/ping"), "/self": redirect("/self")}
    routes |= {f"/short{n}": redirect(f"/short{n + 1}", 308) for n in range(10)}
    routes |= {f"/long{n}": redirect(f"/long{n + 1}") for n in range(30)}
    routes |= {"/cookie": wants_cookie, "/nowhere": Reply(status=302), "*": page()}
    routes["/utf8"] = raw(answer("Location: /页".encode(), status=b"301 Moved"))
    site = serve(routes)
    starts = ["/ping", "/self", "/short0", "/long0", "/cookie", "/nowhere", "/utf8"]
    product.crawl("--retries", 1, *seeds(*map(site.url, starts)))

    assert set(texts(product)) == set(map(site.url, ["/short10", "/cookie", "/%E9%A1%B5"]))
    assert [site.paths.count(path) for path in ("/ping", "/pong", "/self")] == [2, 1, 3]
    found = fates(product)
    assert {"/ping", "/pong", "/short0", "/short9"} <= set(archived_paths(product.out, "30"))
    assert found[site.url("/self")] == "failed: redirects to itself"
    assert found[site.url("/long11")] == "out_of_scope: more than 10 redirects in a row"
    assert found[site.url("/nowhere")].startswith("failed: HTTP 302")


def test_connections_are_reused_and_share_the_bandwidth(serve, product):
    heavy = Reply(BODY + b" " * 50_000)
    routes = tree(5, fan_out=4) | {f"/{n}": heavy for n in range(1, 5)}
    sites = [serve(routes, host) for host in ("127.0.0.1", "127.0.0.2")]
    product.crawl("--bandwidth", 200_000, *seeds(*(site.url("/0") for site in sites)))

    assert len(texts(product)) == 10
    assert [len({hit.client_port for hit in site.hits}) for site in sites] == [1, 1]
    times = [hit.at for site in sites for hit in site.hits]
    # Six of the eight heavy pages were paid for before the last request, less a 0.1 s allowance.
    assert max(times) - min(times) >= 6 * 50_000 / 200_000 - 0.1
