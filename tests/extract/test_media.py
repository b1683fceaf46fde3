import pytest

from focuscrawl.extract.analyze import analyze

SITE = "http://site.test"
PROSE = "<p>The ferry crosses the strait twice a day and carries mail to the outer islands.</p>" * 3


def media(content, after=""):
    html = (
        "<header><img src=/top.jpg><a href=/>Home</a></header>"
        f"<article><h1>Ferries</h1>{PROSE}{content}{PROSE}</article>{after}"
        "<footer><img src=/seal.jpg><a href=/terms.pdf>Terms</a></footer>"
    )
    return [(m.url.removeprefix(SITE), *m[1:]) for m in analyze(html.encode(), SITE).media]


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.jpg>",
        "<img src=/wait.gif data-src=/a.jpg>",
        "<img src='data:image/gif;base64,R0' data-original=/a.jpg>",
        "<img src=/none.gif zoomfile=/a.jpg>",
        "<img src=/s.jpg srcset='/w_1,h_2/s.jpg 300w,/a.jpg 1200w, /m.jpg 600w'>",
        "<img srcset='data:image/gif;base64,R0' data-srcset='/s.jpg, /a.jpg 2x'>",
        "<picture><source srcset=/a.jpg><img></picture>",
        "<img src=/blank.gif><noscript><img src=/a.jpg></noscript>",
        "<img src=/a.jpg><img src=/count.gif width=1 height=1><img src=/icons/print.png>",
        "<img src=/a.jpg><div class=related><img src=/other.jpg><a href=/o>Other</a></div>",
    ],
)
def test_a_picture_by_its_real_address(html):
    assert media(html) == [("/a.jpg", "image", "")]


def test_captions():
    html = (
        "<img src=/1.jpg alt='The quay'>"
        "<figure class=wp-caption><img src=/2.jpg alt=no><figcaption>At <b>dawn</b></figure>"
    )
    assert media(html) == [("/1.jpg", "image", "The quay"), ("/2.jpg", "image", "At dawn")]


def test_video_sound_and_attachments():
    found = media(
        "<video><source src=/v>No video.</video><audio><source src=/horn></audio>"
        "<iframe src=/embed/7></iframe><iframe src=/poll></iframe><embed src=/chart.pdf#page=2>"
        "<p>See the <a href=/Tides.XLSX?v=2>tide table</a> and <a href=/more>more</a>.</p>",
        after="<div>附件：<a href=/get.jsp?id=1>申请表.doc</a></div>",
    )
    assert found == [
        ("/v", "video", ""),
        ("/horn", "audio", ""),
        ("/embed/7", "video", ""),
        ("/chart.pdf", "attachment", ""),
        ("/Tides.XLSX?v=2", "attachment", "tide table"),
        ("/get.jsp?id=1", "attachment", "申请表.doc"),
    ]
