import json

import pytest

from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.extraction import extract
from focuscrawl.extract.records.forms import best_form, forms_in
from focuscrawl.extract.records.searches import values_for
from focuscrawl.items.forms import first_request
from support.sitefiles import site_from

URL = "https://example.org/a/form?x=1"
SEARCH = '[search]\nurl = "https://example.org/list?from=0"\n'


def sent(html, values, encoding="utf-8"):
    page = Document(html.encode(encoding), URL, f"text/html; charset={encoding}")
    submission = best_form(forms_in(page), values).filled(values)
    return submission and (submission.url, submission.body and submission.body.decode())


def test_a_form_sends_what_a_browser_would():
    html = """<table><form method="POST" action="../go#top"><tr><td>
        <input type="HIDDEN" name="t" value="a&amp;b"><input name="q" value="old"><input name="e">
        <input type="button" name="b" value="Clear">
        <input type="checkbox" name="on" checked><input type="checkbox" name="off">
        <input name="no" value="1" disabled><textarea name="text">hi</textarea>
        <select name="s"><option value="1"><option value="2"></select>
        <input type="submit" name="first" value="查"><input type="submit" name="second">"""
    body = "t=a%26b&e=&on=on&text=hi&s=1&first=%B2%E9&q=%B2%E8&q=2"
    assert sent(html, {"q": ["茶", "2"]}, "gbk") == ("https://example.org/go", body)


@pytest.mark.parametrize(
    ("html", "values", "expected"),
    [
        ("<form><input name=q>", {"q": "a b"}, ("https://example.org/a/form?q=a+b", None)),
        ("<form method=post action=#><input name=q>", {"q": "a"}, (URL, "q=a")),
        ("<form action='javascript:go()'><input name=q>", {"q": "a"}, None),
        (
            "<form method=post><input name=__EVENTTARGET><input type=submit name=go>",
            {"__EVENTTARGET": "Pager"},
            (URL, "__EVENTTARGET=Pager"),
        ),
        (
            """<form action=/join><input name=p type=password><input name=again type=password>
            </form><form method=post action=/in><input name=p type=password></form>""",
            {"p": "x"},
            ("https://example.org/in", "p=x"),
        ),
    ],
)
def test_which_form_is_sent_and_where(html, values, expected):
    assert sent(html, values) == expected


def following(site, url, answer):
    return [link["url"] for link in extract([site], url, json.dumps(answer).encode())["links"]]


def test_a_token_from_the_site_is_sent_as_it_is(tmp_path):
    paging = 'next_page = { parameter = "after", json = "next" }\n'
    site = site_from(tmp_path, paging + SEARCH + 'json = { key = "${KEY}" }')
    [url] = following(site, site.seeds[0], {"next": "${KEY}#/&茶"})
    values = values_for(site, site.search[0], url, {"KEY": "secret"})
    assert values == {"key": "secret", "after": "${KEY}#/&茶"}
    assert following(site, url, {"next": "${KEY}#/&茶"}) == []


def test_a_count_goes_on_from_the_stated_value_and_stays_where_it_stands(tmp_path):
    paging = 'next_page = { parameter = "from", start = 0, step = 10, total = "$.n" }\n'
    site = site_from(tmp_path, paging + SEARCH + 'data = { q = "a" }')
    [url] = following(site, site.seeds[0], {"n": 15})
    request = first_request(site, site.search[0], url)
    assert (request.url, request.body) == ("https://example.org/list?from=10", b"q=a")
    assert following(site, url, {"n": 15}) == []

    site = site_from(tmp_path, paging + SEARCH + 'json = { from = "20" }')
    [url] = following(site, site.seeds[0], {"n": 99})
    assert first_request(site, site.search[0], url).body == b'{"from":"30"}'
