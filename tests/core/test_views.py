"""Other views of a page, as many kinds of software link to them."""

import pytest

from focuscrawl.core.urls.canonical import normalize
from focuscrawl.core.urls.views import Viewpoint

# On each line: a page, one of its links, and perhaps the anchor.
SKIPPED = """
/wiki/Mars /index.php?title=Mars&oldid=7
/wiki/Mars /index.php?title=Mars&action=history
/wiki/Mars /index.php?title=Mars&action=info
/wiki/Mars /index.php?title=Mars&printable=yes
/wiki/Mars /index.php?title=Phobos&action=edit&redlink=1
/wiki/Mars /wiki/Special:WhatLinksHere/Mars
/wiki/Mars /index.php?title=Special:UserLogin&returnto=Mars
/wiki/火星 /wiki/特殊:链入页面/火星
/wiki/火星 /index.php?title=火星&variant=zh-tw
/wiki/火星 /index.php?title=火星&variant=zh
/doku.php?id=mars /doku.php?id=mars&do=revisions
/doku.php?id=mars /doku.php?id=mars&rev=1700000000
/mars /mars?do=backlink
/mars /mars?do=export_pdf
/2024/05/mars/ /2024/05/mars/?replytocom=7
/viewtopic.php?t=7 /viewtopic.php?t=7&view=print
/viewtopic.php?t=7 /posting.php?mode=quote&p=9
/thread-7-1-1.html /forum.php?mod=viewthread&action=printable&tid=7
/thread-7-1-1.html /forum.php?mod=post&action=reply&tid=7
/t/mars/7 /t/mars/7/print
/node/7 /node/7/revisions
/node/7 /node/7/edit
/show.php?id=7 /print.php?id=7
/wiki/Mars /wiki/Mars?action=diff&version=3
/display/SKY/Mars /pages/viewpreviousversions.action?pageId=7
/display/SKY/Mars /pages/diffpagesbyversion.action?pageId=7
"""
LAST = """
/2024/05/mars/ /wp-login.php?redirect_to=/2024/05/mars/
/shoes /shoes?sort=price
/shoes?page=2 /shoes?orderby=price&page=1
/shoes?sort=price /shoes?sort=name
/products/boot /products/boot?variant=7
/viewforum.php?f=7 /viewforum.php?f=7&sk=t&sd=a
/forum.php?mod=forumdisplay&fid=7 /forum.php?mod=forumdisplay&fid=7&filter=heat&orderby=heats
/thread-7-1-1.html /forum.php?mod=viewthread&tid=7&authorid=3
/wiki/Mars /wiki/Mars?action=history
/wiki/Mars /wiki/Mars?format=txt
/wiki/火星 /zh-tw/火星
/doku.php?id=mars /doku.php?id=mars&do=index
/tags /tags?name=diff
/news/mars /news/mars/amp
/news/mars /print/news/mars
/sky/app/-/blob/main/a.py /sky/app/-/blame/main/a.py
/wiki/Mars /changeset/7
/timeline /wiki/Mars?version=3
/a/1.html /x/9.html 打印本页
/a/1.html /x/9.html What links here
/a/1.html /e/DoPrint/?id=9 【打印】
/forum-7-1.html /forum.php?mod=forumdisplay&fid=7&filter=digest&digest=1
/forum-7-1.html /forum.php?mod=redirect&tid=9&goto=lastpost
/thread-7-1-1.html /forum.php?mod=viewthread&tid=7&mobile=2
/mars /node/7/edit
/mars /comment/reply/node/7/comment/9
/shop/ /shop/?filter_color=red&query_type_color=or
/shop/ /shop/?min_price=10&max_price=20
/mail /show.do?method=reply&id=7 查看
"""
PAGES = """
/wiki/Mars /wiki/History History
/wiki/Mars /wiki/Diff Diff
/wiki/Mars /wiki/Category:Planets
/wiki/Mars /wiki/Special:AllPages
/wiki/Category:Planets /index.php?title=Category:Planets&pagefrom=Mars
/china /china/history History
/about /about/info
/news /news/print-media-in-decline
/ /index.php?m=content&a=info&id=7 A notice
/ /index.php?action=history Our history
/ /print.php?id=7 A notice
/ /list?cat=3&order=desc Notices
/ /login Log in
/ /index.php?a=info&id=7&title=Fees
/ /mail.php?action=reply&id=7 关于城东片区停水问题的答复
/ /walks?diff=2 Harder walks
/list /list?page=2&sort=date 2
/list?sort=date /list?sort=date&page=2 2
/list?sort=date&page=2 /list?sort=date&page=1 1
/index.php?view=list /index.php?view=article&id=7
/index.php?view=news /index.php?view=events Events
/index.php?title=火星&variant=zh-cn /index.php?title=金星&variant=zh-cn
/2024/05/mars/ /2024/05/venus/ Permalink
/files /files/report.pdf?rev=7
/forum.php /forum.php?mod=forumdisplay&fid=7 Mars
/index.php /index.php?m=content&c=index&a=show&catid=6&id=7 A notice
/index.php /index.php?action=about About us
/news /news?action=view&id=7 A notice
/forum-7-1.html /forum.php?mod=forumdisplay&fid=7&orderby=dateline&page=2 2
/jobs /jobs/posting.php?id=7 Taster wanted
"""


def fate(line):
    page, link, *anchor = line.split(" ", 2)
    page, link = (normalize(href, "http://a.test/") for href in (page, link))
    view = Viewpoint(page, "zh").view_of(link, "".join(anchor))
    return "page" if view is None else "skipped" if view.is_certain else "last"


@pytest.mark.parametrize(
    ("lines", "right"),
    [(SKIPPED, "skipped"), (LAST, "last"), (PAGES, "page")],
    ids=["skipped", "last", "page"],
)
def test_the_fate_of_a_link(lines, right):
    fates = {line: fate(line) for line in lines.strip().splitlines()}
    assert {line: it for line, it in fates.items() if it != right} == {}


def test_a_chinese_translation_is_no_other_view():
    viewpoint = Viewpoint("http://a.test/en/mars", "en")
    assert viewpoint.view_of("http://a.test/zh-cn/mars", "中文") is None
