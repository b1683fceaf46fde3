import json

import pytest

from focuscrawl.net.robots import MAX_SIZE, agent_token, allows, read_rules, user_agent
from support.shared import SHARED, needs_shared


def allowed(body, path, agent="focuscrawl"):
    return allows(read_rules(body, agent).rules, f"http://example.org{path}", agent)


@needs_shared
def test_the_public_suite():
    cases = json.loads((SHARED / "suites/robots/cases.json").read_text(encoding="utf-8"))
    standard = [case for case in cases if case["type"] == "STANDARD"]

    def verdict(case):
        rules = read_rules(case["robotstxt_latin1"].encode("latin-1"), case["agent"]).rules
        return allows(rules, case["url"], case["agent"])

    wrong = [case for case in standard if verdict(case) != case["allowed"]]
    assert len(standard) == 124
    assert len(wrong) <= 3, wrong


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
    body = f"User-agent: *\nCrawl-delay: {value}".encode()
    assert read_rules(body, "focuscrawl").crawl_delay == seconds


@pytest.mark.parametrize(
    ("header", "token"),
    [
        (user_agent(None), "focuscrawl"),
        (user_agent("https://example.org/bot"), "focuscrawl"),
        ("Mozilla/5.0 (compatible; SomeBot/1.0; +https://example.org)", "SomeBot"),
        ("", "focuscrawl"),
    ],
)
def test_agent_token(header, token):
    assert agent_token(header) == token
