import json
import tracemalloc

import pytest

from focuscrawl.fetch import robots
from focuscrawl.fetch.robots import agent_token, allows, read_rules, user_agent
from focuscrawl.middlewares.robots import MAX_SIZE, robots_text
from support.shared import SHARED, needs_shared

CHROME = (
    "Mozilla/5.0 (X11; Linux) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
)
PADDING = "\n#" + "." * 40_000  # makes a file too large to be cached


def allowed(body, path, agent="focuscrawl"):
    return allows(read_rules(robots_text(body), agent).rules, f"http://example.org{path}", agent)


@needs_shared
def test_the_public_suite():
    cases = json.loads((SHARED / "suites/robots/cases.json").read_text(encoding="utf-8"))
    standard = [case for case in cases if case["type"] == "STANDARD"]

    def verdict(case):
        text = robots_text(case["robotstxt_latin1"].encode("latin-1"))
        rules = read_rules(text, case["agent"]).rules
        return allows(rules, case["url"], case["agent"])

    wrong = [case for case in standard if verdict(case) != case["allowed"]]
    assert len(standard) == 124
    assert len(wrong) <= 3, wrong
    for case in cases:
        text = robots_text(case["robotstxt_latin1"].encode("latin-1"))
        assert allows(text + PADDING, case["url"], case["agent"]) == verdict(case), case


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
@pytest.mark.parametrize("rule", ["https://foo.bar", "https%3A%2F%2Ffoo.bar"])
@pytest.mark.parametrize("value", ["https://foo.bar", "https%3a%2f%2ffoo.bar"])
def test_a_url_in_a_query_matches_in_either_spelling(rule, value, padding):
    forbids = f"User-agent: *\nDisallow: /foo/bar?baz={rule} # why?{padding}".encode()
    permits = f"User-agent: *\nDisallow: /\nAllow: /foo/bar?baz={rule}{padding}".encode()
    assert not allowed(forbids, f"/foo/bar?baz={value}")
    assert allowed(permits, f"/foo/bar?baz={value}")
    assert allowed(forbids, f"/foo%2Fbar?baz={value}")


def test_a_large_file_keeps_its_groups_apart_and_nothing_in_memory():
    many = "".join(f"Disallow: /*/a{number}z\n" for number in range(2500))
    rules = f"User-agent: focuscrawl\n{many}Crawl-delay: 2\nUser-agent: *\nDisallow: /"
    tracemalloc.start()
    assert read_rules(rules, "focuscrawl").crawl_delay == 2
    assert not allows(rules, "http://example.org/x/%612499z", "focuscrawl")
    assert allows(rules, "http://example.org/x/a2500z", "focuscrawl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(rules)


def test_the_cache_keeps_to_its_budget(monkeypatch):
    monkeypatch.setattr(robots, "_CACHED_TEXT", 10_000)
    cache, texts = robots._Cache(), [f"#{number}".ljust(3000) for number in range(4)]
    parsed = [cache.get(text, "a") for text in texts]
    assert cache.get(texts[1], "a") is parsed[1]
    assert cache.get(texts[0], "a") is not parsed[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_chinese_path_in_any_encoding(encoding):
    body = "User-agent: *\nDisallow: /内部\n".encode(encoding)
    assert not allowed(body, "/%E5%86%85%E9%83%A8/1")
    assert allowed(body, "/open")


def test_a_line_cut_by_the_size_limit_is_dropped():
    start = b"User-agent: *\nDisallow: /private\n"
    cut = b"\nDisallow: /"
    body = start + b"#" * (MAX_SIZE - len(start) - len(cut)) + cut + b"archive\n"
    assert allowed(body, "/open")
    assert not allowed(body, "/private")


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("FOCUSCRAWL", True),
        ("focuscrawl/0.1 # us", True),
        ("* # all", True),
        ("crawl", False),
        ("focus", False),
        ("focuscrawler", False),
    ],
)
def test_only_our_whole_name_picks_a_group(name, ours):
    assert allowed(f"User-agent: {name}\nDisallow: /".encode(), "/page") is not ours


@pytest.mark.parametrize(
    ("value", "seconds"), [("2.5", 2.5), ("-1", 0), ("inf", 0), ("nan", 0), ("soon", 0)]
)
def test_crawl_delay(value, seconds):
    body = f"User-agent: *\nCrawl-delay: {value}"
    assert read_rules(body, "focuscrawl").crawl_delay == seconds


@pytest.mark.parametrize(
    ("header", "token"),
    [
        (user_agent(None), "focuscrawl"),
        (user_agent("https://example.org/bot"), "focuscrawl"),
        ("Mozilla/5.0 (compatible; SomeBot/1.0; +https://example.org)", "SomeBot"),
        ("", "focuscrawl"),
        ("mybot", "mybot"),
        ("mybot (+https://example.org/1) Scrapy/2.19", "mybot"),
        (f"{CHROME} mybot/1.0", "mybot"),
        (f"{CHROME} mybot (+https://example.org/1)", "mybot"),
        ("Mozilla/5.0 (Linux; Android 9; Pixel Build/1A; mybot/1.0) Mobile Safari/5", "mybot"),
        ("Mozilla/5.0 (compatible; MSIE 9.0; Trident/5.0) mybot/1.0", "mybot"),
        (CHROME, "Mozilla"),
    ],
)
def test_agent_token(header, token):
    assert agent_token(header) == token
