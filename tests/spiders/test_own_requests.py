"""A `TopicSpider`'s subclass makes requests of its own, and Scrapy's rules hold for them."""

import sqlite3
from contextlib import closing

from support.product import LOOPBACK
from support.web import Reply, page, redirect

SPIDER = """
import scrapy
from focuscrawl.spiders import topic_spider


class Mine(topic_spider.TopicSpider):
    name = "mine"
    other = None

    async def parse(self, response):
        async for item in super().parse(response):
            yield item
        if response.css("form"):
            yield scrapy.FormRequest.from_response(response, formdata={"user": "me"})
        elif response.url.endswith("/start"):
            for number in (1, 2, 3, 3):
                yield response.follow("/list", method="POST", body=f"page={number}")
            secret = {"headers": {"Authorization": "SECRET"}, "cookies": {"id": "SECRET"}}
            yield response.follow("/away", self.done, method="POST", body="SECRET", **secret)

    def done(self, response):
        pass
"""
FORM = "<title>In</title><form method=post action=/login><input name=token value=t></form>"


def test_posts_logins_and_redirects_outside_a_project(product, serve):
    other = serve({"*": page()}, host="127.0.0.2")

    def start(hit):
        is_in = "session=1" in hit.headers.get("cookie", "")
        return page("For members.", title="Inside") if is_in else Reply(FORM)

    site = serve(
        {
            "/start": start,
            "/login": Reply(status=302, headers={"Location": "/start", "Set-Cookie": "session=1"}),
            "/list": lambda hit: page(
                f"Entries of {hit.body.decode()}. " * 9, title=hit.body.decode()
            ),
            "/away": redirect(other.url("/welcome"), 303),
        }
    )
    (product.home / "mine.py").write_text(SPIDER)
    options = {"out": product.out, "seeds": site.url("/start"), "networks": LOOPBACK, "delay": 0}
    flags = [f"-a{name}={value}" for name, value in options.items()]
    product.finish(product.start("scrapy", "runspider", "mine.py", "-LWARNING", *flags))

    assert [hit.body for hit in site.hits if hit.path == "/login"] == [b"token=t&user=me"]
    posts = sorted(hit.body for hit in site.hits if hit.path == "/list")
    assert posts == [b"page=1", b"page=2", b"page=3"]
    (arrival,) = (hit for hit in other.hits if hit.path == "/welcome")
    assert not arrival.body and "SECRET" not in str(arrival.headers)
    rows = {row["title"]: row["url"] for row in product.export()}
    assert sorted(rows) == ["Inside", "page=1", "page=2", "page=3"]
    assert rows["Inside"] == site.url("/start")
    with closing(sqlite3.connect(product.out / "crawl.sqlite")) as db:
        assert db.execute("SELECT count(request) FROM urls").fetchone() == (0,)

    product.run("recrawl", product.out, "--all")
    assert site.paths.count("/list") == 3
