"""What the rule studio makes of pagers, rows and saved files, with no browser."""

import pytest
from lxml import html

from focuscrawl.config.sitefile.reader import parse_site
from focuscrawl.console import site_files
from focuscrawl.console.previews import preview
from focuscrawl.console.registry import CrawlRegistry
from focuscrawl.console.sandbox import sanitize
from focuscrawl.console.site_files import SiteText
from focuscrawl.console.snapshots import Snapshot
from focuscrawl.console.studio import RuleRequest, compose
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.lookup import Sites

ROWS = "".join(f'<li><a href="/n/{n}">Notice {n}</a> <b>{n}0</b></li>' for n in range(1, 5))
TITLE = {"field": "title", "value": "Notice 1"}
WRITTEN = """name = "mine"  # mine
seeds = ["http://a.test/news/"]
headers = { Authorization = "${TOKEN}" }

[[records]]
each = "ul > li"
key = "title"

[records.fields]
# what it is called
title = "a"
price = { css = "b", default = 0 }
"""


def page_at(path, pager="", rows=ROWS):
    body = f"<ul>{rows}</ul><div>{pager}</div>"
    return Snapshot(body.encode(), f"http://a.test{path}", "text/html; charset=utf-8")


def learnt(page, base=None, **request):
    request = RuleRequest(**{"samples": [TITLE]} | request)
    file, place = compose(page, request, find=None, base=base)
    return file, preview(page, file, place)


@pytest.mark.parametrize(
    ("first", "second", "later", "other"),
    [
        ("/news/", "/news/index_1.html", "/news/index_12.html", "/news/local/index_1.html"),
        ("/news", "/news?page=2", "/news?page=30", "/newsletter?page=2"),
        ("/l?cat=7", "/l?cat=7&page=2", "/l?cat=7&page=11", "/l?cat=8&page=2"),
        ("/l?cat=2", "/l?page=2&cat=2", "/l?page=3&cat=2", "/l?page=3&cat=3"),
        ("/list_7_1.html", "/list_7_2.html", "/list_7_10.html", "/list_8_2.html"),
        ("/", "/page/2/", "/page/9/", "/tag/tea/page/2/"),
        ("/l?cat=7", "/l?cat=7&start=20", "/l?cat=7&start=40", "/l?cat=70"),
    ],
)
@pytest.mark.parametrize("is_linked", [True, False])
def test_a_rule_holds_on_its_own_list_only(first, second, later, other, is_linked):
    page = page_at(first, f'<a href="{second}">Next</a>' * is_linked)
    file, shown = learnt(page, pager=None if is_linked else {"pattern": second})
    assert shown.next_url == f"http://a.test{second}"
    holds = Sites([file.site]).expects_records
    paths = (first, second, later, other)
    assert [holds(f"http://a.test{path}") for path in paths] == [True, True, True, False]


def test_each_list_gets_the_clicks_of_its_own_file():
    buttons = {name: f'<button class="{name}">Load more</button>' for name in ("news", "jobs")}
    files = [learnt(page_at(f"/{it}/", buttons.get(it, "")))[0].site for it in (*buttons, "shop")]
    chosen = [Sites(files).rendering(f"http://a.test/{it}/") for it in (*buttons, "shop")]
    assert chosen == [files[0], files[1], None]


@pytest.mark.parametrize(
    ("rows", "label", "verdict"),
    [(8, "下一页", "browser"), (2, "下一页", "none"), (8, "Older", "none")],
)
def test_no_press_is_promised_that_a_crawl_would_not_make(rows, label, verdict):
    row = '<li><a href="/n/{0}">Notice {0} on the winter hours of the library</a></li>'
    pager = f'<a href="javascript:send(2)">{label}</a>'
    page = page_at("/", pager, "".join(map(row.format, range(rows))))
    title = {"field": "title", "value": "Notice 1 on the winter hours of the library"}
    assert learnt(page, samples=[title])[1].pager == verdict


def test_a_wrong_row_with_no_mark_of_its_own_is_left_out_by_its_text():
    page = page_at("/", rows=f'{ROWS}<li><a href="/all">See all</a> <b>4</b></li>')
    wrong = html.fromstring(sanitize(page.document())).xpath("//li/@data-n")[-1]
    titles = [it["title"] for it in learnt(page, wrong=[int(wrong)])[1].records]
    assert titles == [f"Notice {n}" for n in range(1, 5)]


def test_a_revision_changes_only_what_was_asked(tmp_path):
    base = SiteText(WRITTEN, parse_site(WRITTEN, tmp_path / "mine.toml"))
    changes = {"renamed": {"title": "标题"}, "types": {"price": "float"}}
    file, shown = learnt(page_at("/news/"), base, samples=[], **changes)
    wanted = WRITTEN.replace('"title"', '"标题"').replace("title =", '"标题" =')
    assert file.text == wanted.replace('"b",', '"b", type = "float",')
    assert shown.records[0] == {"标题": "Notice 1", "price": 10.0}


@pytest.mark.parametrize(
    ("text", "previous", "refusal"),
    [
        (WRITTEN.replace("a.test", "b.test"), None, "only on the disk"),
        (WRITTEN.replace("TOKEN", "OTHER"), None, "only on the disk"),
        (WRITTEN + "kind = 'i'\n", "an older text", "has changed since"),
        (WRITTEN + "kind = 'i['\n", None, "mine.toml:13"),
    ],
)
def test_a_refused_edit_leaves_the_file_alone(tmp_path, text, previous, refusal):
    registry = CrawlRegistry(tmp_path)
    site_files.save(registry, "mine", WRITTEN, may_replace=False)
    with pytest.raises(CrawlError, match=refusal):
        site_files.rewrite(registry, "mine", text, previous)
    assert site_files.text_of_file(registry, "mine") == WRITTEN
