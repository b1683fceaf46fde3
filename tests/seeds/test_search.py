"""Stand-in engines on loopback, which answer as SearXNG's and OpenSearch's documents say."""

import asyncio
import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from focuscrawl.cli.main import parser
from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.seeds.search import search
from support.product import LOOPBACK
from support.web import Reply, in_turn, page, redirect, robots

DESCRIPTION = """<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
    <Url type="application/rss+xml" template="{}/rss?q={{searchTerms}}"/></OpenSearchDescription>"""
TEA = "Green tea and oolong are brewed from the leaves of the tea plant, number {}. "


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def listing(*urls):
    results = [{"url": url, "title": "Tea"} for url in urls]
    return Reply(json.dumps({"results": results}), type="application/json")


def searxng(answer):
    return {"/": Reply('<meta name="generator" content="searxng/2025.1">'), "*": answer}


def opensearch(*urls):
    link = '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
    items = "".join(f"<item><link>{url}</link></item>" for url in urls)
    return {
        "/": Reply(link),
        "/os.xml": Reply(DESCRIPTION.format("")),
        "*": Reply(f"<rss><channel>{items}</channel></rss>"),
    }


def found(*engines, queries=("tea",), wanted=10, **options):
    options = Options(**{"delay": 0} | options)
    return [result.url for result in asyncio.run(search(engines, queries, wanted, options))]


def test_the_command_lists_the_relevant_results_for_a_crawl(serve, product):
    web = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/moved": redirect("/green"),
            "/green": page(TEA.format(1) * 9, ["/linked"]),
            "/both": page("Oolong tea is half oxidised, and green tea is not at all. " * 9),
            "/private": page(TEA.format(3) * 9),
            "/trains": page("Locomotives pull wagons along the rails. " * 9),
        },
        host="127.0.0.2",
    )
    first = serve(searxng(listing(*map(web.url, ["/moved", "/trains", "/both", "/gone"]))))
    second = serve(opensearch(*map(web.url, ["/private", "/both"])))
    (product.home / "tea.toml").write_text(
        f'name = "tea"\nkeywords = ["tea", "oolong"]\nseeds = ["{web.url("/own")}"]'
    )
    done = product.run(
        "seeds", "--topic", "tea.toml", "--engine", first.url(), "--engine", second.url(),
        "--output", "seeds.txt", "--delay", 0, "--networks", LOOPBACK,
    )  # fmt: skip
    lines = (product.home / "seeds.txt").read_text().splitlines()
    assert [line.split()[0] for line in lines] == [web.url("/both"), web.url("/green")]
    assert not {"/private", "/linked", "/own"} & set(web.paths)
    for reason in ("off topic", "HTTP 404", "robots.txt"):
        assert reason in done.stderr


def test_a_result_cannot_lead_to_a_private_address(serve, product):
    inner = serve({"*": page(TEA.format(1) * 9)}, host="127.0.0.2")
    beside = serve({"*": page(TEA.format(2) * 9)})
    engine = serve(searxng(listing(inner.url(), beside.url())))
    flags = ("--keywords", "tea", "--engine", engine.url(), "--delay", 0)
    done = product.run("seeds", *flags, check=False)
    assert (done.returncode, done.stdout, inner.paths, beside.paths) == (1, "", [], [])
    assert "--networks" in done.stderr


def test_there_is_no_default_engine(capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        parser().parse_args(["seeds", "--keywords", "tea"])
    assert "--engine" in capsys.readouterr().err


def test_nor_can_an_engines_redirect_or_template(serve, caplog):
    inner = serve({"*": listing()}, host="127.0.0.2")
    engine = serve({"/a": redirect(inner.url()), "/b": Reply(DESCRIPTION.format(inner.origin))})
    with pytest.raises(CrawlError, match="no engine answered"):
        found(engine.url("/a"), engine.url("/b"))
    assert inner.paths == []
    assert caplog.text.count("127.0.0.2 is neither public") == 2


def test_further_pages_are_asked_for_only_while_results_are_wanted(serve):
    def paged(hit):
        (number,) = parse_qs(urlsplit(hit.path).query)["pageno"]
        return listing(f"/{number}a", f"/{number}b")

    engine = serve(searxng(paged))
    assert found(engine.url(), wanted=3) == list(map(engine.url, ["/1a", "/1b", "/2a"]))
    assert len(engine.paths) == 3


def test_searxngs_limiter_is_satisfied_and_its_silent_engines_are_named(serve, caplog):
    answer = {"results": [{"url": "http://a.test/"}], "unresponsive_engines": [["bing", "CAPTCHA"]]}
    reply = Reply(json.dumps(answer), type="application/json")
    engine = serve(
        {"*": lambda hit: reply if "accept-language" in hit.headers else Reply(status=429)}
    )
    assert len(found(engine.url(), wanted=1)) == 1
    assert "bing (CAPTCHA)" in caplog.text


def test_the_delay_and_retry_after_are_kept(serve):
    busy = Reply(status=429, headers={"Retry-After": "1"})
    engine = serve(searxng(in_turn(busy, listing("/1"))))
    assert found(engine.url(), queries=("a", "b"), wanted=1, delay=0.2) == [engine.url("/1")]
    assert len(engine.gaps) == 3 and min(engine.gaps) >= 0.2 and engine.gaps[1] >= 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=403), "search.formats"),
        (Reply(status=404), "neither SearXNG nor"),
        (Reply(status=429, headers={"Retry-After": "3600"}), "HTTP 429"),
        (page(), "not SearXNG's JSON"),
        (Reply(gzip.compress(bytes(10**6)), headers={"Content-Encoding": "gzip"}), "--max-size"),
        (Reply(raw=lambda socket: None), "closed the connection"),
    ],
)
def test_a_failing_engine_is_left_alone_and_the_other_counts(serve, caplog, reply, reason):
    broken, sound = serve(searxng(reply)), serve(opensearch("/1"))
    engines = (broken.url(), sound.url("/rss?q={searchTerms}"))
    assert found(*engines, queries=("a", "b"), max_size=10_000) == [sound.url("/1")]
    assert reason in caplog.text
    assert (len(broken.paths), sound.paths) == (2, ["/rss?q=a", "/rss?q=b"])


def test_a_password_goes_to_its_engine_alone(serve, caplog):
    other = serve({})
    engine = serve(searxng(redirect(other.url())))
    with pytest.raises(CrawlError):
        found(engine.url().replace("//", "//me:s%40cret@"))
    assert {hit.headers["authorization"] for hit in engine.hits} == {"Basic bWU6c0BjcmV0"}
    assert ["authorization" in hit.headers for hit in other.hits] == [False]
    assert "cret" not in caplog.text
