"""The keys `login` and `search` of a site file, and cookies.txt files."""

import json
from dataclasses import asdict

import pytest
from scrapy import Request
from scrapy.http.cookies import CookieJar

from focuscrawl.config.sitefile.cookies import read_cookies
from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.lookup import Sites
from support.sitefiles import site_from

SEEDS = 'seeds = ["https://www.example.org/"]\n'
LOGIN = SEEDS + '[login]\nurl = "https://example.org/in"\n'
SEARCH = '[[search]]\nurl = "https://example.org/list"\n'
COOKIES = """# Netscape HTTP Cookie File
# https://curl.se/docs/http-cookies.html

#HttpOnly_.example.org\tTRUE\t/\tTRUE\t0\tsid\ta b=c
www.example.org\tFALSE\t/my files\tFALSE\t4102444800\tempty\t
example.org\tFALSE\t/\tFALSE\t1000\told\t1
.notexample.org\tTRUE\t/\tFALSE\t0\tbank\t1
www.example.org\tFALSE\t/\tFALSE\t0\t\tnameless
ads.example\tFALSE\t/\tFALSE\t0\tan odd=name\t1
mail.example.org\tFALSE\t/\tFALSE\t0\tmail\t1
"""


def test_toml_and_xml_give_the_same_login_and_searches(tmp_path):
    toml = f"""{LOGIN}expect = "a.out"\nfields = {{ "u[name]" = "me", pw = "${{PW}}" }}
        {SEARCH}data = {{ q = "茶", size = 20, kind = ["a", "b"] }}
        {SEARCH}json = {{ size = 20 }}"""
    xml = """<site><seed>https://www.example.org/</seed>
        <login url="https://example.org/in" expect="a.out">
          <fields><field name="u[name]">me</field><pw>${PW}</pw></fields></login>
        <search url="https://example.org/list"><data q="茶" size="20">
          <field name="kind">a</field><field name="kind">b</field></data></search>
        <search url="https://example.org/list"><json>{"size":20}</json></search></site>"""
    site = site_from(tmp_path, toml)
    assert site_from(tmp_path, xml, "site.xml") == site
    assert Site.from_json(json.loads(json.dumps(asdict(site)))) == site
    assert [Sites([site]).search(seed) for seed in site.seeds] == [
        None,
        *((site, search) for search in site.search),
    ]
    assert Sites([site]).logging_in("https://example.org/a") is site
    assert Sites([site]).logging_in("http://example.org/a") is None
    with pytest.raises(CrawlError, match=r"site site: pw needs \$PW, which is not set"):
        Sites([site]).check_secrets({})


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (LOGIN + 'fields = { user = "${U}", pwd = "hunter2" }', "4: login.fields.pwd: a password"),
        (LOGIN + 'fields = { a = "me", b = "hunter2" }', "would be saved with the crawl"),
        (LOGIN + 'fields = { pwd = "$SITE_PASSWORD" }', "write a variable as"),
        (LOGIN + 'fields = { user.pwd = "${P}" }', "a name with a dot needs"),
        (LOGIN, "login: needs `fields`"),
        (LOGIN + 'fields = { p = "${P}" }\ndelay = 2', "belongs at the top of the file"),
        (SEEDS + '[login]\nurl = "/in"', "login.url: expected a whole http"),
        (SEARCH, "search: needs one of"),
        (SEARCH + "data = {}\njson = {}", "search: needs one of"),
        (SEARCH + "json = '{a: 1}'", "3: search.json: broken JSON"),
        ('hosts = ["other.org"]\n' + SEARCH + "data = {}", "is on none of them"),
        (SEEDS + 'cookies = "sid=hunter2"', "the name of a cookies.txt file"),
        ('cookies = "cookies.txt"', "needs `hosts` or `seeds`"),
    ],
)
def test_a_mistake_is_named_and_shows_no_secret(tmp_path, text, problem):
    with pytest.raises(CrawlError) as error:
        site_from(tmp_path, text)
    assert problem in str(error.value)
    assert "hunter2" not in str(error.value)


def cookies_in(folder, data):
    (folder / "cookies.txt").write_bytes(data)
    return read_cookies(site_from(folder, SEEDS + 'cookies = "cookies.txt"'))


@pytest.mark.parametrize(
    "data",
    [
        COOKIES.encode(),
        COOKIES.replace("\n", "\r\n").encode("utf-16"),
        COOKIES.split("\n", 3)[3].encode("utf-8-sig"),
        COOKIES.replace("\t", "    ", 6).replace("TRUE", "true").encode(),
        COOKIES.replace("\t0\t", "\t\t").replace("800\t", "800.25\t").encode(),
        COOKIES.replace("\t0\t", "\t-1\t").replace(".org\t", ".org:8443\t").encode(),
    ],
)
def test_only_the_sites_live_cookies_are_read(tmp_path, data):
    assert [
        (it.domain, it.path, it.secure, it.expires, it.name, it.value)
        for it in cookies_in(tmp_path, data)
    ] == [
        (".example.org", "/", True, None, "sid", "a b=c"),
        ("www.example.org", "/my files", False, 4102444800, "empty", ""),
    ]


def test_a_cookie_reaches_a_host_with_no_dot(tmp_path):
    (tmp_path / "cookies.txt").write_text("intranet\tFALSE\t/\tFALSE\t0\tsid\t1")
    site = site_from(tmp_path, 'seeds = ["http://intranet/"]\ncookies = "cookies.txt"')
    jar, request = CookieJar(), Request("http://intranet/a")
    jar.set_cookie(*read_cookies(site))
    jar.add_cookie_header(request)
    assert request.headers["Cookie"] == b"sid=1"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[{"name": "sid", "value": "hunter2"}]', "this is JSON"),
        ("# Cookies\nsid=hunter2; lang=en", "cookies.txt:2: not a cookie in the Netscape format"),
        ("example.org\tFALSE\t/\tFALSE\t2031/1/1\tsid\thunter2", "cookies.txt:1: not a cookie"),
        ("example.org\tFALSE\t/\tFALSE\t9\tsid\thunter2", "for www.example.org have expired"),
        ("other.org\tFALSE\t/\tFALSE\t0\tsid\thunter2", "it has no cookie for www.example.org"),
    ],
)
def test_a_useless_cookie_file_is_refused(tmp_path, text, problem):
    with pytest.raises(CrawlError) as error:
        cookies_in(tmp_path, text.encode())
    assert problem in str(error.value)
    assert "hunter2" not in str(error.value)
