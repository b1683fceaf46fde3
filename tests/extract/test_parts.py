import pytest

from focuscrawl.extract.analyze import analyze

SITE = "http://site.test"
SENTENCE = "The ferry crosses the strait twice a day and carries mail to the outer islands."
PROSE = f"<p>{SENTENCE}</p>" * 4


def read(path, pager, content=PROSE):
    html = f"<article><h1>Ferries</h1>{content}<div>{pager}</div></article>"
    return analyze(html.encode(), SITE + path)


def link(href, anchor):
    return f"<a href='{href}'>{anchor}</a> "


@pytest.mark.parametrize("numbers", [True, False])
@pytest.mark.parametrize("words", [("上一页", "下一页"), ("« Previous page", "Next page »")])
@pytest.mark.parametrize(
    "paths",
    [
        ("/n/815.html", "/n/815_2.html", "/n/815_3.html"),
        ("/n/7", "/n/7/2", "/n/7/3"),
        ("/ferries/", "/ferries/page/2/", "/ferries/page/3/"),
        ("/show?id=7", "/show?id=7&page=2", "/show?page=3&id=7"),
        ("/a?p=1", "/a?p=2", "/a?p=3"),
        ("/a-1.htm", "/a-2.htm", "/a-3.htm"),
        ("/", "/index_2.html", "/index_3.html"),
    ],
    ids=lambda paths: paths[1],
)
def test_each_part_knows_its_place(paths, words, numbers):
    for at, path in enumerate(paths):
        pager = link(paths[at - 1], words[0]) if at else ""
        if numbers:
            pager += "".join(
                f"{n} " if to == path else link(to, n) for n, to in enumerate(paths, 1)
            )
        pager += link(paths[at + 1], words[1]) if at < 2 else ""
        page = read(path, pager)
        assert (page.part, page.next_part) == (at + 1, SITE + paths[at + 1] if at < 2 else None)
        assert page.text == "\n".join([SENTENCE] * 4)


def test_addresses_that_count_from_zero():
    first = read("/t5.htm", link("t5_1.htm", 2) + link("t5_2.htm", 3))
    second = read("/t5_1.htm", link("t5.htm", 1) + link("t5_2.htm", 3))
    assert (first.part, first.next_part) == (1, f"{SITE}/t5_1.htm")
    assert (second.part, second.next_part) == (2, f"{SITE}/t5_2.htm")


@pytest.mark.parametrize(
    ("path", "pager"),
    [
        ("/story?id=1", link("/story?id=2", "下一页")),
        ("/news/2", link("/news/3", "Next")),
        ("/news/2", link("/news/1", "上一篇") + link("/news/3", "下一篇")),
        ("/?p=2", link("/?p=3", "Next post")),
        ("/book/2.html", link("1.html", "上一页") + link("3.html", "下一页")),
        ("/release-15.html", link("release-15-1.html", "Next")),
        ("/a.html", link("/b_2.html", "下一页")),
        ("/search?q=ferry", link("?q=ferry&page=2", "Next page")),
    ],
)
def test_another_article_is_no_part(path, pager):
    page = read(path, pager)
    assert (page.part, page.next_part) == (1, None)


@pytest.mark.parametrize(
    "item",
    [
        "<li><a href=/n/{0}>Ferry number {0} is back in service</a> 2021-05-04",
        f"<div><h2><a href=/n/{{0}}>Ferry {{0}}</a></h2><p>{SENTENCE * 3}</p></div>",
        f"<div><a href=/n/{{0}}>Ferry {{0}} is back</a><p>{SENTENCE * 3}</p></div>",
        "<table><tr><td>Ferry {0}<td>leaves the north quay at noon</table>",
    ],
    ids=["links", "teasers", "plain teasers", "rows"],
)
def test_a_paged_list_has_no_parts(item):
    page = read("/news?page=2", link("?page=3", "下一页"), "".join(map(item.format, range(8))))
    assert (page.part, page.next_part) == (1, None)
