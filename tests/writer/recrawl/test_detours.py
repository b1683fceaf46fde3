"""Redirects of the less usual kinds."""

from support.dryweb import story
from support.web import page, redirect


def test_a_refresh_header_and_a_300_are_followed_but_an_article_is_kept(web):
    web.routes = {
        "/note": page("Moved.", headers={"Refresh": "0; URL='/a'"}),
        "/choice": redirect("/b", 300),
        "/live": story("live", headers={"Refresh": "5; url=/c"}),
        "*": story,
    }
    assert set(web.crawl("/note /choice /live").rows()) == {"/a", "/b", "/live"}


def test_why_names_a_loop(web):
    web.routes = {"/a": redirect("/b"), "/b": redirect("/a")}
    assert web.crawl("/a").why("/a").rule.endswith("in a circle")
