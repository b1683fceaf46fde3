"""Bodies of any size, ordinary and hostile, for checking that cost grows no faster than size."""

from support.documents import docx, paragraph, pdf

SENTENCE = "The ferry crosses the strait twice a day and carries mail to the outer islands. "


def repeated(unit, before="", after="", encoding="utf-8"):
    """`#` in `unit` stands for its number."""

    def make(size):
        units = (unit.replace("#", str(n)) for n in range(size // len(unit.encode())))
        return f"{before}{''.join(units)}{after}".encode(encoding)

    return make


ORDINARY = {
    "article": repeated(f"<p>{SENTENCE}<a href=/#>more</a><img src=/#.jpg></p>", "<h1>Ferry</h1>"),
    "gbk article": repeated("<p>渡轮第#次横渡海峡，为外岛运送邮件。</p>", encoding="gbk"),
    "hub": repeated("<li><a href='/n/#.html'>Ferry # is back</a> 2021-05-04</li>", "<ul>"),
    "table": repeated("<tr><td>#<td><a href=?page=#>#</a><td>north quay", "<table>"),
    "thread": repeated(f"<div class=post><div class=author>u#</div><p>{SENTENCE}</p></div>"),
    "sitemap": repeated("<url><loc>http://site.test/#</loc></url>", "<urlset>"),
    "feed": repeated(f"<item><link>/#</link><description>{SENTENCE}</description></item>", "<rss>"),
    "text": repeated(f"{SENTENCE} http://site.test/#\n"),
    "docx": lambda size: docx(paragraph(SENTENCE) * (size // 120)),
    "pdf": lambda size: pdf([[SENTENCE] * 30] * (size // 2_500)),
}
HOSTILE = {
    "nested blocks": repeated("<div>x"),
    "nested tables": repeated("<table><tr><td>"),
    "nested furniture": repeated("<div class=related><img src=/#.jpg>x"),
    "nested hidden": repeated("<span hidden><p>x"),
    "nested posts": repeated(f"<div class='forum reply-text k#'><div>1 May 2024</div>{SENTENCE}"),
    "nested widgets": repeated(f"<div class=widget>We use cookies. {SENTENCE}", "<h1>x</h1>"),
    "nested panels": repeated(f"<div hidden id=p#>{SENTENCE}?<button>", "<p>x"),
    "nested exponents": repeated("<sup>1<msup>"),
    "merged cells": repeated("<tr><td rowspan=0 colspan=99>a<td>b", "<table>"),
    "script state": repeated(
        '{"title":"x","body":["y"]},', '<title>x</title><script>a={"b":[', "1]}</script>"
    ),
    "unclosed formatting": repeated("<b id=#><p>x"),
    "attributes": repeated(" a#", "<p"),
    "attributes in quotes": repeated(" a#='\">'", "<p"),
    "open quotes": repeated("<a b='"),
    "brackets": repeated("<", "<p>"),
    "comments": repeated("<!--"),
    "options": repeated("<option>#", "<select>"),
    "one line of links": repeated("<a href=/#>x</a> "),
    "one link many times": repeated("<a href=/x>#</a> "),
    "one word": repeated("x", "<p>"),
    "spaces": repeated(" ", "<p>x", "y"),
    "title": repeated("- ", "<title>"),
    "headlines": repeated("<h1>x</h1>", "<title>x</title>"),
    "redirects": repeated("<script>var a='/#';location=a</script>"),
    "script calls": repeated("function a(", "<script>location='/x';"),
    "refreshes": repeated("<meta http-equiv=refresh content='0;/#'>"),
    "srcset": repeated("a,", "<p>x<img srcset='", "'>"),
    "lazy address": repeated("x", "<p>x<img data-src='", "'>"),
    "captions": repeated("<img src=/a.jpg><figcaption>x"),
    "pager": repeated("<a href=/a_#.html>下一页</a>", f"<p>{SENTENCE * 3}"),
    "robots meta": repeated("a:", "<meta name=robots content='", "'>"),
    "json": repeated("[", '<script type=application/ld+json>{"author":', "</script>"),
    "mounts": repeated('<div id="a" b="#">', "<script src=/a></script>"),
    "xml brackets": repeated("<", "<urlset>"),
    "xml sections": repeated("<![CDATA[", "<urlset>"),
    "xml prologue": repeated("<!-- --><?x?>"),
    "xml attributes": repeated(' a="', "<feed><entry><link"),
    "xml nesting": repeated("<item><title>", "<rss>"),
    "entities": repeated("&a", "<urlset><url><loc>", "</loc>"),
    "text digits": repeated("1 "),
    "text addresses": repeated("http://"),
    "docx links": lambda size: docx(
        "<w:p>" + '<w:instrText>HYPERLINK "/a"</w:instrText><w:t>x</w:t>' * (size // 50) + "</w:p>"
    ),
    "pdf streams": repeated("stream\n", "%PDF-"),
}
