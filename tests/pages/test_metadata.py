import pytest

from focuscrawl.pages.analyze import analyze

BODY = "<p>The bridge will be closed to traffic while its deck is replaced with new steel.</p>" * 3


def read(html):
    return analyze(html.encode(), "http://site.test/")


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> Roads &amp;\n bridges </title>", "Roads & bridges"),
        ("<title>Bridge to close - Town</title><h1>Bridge to close</h1>", "Bridge to close"),
        ("<title>大桥封闭施工_本地_晚报</title><div>大桥封闭施工</div>", "大桥封闭施工"),
        ("<title>Town - Bridge to close</title><h1>Town</h1>", "Town - Bridge to close"),
        ("<title>Bridge - Mills</title><h1>Bridge</h1>", "Bridge"),
        ("<title>std::lock_guard</title><h2>std::lock</h2>", "std::lock_guard"),
        ("<meta property=og:title content=Shared>", "Shared"),
        ("<svg><title>Icon</title></svg><h1>Shown</h1>", "Shown"),
        ("", ""),
    ],
)
def test_title(html, title):
    assert read(html + BODY).title == title


@pytest.mark.parametrize(
    ("lang", "text", "language"),
    [
        ("zh-CN", BODY, "en"),
        ("en", "大桥将封闭施工，请过往车辆绕行。", "zh"),
        ("", "橋樑將封閉施工，請車輛改道。", "zh"),
        ("", "锁住互斥量，然后等待条件成立。<pre>" + "std::mutex m; m.lock();\n" * 300, "zh"),
        ("", f"{BODY} Its name is 永安桥.", "en"),
        ("zh", "橋は工事のため通行止めになります。", "ja"),
        ("", "다리는 공사로 인해 폐쇄됩니다.", "ko"),
        (
            "en",
            "Die Brücke wird für den Verkehr gesperrt, weil sie erneuert werden muss. " * 3,
            "de",
        ),
        ("fr-CA", "Pont fermé", "fr"),
        ("", "Bridge closed", "en"),
        ("", "12 + 30", None),
    ],
)
def test_language(lang, text, language):
    assert read(f"<html lang='{lang}'>{text}").language == language


@pytest.mark.parametrize(
    ("html", "published"),
    [
        (
            "<meta property=article:published_time content=2021-05-04T08:30:00.5Z>",
            "2021-05-04T08:30:00+00:00",
        ),
        ("<meta name=PubDate content='2021/5/4 8:30'>", "2021-05-04T08:30:00"),
        ('<script type=application/ld+json>{"datePublished":"2021-05-04"}</script>', "2021-05-04"),
        ("<time datetime=2021-05-04T08:30+0800>Tuesday</time>", "2021-05-04T08:30:00+08:00"),
        ("<p>Posted on May 4th, 2021 3:10 pm</p>", "2021-05-04"),
        ("<p>By Ann Reed, 4 May 2021</p>", "2021-05-04"),
        ("<p>更新时间：2022-01-01 发布日期：２０２１年５月４日</p>", "2021-05-04"),
        ("<dl><dt>发布日期<dd>二〇二一年十二月二十四日</dl>", "2021-12-24"),
        ("<p>2021.05.04 来源：晚报</p>", "2021-05-04"),
        ("<p>2021-05-04</p>", "2021-05-04"),
        ("<p>發布日期：民國110年5月4日</p>", "2021-05-04"),
        ("<p>发帖时间：2021年05月04日 08时30分</p>", "2021-05-04T08:30:00"),
        ("<p>Posted 24/05/2021</p>", "2021-05-24"),
        ("<p>Posted 04/05/2021</p>", None),
        ("<meta name=pubdate content=2021-02-30>", None),
        ("<p>Updated <time datetime=2021-05-04>today</time></p>", None),
        ("<p>The bridge was opened on 4 May 1921.</p>", None),
        ("<p>The survey was published on 4 May 2021.</p>", None),
        ("<p>时间：2021年5月4日 14:00</p><p>地点：礼堂</p>", None),
        ("<p>二〇二一年五月四日</p>", "2021-05-04"),
        (
            "<p>Joined: Mon Jan 04, 2010 1:00 pm</p><p>by ann » May 4, 2021 9:00</p>",
            "2021-05-04T09:00:00",
        ),
        ("<p>报名截止：2021年5月4日</p>", None),
        ("<p><a href=/1>An earlier story</a> 2021-05-04 10:00</p>" * 3, None),
    ],
)
def test_published(html, published):
    assert read(f"<h1>Bridge</h1>{html}{BODY}<footer>© 2018-01-01</footer>").published == published


@pytest.mark.parametrize(
    ("html", "nofollow", "noindex"),
    [
        ("", False, False),
        ("<meta name=ROBOTS content='NOINDEX, follow'>", False, True),
        ("<meta name=robots content=index><meta name=focuscrawl content=nofollow>", True, False),
        ("<meta name=robots content=none>", True, True),
        ("<meta name=robots content='max-image-preview: none'>", False, False),
        ("<meta name=otherbot content=none>", False, False),
    ],
)
def test_robots_meta(html, nofollow, noindex):
    page = read(f"{html}<a href=/x>x</a>")
    assert (page.nofollow, page.noindex, len(page.links)) == (nofollow, noindex, 1)


@pytest.mark.parametrize(
    ("html", "author"),
    [
        ("<meta name=author content='Ann Reed'>", "Ann Reed"),
        ("<p>By Ann Reed and Bo van Dam, May 4, 2021</p>", "Ann Reed and Bo van Dam"),
        ("<p>2021-05-04 作者：林海 来源：晚报</p>", "林海"),
        ("<p>本报记者 林海 王小川</p>", "林海 王小川"),
        ("<p><a rel=author href=/ann>Ann Reed</a></p>", "Ann Reed"),
        (
            '<script type=application/ld+json>{"@graph": [{"author": [{"@id": "#a"}, "Bo"]},'
            '{"@id": "#a", "name": "Ann"}]}</script>',
            "Ann, Bo",
        ),
        ("<p>作者： 来源：晚报</p>", None),
        ("<p>作者：佚名</p>", None),
        ("<p>By March the river had risen again.</p>", None),
        ("<meta property=article:author content=https://social.test/ann>", None),
    ],
)
def test_author(html, author):
    assert read(f"<h1>Bridge</h1>{html}{BODY}").author == author


def test_canonical():
    assert (
        read("<base href=/n/><link rel=Canonical href=1#top>").canonical == "http://site.test/n/1"
    )
    assert read("<link rel=canonical href=''><link rel=alternate href=/zh>").canonical is None
