"""Renders the pages of the demo magazine."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import product

from aiohttp.web import Response

from focuscrawl.demo.site import Magazine, MagazineArticle

_EDITIONS = {"en": "en", "zh": "zh-Hans"}
_LINK = re.compile(r"\[([^]]+)]\((/[^)]*)\)")
_LAYOUT = """\
<!DOCTYPE html>
<html lang="{language}">
<head>
<meta charset="{encoding}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>{meta}
<style>
body {{ max-width: 44rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.7 serif }}
nav a, th, td {{ padding-right: 1rem; text-align: left }}
aside, footer {{ margin-top: 2rem; border-top: 1px solid #ccc }}
</style>
</head>
<body>
<header><nav class="menu"><a href="/">{name}</a> {menu}</nav></header>
<main>
{main}
</main>
{aside}
<footer><p>{footer}</p><a href="/">{home}</a></footer>
</body>
</html>
"""


def response(magazine: Magazine, path: str) -> Response:
    if path == "/":
        return _home(magazine)
    if path == "/robots.txt":
        return Response(text=magazine.robots)
    if path in magazine.redirects:
        return Response(status=301, headers={"Location": magazine.redirects[path]})
    for edition, section in product(_EDITIONS, magazine.sections):
        if path == f"/{edition}/{section}/":
            return _section(magazine, section, edition)
    for article in magazine.articles:
        if path == article.path:
            return _article(magazine, article)
    missing = _page(magazine, "en", "Page not found", "<h1>Page not found</h1>")
    missing.set_status(404)
    return missing


def _home(magazine: Magazine) -> Response:
    parts = []
    for edition, language in _EDITIONS.items():
        words = magazine.words[language]
        newest = (magazine.listed(section, edition)[0] for section in magazine.sections)
        parts.append(
            f'<section lang="{language}"><h2>{words["name"]}</h2><p>{words["welcome"]}</p>\n'
            f"<nav>{_menu(magazine, language)}</nav>\n{_list(newest)}</section>"
        )
    title = " · ".join(magazine.words[language]["name"] for language in _EDITIONS.values())
    return _page(magazine, "en", title, "\n".join(parts))


def _section(magazine: Magazine, section: str, edition: str) -> Response:
    language = _EDITIONS[edition]
    title = magazine.words[language][section]
    main = f"<h1>{title}</h1>\n{_list(magazine.listed(section, edition))}"
    return _page(magazine, language, title, main)


def _article(magazine: Magazine, article: MagazineArticle) -> Response:
    text = _LINK.sub(r'<a href="\2">\1</a>', escape(article.text, quote=False))
    paragraphs = "".join(f"<p>{line}</p>\n" for line in text.splitlines() if line)
    main = (
        f"<article>\n<h1>{escape(article.title)}</h1>\n{_time(article)}\n"
        f"{paragraphs}{_table(article.table)}</article>"
    )
    others = [a for a in magazine.listed(article.section, article.edition) if a is not article]
    others.sort(key=lambda other: abs(other.published - article.published))
    related = magazine.words[article.language]["related"]
    return _page(
        magazine,
        article.language,
        article.title,
        main,
        meta=f'\n<meta property="article:published_time" content="{article.published}">',
        aside=f'<aside class="related"><h2>{related}</h2>\n{_list(others[:3])}</aside>',
        encoding=article.encoding,
    )


def _page(
    magazine: Magazine,
    language: str,
    title: str,
    main: str,
    *,
    meta: str = "",
    aside: str = "",
    encoding: str = "utf-8",
) -> Response:
    html = _LAYOUT.format(
        language=language,
        encoding=encoding,
        title=escape(title),
        meta=meta,
        menu=_menu(magazine, language),
        main=main,
        aside=aside,
        **magazine.words[language],
    )
    return Response(text=html, content_type="text/html", charset=encoding)


def _menu(magazine: Magazine, language: str) -> str:
    edition = language.partition("-")[0]
    words = magazine.words[language]
    return " ".join(f'<a href="/{edition}/{s}/">{words[s]}</a>' for s in magazine.sections)


def _list(articles: Iterable[MagazineArticle]) -> str:
    items = (f'<li><a href="{a.path}">{escape(a.title)}</a></li>\n' for a in articles)
    return f"<ul>\n{''.join(items)}</ul>"


def _time(article: MagazineArticle) -> str:
    day = article.published
    english = article.edition == "en"
    label = day.isoformat() if english else f"{day.year}年{day.month}月{day.day}日"
    return f'<time datetime="{day}">{label}</time>'


def _table(table: Sequence[Sequence[str]]) -> str:
    if not table:
        return ""
    head = _row("th", table[0])
    body = "".join(_row("td", cells) for cells in table[1:])
    return f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}</tbody>\n</table>\n"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"
