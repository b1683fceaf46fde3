import socket

from scrapy import Request
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response

from focuscrawl.addon.cookie_patch import use_bundled_suffix_list


def test_scrapy_checks_a_cookies_domain_against_the_bundled_list(monkeypatch):
    """This fails if Scrapy renames what we replace, or stops using it."""
    monkeypatch.setattr(cookies, "_split_domain", None)
    monkeypatch.setattr(socket, "socket", None)
    use_bundled_suffix_list()
    bundled, asked = cookies._split_domain, []
    monkeypatch.setattr(cookies, "_split_domain", lambda name: asked.append(name) or bundled(name))

    middleware, request = cookies.CookiesMiddleware(), Request("http://a.github.io/")
    offered = {"Set-Cookie": ["own=1; Domain=a.github.io", "wide=2; Domain=github.io"]}
    middleware.process_response(request, Response(request.url, headers=offered))
    middleware.process_request(request)
    assert request.headers["Cookie"] == b"own=1"
    assert sorted(asked) == ["a.github.io", "github.io"]
