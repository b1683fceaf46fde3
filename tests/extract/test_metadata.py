import pytest

from focuscrawl.extract.analyze import analyze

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
        # The site's name is known by its link home, by its declaration, or by coming first.
        ("<title>Mars – Night Shift</title><p><a href=/>Night Shift</a><h1>Mars</h1>", "Mars"),
        ("<title>Mars - Field Notes</title><h1 id=heading>Mars</h1>", "Mars"),
        ("<title>Town Post: Mars</title><meta property=og:site_name content='Town Post'>", "Mars"),
        (
            "<title>放假通知-青川大学物理学院</title><h1>青川大学物理学院</h1><h2>放假通知</h2>",
            "放假通知",
        ),
        ("<title>义诊活动圆满结束 青川医院</title><h1>义诊活动圆满结束</h1>", "义诊活动圆满结束"),
        (
            "<title>青川市 要闻 大桥封闭施工通告</title><table><td>大桥封闭施工通告</table>",
            "大桥封闭施工通告",
        ),
        ("<title>青川市林学会</title><h1>春季造林开始</h1>", "春季造林开始"),
        (
            "<title>通知公告_青川市</title><h3><a href=/t/>通知公告</a></h3>"
            "<div class=title>停水通告</div><p>发布时间：2021-05-04</p>",
            "停水通告",
        ),
        ("<title>四月物价同比略有上涨_数据_财经网</title>", "四月物价同比略有上涨"),
        # The headline is styled, worded or broken otherwise than the title.
        ("<title>'No' - she said | Post</title><h1>‘No’ – she said</h1>", "‘No’ – she said"),
        (
            "<title>Bridge closure dates</title><h1>Why the bridge closure</h1>",
            "Why the bridge closure",
        ),
        ("<title>Bridge to close | Post</title><h1>Bridge to<br>close</h1>", "Bridge to close"),
        ("<title>Usage - Manual</title><h1 id=u>Usage<a href=#u>#</a></h1>", "Usage"),
        (
            "<meta property=og:title content='The old bridge is to close in May'>"
            "<h1>Local news<br>The old bridge is to close in May</h1>",
            "The old bridge is to close in May",
        ),
        ("<title>Bridge</title><h1>Bridge</h1><h2>Works begin</h2><p>May 4, 2021</p>", "Bridge"),
        ("<title>Bridge closed to traffic</title><h1>Town Post</h1>", "Bridge closed to traffic"),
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
        ("<p>Posted Tue, 04/05/2021</p>", "2021-05-04"),
        ("<p>Posted Mon, 04/05/2021</p>", "2021-04-05"),
        ("<p>Posted Sun, 04/05/2021</p>", None),
        ("<p>发布日期：2021- 05- 04 08: 30</p>", "2021-05-04T08:30:00"),
        ("<p>發布日期：110-05-04</p>", "2021-05-04"),
        ("<p>110.12.3.5 来源：晚报</p>", None),
        ('<script>var ct = "1620117000";</script>', "2021-05-04T08:30:00+00:00"),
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
        ("<p>Written: 2021-05-04 / Updated: 2021-06-01</p>", "2021-05-04"),
        ("<p>May 4, 2021 | 4:20am | Updated June 1, 2021</p>", "2021-05-04"),
        ("<p>Published <span>May 4 2021</span><span>4:29 AM</span></p>", "2021-05-04"),
        ("<p>Tuesday, 4th of May 2021</p>", "2021-05-04"),
        ("<p>Published by Ann | Updated May 4, 2021</p>", None),
        ("<p>This entry was posted on May 4, 2021 by Ann.</p>", "2021-05-04"),
        ("<meta name=expiry-date content=2021-05-04>", None),
        (f"<script>{'a();' * 900}var createTime = '2021-05-04'</script>", "2021-05-04"),
        ("<pre>post.publish_date = '2021-05-04'\n" + "save(post)\n" * 20 + "</pre>", None),
        ("<p><b>2021</b><i>05/04</i><span>08:30:00</span></p>", "2021-05-04T08:30:00"),
        ("<p>May 4, 2021 · 3 min · Ann Reed</p>", "2021-05-04"),
        ("<p>04.05.2021</p>", "2021-05-04"),
        ("<p>05.04.2021 9:00 AM</p>", None),
        ("<p><abbr class=published title=2021-05-04>9:55</abbr></p>", "2021-05-04"),
        ("<p>发表于 <span title='2021-5-4 08:30'>3 天前</span></p>", "2021-05-04T08:30:00"),
        ("<script>var publishTime = 1620117000000</script>", "2021-05-04T08:30:00+00:00"),
        ("<script>a = [{pubDate: '2021-05-04'}, {pubDate: '2021-06-01'}]</script>", None),
        ("<link rel=canonical href=/n/202105/t20210504_77.html>", "2021-05-04"),
        ("<link rel=canonical href=/2021/05/04/bridge/>", "2021-05-04"),
        ("<link rel=canonical href=/item/2021050477>", None),
        ("<p>The crash of May 4, 2021</p>", None),
        (f"{BODY}<p>青川市交通局</p><p>2021年5月4日</p></div><!--", "2021-05-04"),
        (
            "<p>发布时间：2021-05-04</p><p>大桥封闭。</p>"
            + "".join(f"<li><a href=/{n}>关于道路养护的通告</a>2024-03-1{n}" for n in range(4)),
            "2021-05-04",
        ),
        ("<p><a href=/1>An earlier story</a> 2021-05-04 10:00</p>" * 3, None),
    ],
)
def test_published(html, published):
    assert read(f"<h1>Bridge</h1>{html}{BODY}<footer>© 2018-01-01</footer>").published == published


@pytest.mark.parametrize(
    ("top", "foot", "modified"),
    [
        ("<meta property=article:modified_time content=2021-06-01>", "", "2021-06-01"),
        (
            '<script type=application/ld+json>{"dateModified":"2021-06-01"}</script>',
            "",
            "2021-06-01",
        ),
        ("<time class=updated datetime=2021-06-01>Tuesday</time>", "", "2021-06-01"),
        ("<p>Published 2021-05-04, updated on 1 June 2021</p>", "", "2021-06-01"),
        ("<p>更新时间：2021-06-01 发布日期：2021-05-04</p>", "", "2021-06-01"),
        ("", "This page was last edited on 1 June 2021, at 10:00.", "2021-06-01"),
        ("", "此页面最后编辑于2021年6月1日 (星期二) 10:00。", "2021-06-01"),
        ("<dl><dt>Last updated<dd>1 June 2021</dl>", "", "2021-06-01"),
        ("<p>Published 2021-05-04</p>", "© 2021-06-01", None),
    ],
)
def test_modified(top, foot, modified):
    assert read(f"<h1>Bridge</h1>{top}{BODY}<footer>{foot}</footer>").modified == modified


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
        ("<p>文：林海 图：王川</p>", "林海"),
        ("<p>Posted by ann_reed on 4 May 2021</p>", "ann_reed"),
        ("<p>Written by hand and bound in calf</p>", None),
        ("<p>本报讯（记者 林海 通讯员 王川）大桥封闭</p>", "林海"),
        ("<p>記者林海／台北報導</p>", "林海"),
        ("<p>Submitted by Ann Reed on Tue, 05/04/2021</p>", "Ann Reed"),
        ("<p><a href=space-uid-7.html>林海</a></p>", "林海"),
        ("<meta name=parsely-author content=Uploader><p>By Ann Reed</p>", "Ann Reed"),
        ("<p><span itemprop=author><b itemprop=name>Ann Reed</b></span></p>", "Ann Reed"),
        ("<p><a href=/author/a/>Ann</a>, <a href=/author/b/>Bo Dam</a></p>", "Ann, Bo Dam"),
        (f"{BODY}<footer><span class=byline>By <a rel=author href=/l>林海</a></span><!--", "林海"),
        (f"{BODY}<div id=comments><p><b class=author>Bo</b><p>Thanks.</div><!--", None),
        ('<script type=application/ld+json>{"author": [1, {"name": {}}]}</script>', None),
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
