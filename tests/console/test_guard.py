"""Who is let in, and what a request can reach."""

import re
import socket
from contextlib import closing

import pytest

from focuscrawl.cli.main import main
from focuscrawl.console.settings import common_networks
from focuscrawl.errors import CrawlError
from support.console import Console
from support.web import page, redirect, robots


def every_route(console):
    for path, methods in console.get("openapi.json")["paths"].items():
        yield from ((method.upper(), re.sub(r"{\w+}", "demo", path)) for method in methods)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": "Bearer wröng"}, 401),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test", "Origin": "http://localhost.other.test"}, 403),
        ({"Host": "[oops"}, 403),
    ],
)
def test_every_route_refuses_a_stranger(console, headers, status):
    answers = [console.request(*route, headers=headers) for route in every_route(console)]
    assert len(answers) > 20
    assert {(answer.status, *answer.data) for answer in answers} == {
        (status, "error", "error_code")
    }


@pytest.mark.parametrize("host", ["localhost:9", "my.test", "[::1]:80"])
def test_its_own_names_are_let_in_on_any_port(console, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert console.request("GET", "/api/crawls", headers=headers).status == 200


def test_the_page_itself_needs_no_token_and_may_load_only_its_own_files(console):
    answer = console.request("GET", "/", headers={"Authorization": None})
    assert console.origin.startswith("http://127.0.0.1:")
    assert console.token.encode() not in answer.body
    assert "default-src 'none'; script-src 'self';" in answer.headers["Content-Security-Policy"]
    assert "Set-Cookie" not in answer.headers


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/openapi.json"])
def test_there_is_no_docs_page(console, path):
    answer = console.request("GET", path)
    assert (answer.status, *answer.data) == (404, "error", "error_code")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(console, chunked):
    def post(size):
        body = b'{"path": "/"}'.ljust(size)
        if not chunked:
            return console.request("POST", "/api/tickets", body)
        framed = b"%x\r\n%s\r\n0\r\n\r\n" % (size, body)
        return console.request("POST", "/api/tickets", framed, {"Transfer-Encoding": "chunked"})

    assert post(8 * 2**20).status == 201
    answer = post(8 * 2**20 + 1)
    text = "the request is larger than 8 MiB"
    assert answer.status == 413
    assert answer.data == {"error": text, "error_code": {"code": "text", "params": [text]}}


def test_a_ticket_is_good_for_one_get_of_its_path(console):
    def use(method, path, ticket):
        return console.request(method, path, headers={"Authorization": None}, ticket=ticket).status

    first, second, third = (console.post("tickets", path="/api/sites")["ticket"] for _ in range(3))
    assert [use("GET", "/api/sites", first) for _ in range(2)] == [200, 401]
    assert use("GET", "/api/crawls", second) == use("POST", "/api/sites", third) == 401


def test_no_name_leads_out_of_the_served_folder(console, demo):
    outside = console.folder.parent / "outside"
    outside.mkdir()
    (outside / "crawl.sqlite").write_bytes((console.folder / "demo/crawl.sqlite").read_bytes())
    (outside / "rule.toml").write_text(f'seeds = ["{demo}"]')
    (console.folder / "linked").symlink_to(outside)
    (console.folder / "half").mkdir()
    (console.folder / "half/crawl.sqlite").symlink_to(outside / "crawl.sqlite")
    (console.folder / "deep/warc").mkdir(parents=True)
    (console.folder / "deep/crawl.sqlite").write_bytes((outside / "crawl.sqlite").read_bytes())
    (console.folder / "deep/warc/a.warc.gz").symlink_to(outside / "rule.toml")
    before = sorted(console.folder.parent.iterdir())

    for path in (
        "crawls/..",
        "crawls/..%2Foutside",
        "crawls/linked",
        "sites/..%2F..%2Foutside%2Frule",
    ):
        assert console.request("GET", f"/api/{path}").status == 404
    for name in ("half", "deep"):
        assert "leads out" in console.request("GET", f"/api/crawls/{name}").data["error"]
    assert console.request("GET", "/static/..%2Fapp.py").status == 404
    for name in ("../new", str(outside / "new"), "..", "linked", "crawl.sqlite", "a\0b"):
        answer = console.request("POST", "/api/crawls", {"name": name, "seeds": [demo]})
        assert answer.status in (400, 409)
    for body in ({"sites": ["../../outside/rule"]}, {"out": str(outside)}, {"model": str(outside)}):
        assert console.request("POST", "/api/crawls", {"seeds": [demo], **body}).status in (
            400,
            404,
        )
    assert sorted(console.folder.parent.iterdir()) == before
    assert sorted(file.name for file in outside.iterdir()) == ["crawl.sqlite", "rule.toml"]


def test_a_keyword_or_a_seed_is_never_the_name_of_a_file(console, demo, tmp_path):
    (listed := tmp_path / "list.txt").write_text(demo)
    answer = console.request("POST", "/api/crawls", {"seeds": [str(listed)]})
    assert "is not an http or https URL" in answer.data["error"]
    made = console.post("crawls", name="listed", seeds=[demo], keywords=[str(listed)], max_pages=0)
    assert made["status"]["options"]["keywords"] == [str(listed)]


def test_the_studio_and_new_crawls_obey_networks_and_robots(tmp_path, serve):
    other = serve({"*": page()}, host="127.0.0.2")
    rules = robots("User-agent: *\nDisallow: /private")
    site = serve({"/away": redirect(other.url()), "/robots.txt": rules, "*": page()})
    with closing(Console(tmp_path / "crawls", networks="127.0.0.1")) as console:
        for url, why in {
            other.url(): "outside --networks",
            site.url("/away"): "outside --networks",
            site.url("/private"): "disallowed by robots.txt",
            "file:///page.html": "not an http or https URL",
        }.items():
            assert why in console.request("POST", "/api/studio", {"url": url}).data["error"]
        console.post("crawls", name="far", seeds=[other.url()])
        assert console.await_end("far")["fetched"] == 0
    assert (other.hits, site.pages) == ([], ["/away"])
    assert [path.name for path in console.folder.iterdir()] == ["far"]


def test_a_resumed_crawl_keeps_to_its_own_networks_too():
    assert common_networks(("10.0.0.0/8", "::1/128"), ("10.1.0.0/16",)) == ("10.1.0.0/16",)
    assert (
        common_networks(("10.1.0.0/16",), ())
        == common_networks((), ("10.1.0.0/16",))
        == ("10.1.0.0/16",)
    )
    with pytest.raises(CrawlError, match="no address in common"):
        common_networks(("10.0.0.0/8",), ("127.0.0.0/8",))


def test_serve_says_why_it_cannot_start(product, tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = product.run("serve", "x", "--port", taken.getsockname()[1], check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Address already in use" in done.stderr

    def failure(*flags):
        assert main(["serve", *flags, "--port", "0"]) == 1
        printed = capsys.readouterr()
        assert printed.out == ""
        return printed.err

    monkeypatch.chdir(tmp_path)
    assert "is a file" in failure("file")
    monkeypatch.setenv("FOCUSCRAWL_TOKEN", "short")
    assert "16 or more" in failure("x")
    with pytest.raises(SystemExit):
        main(["serve", "x", "--allow-host", "my.test:443"])
    assert "no scheme or port" in capsys.readouterr().err
    assert not (tmp_path / "x").exists()
