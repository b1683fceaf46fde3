from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings

from focuscrawl.core.frontier import Lease
from focuscrawl.middlewares.referrer import ReferrerMiddleware
from focuscrawl.scheduler.fetches import META_KEY
from support.redis import RedisServer
from support.web import Reply, page, redirect

PAGE = "https://a.test/list?page=2"


def sent(url, headers=None, **settings):
    middleware = ReferrerMiddleware.from_crawler(SimpleNamespace(settings=Settings(settings)))
    fetch = SimpleNamespace(lease=Lease(1, url, "", 0, 0, referrer=f"{PAGE}#/route"))
    middleware.process_request(request := Request(url, headers=headers, meta={META_KEY: fetch}))
    return request.headers.to_unicode_dict().get("Referer")


def test_the_policy_is_a_browsers_unless_the_user_states_another():
    assert sent("https://a.test/file") == PAGE
    assert sent("https://a.test:8443/") == sent("https://a.test.b.test/") == "https://a.test/"
    assert sent("http://a.test/file") is None
    assert sent("https://a.test/file", {"Referer": "mine"}) == "mine"
    assert sent("https://b.test/", REFERRER_POLICY="same-origin") is None
    with pytest.raises(NotConfigured):
        sent("https://a.test/file", REFERER_ENABLED=False)


def test_it_survives_a_resume_in_a_cluster(product, serve):
    other = serve({"*": page()}, host="127.0.0.2")
    notice = Reply(f"<p>{'The fees have changed. ' * 20}<img src=/chart.png><a href=/get>Fees</a>")
    routes = {
        "/": page(links=["/notice", other.url()]),
        "/notice": notice,
        "/get": redirect("/file"),
    }
    site = serve(routes | {"/file": page(), "/chart.png": Reply(b"PNG", type="image/png")})
    product.crawl("--seeds", site.url(), "--max-pages", 1, "--attachments", "images")
    product.forks_children = False  # so that one test starts a local worker afresh
    with RedisServer(product.home / "redis") as server:
        product.crawl("--max-pages", 9, "--redis", server.url, "--workers", 1)
    assert {hit.path: hit.headers.get("referer") for hit in site.hits} == {
        **dict.fromkeys(("/robots.txt", "/")),
        "/notice": site.url(),
        **dict.fromkeys(("/get", "/file", "/chart.png"), site.url("/notice")),
    }
    assert other.hits[-1].headers["referer"] == site.url()
