"""The rule studio on a real WordPress. Only `pytest tests/console/check_wordpress.py` runs it."""

import sys

from support.shared import SHARED, needs_shared
from support.studio import Studio


@needs_shared
def test_clicks_collect_a_category_with_its_whole_posts(tab, console, monkeypatch):
    monkeypatch.syspath_prepend(SHARED / "testweb")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from software import plain, wordpress

    with wordpress() as site:
        posts = {
            site.origin + path: it for path, it in site.articles.items() if it.subject == "Birds"
        }
        by_date = sorted(posts.values(), key=lambda post: post.date, reverse=True)
        studio = Studio(tab, console)
        studio.open(f"{site.origin}/category/birds/")
        studio.click(by_date[0].title, "title")
        studio.click(f", {by_date[0].date[:4]}", "day")
        studio.sees("It follows the link to the next page.")
        studio.show("Try the next page")
        assert studio.column("title") == [post.title for post in by_date[10:]]
        studio.show("Detail page")
        studio.click(plain(by_date[10].paragraphs[0])[:12], "body")
        studio.save("birds")
        records = studio.crawl("birds")

    def letters(text):  # WordPress curls quotes and lengthens dashes
        return "".join(filter(str.isalpha, text.replace("×", "x")))

    assert sorted(record["url"] for record in records) == sorted(posts)
    for record in records:
        post = posts[record["url"]]
        assert (record["title"], record["day"][:10]) == (post.title, post.date)
        assert letters(record["body"]) == letters("".join(map(plain, post.paragraphs)))
