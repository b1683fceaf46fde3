import pytest

from focuscrawl.extract.analyze import analyze

PROSE = "<p>The bridge will be closed to traffic while its deck is replaced with new steel.</p>"
STORY = f"<h1>Bridge</h1>{PROSE * 4}"
DATE = "<p>Published 2021-05-04 by Ann Reed</p>"


def links(count):
    entry = '<li><a href="/n/{0}.pdf">关于第{0}次道路养护工作的通告</a></li>'
    return f"<ul>{''.join(map(entry.format, range(count)))}</ul>"


def teasers(count):
    entry = (
        f'<article><h2><a href="/n/{{0}}">Works on road {{0}}</a></h2>{DATE}{PROSE * 2}</article>'
    )
    return "".join(map(entry.format, range(count)))


def posts(name, count):
    return f'<div class="{name}"><div>Ann</div><div>{PROSE * 2}</div></div>' * count


def read(path, html):
    menu = '<nav><a href="/">Home</a> <a href="/about/">About</a></nav>'
    return analyze(f"<title>Bridge</title>{menu}{html}".encode(), f"http://site.test{path}")


@pytest.mark.parametrize(
    ("path", "html", "page_type"),
    [
        ("/a", STORY, "article"),
        ("/a", f"<main>{STORY}</main><aside>{teasers(5)}</aside>", "article"),
        (
            "/a",
            f"<article>{STORY}</article><div id=comments>{posts('comment', 4)}</div>",
            "article",
        ),
        ("/a", f"<h1>Bridge</h1>{DATE}<p>详见附件。</p>{links(3)}", "article"),
        ("/category/bridge/", f"<h1>Bridge</h1>{DATE}{PROSE * 4}", "article"),
        ("/a", f"<article><h1>Bridge</h1>{teasers(3)}{PROSE * 30}</article>", "article"),
        ("/archives/bridge", STORY, "article"),
        ("/a", f"<h1>Bridge</h1>{links(8)}", "listing"),
        ("/a", f"<main><h1>Bridge</h1>{teasers(4)}</main>", "listing"),
        ("/", f"<main>{teasers(4)}</main>", "listing"),
        ("/tag/bridge/", f"<main><h1>Bridge</h1>{teasers(1)}</main>", "listing"),
        ("/2021/05/", f"<main><h1>Bridge</h1>{teasers(2)}</main>", "listing"),
        ("/a", f"<body class='archive date'>{STORY}", "listing"),
        ("/a", f"<h1>Bridge</h1><div>{posts('post', 4)}</div>", "thread"),
        ("/forum/roads/bridge", f"<h1>Bridge</h1><div>{posts('message', 2)}</div>", "thread"),
        ("/viewtopic.php?t=7", STORY, "thread"),
        ("/a", f"<div itemscope itemtype=https://schema.org/QAPage>{STORY}</div>", "thread"),
        ("/privacy-policy/", STORY, "other"),
        ("/a", "<form><input name=q></form><p>Find a road</p>", "other"),
        ("/a", "<h1>404 Not Found</h1>", "other"),
    ],
)
def test_page_type(path, html, page_type):
    assert read(path, html).page_type == page_type


def test_a_listing_has_not_the_byline_of_its_first_entry():
    page = read("/2021/05/04/", f"<main><h1>Bridge</h1>{teasers(3)}</main>")
    assert (page.page_type, page.published, page.author) == ("listing", None, None)


def test_a_thread_is_dated_by_its_first_post():
    tools = "<p>Reply</p>" * 30
    stamps = ("Joined:</p><p>2019-01-01 10:00", "2021-05-04 08:30", "2021-05-05 09:00")
    body = "".join(f"<p>{stamp}</p>{tools}" for stamp in stamps)
    page = read("/viewtopic.php?t=7", f"{STORY}<aside>{tools}{body}</aside>")
    assert page.published == "2021-05-04T08:30:00"


def test_a_document_is_an_article():
    assert analyze(b"Tides", "http://site.test/a.txt", "text/plain").page_type == "article"
