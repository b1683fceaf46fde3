"""Learns how a list goes on, from its pager or its next page's address, and which URLs are its."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import unquote

from focuscrawl.core.messages import Code
from focuscrawl.core.page import SITE_FILE
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import ONE_PAGE, Action, Field, Paging, Selector, Site
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.routes import routed
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.records.document import Document, Element, text_of
from focuscrawl.extract.records.guesses import escaped, row_selectors, stable_classes
from focuscrawl.extract.records.paging import SCRIPTED_NEXT, next_by_script, next_pages
from focuscrawl.extract.records.samples import flat
from focuscrawl.extract.records.selectors import select

# `browser`: a script turns the page, and only a click in the crawl's browser can tell to where.
PagerKind = Literal["link", "script", "browser", "count", "more", "none"]

_MOST_CLICKS = 200
_MARKED = Selector(css="a[rel~=next], link[rel~=next]")
_PAGED = re.compile(r"\d|page|older|after|cursor")
_NEXT = re.compile(r"\W*(?:next(?: page)?|older(?: \w+)?|下一?[页頁]|后一?页)\W*", re.IGNORECASE)
_MORE = re.compile(r"\W*(?:(?:load|show) more(?: \w+)?|(?:点击)?(?:加载|载入)更多\w{0,2})\W*", re.I)
_CONTROLS = "self::a or self::button or @onclick"
# A parameter's value, a number, a word or a mark
_TOKEN = re.compile(r"(?<==)[^&#]+|\d+|[^\W\d_]+|.")
_PAGE_KEY = re.compile(r"(?:pag\w*|[?&](?:p|pn|pg|start|offset))=$", re.IGNORECASE)
_LIST_KEY = re.compile(r"[?&](?!last|max|min|since)\w*(?:id|cat|type|col|channel|tag)\w*=$", re.I)


def learn_paging(page: Document) -> Paging | None:
    """Recognise the usual pagers, also one that a script writes or runs."""
    if page.data is not None:
        return None
    # Manuals mark their next chapter in the same way.
    is_list = any(_PAGED.search(link.get("href", "")) for link in select(_MARKED, page))
    guesses = [_MARKED] if is_list else []
    links = [*page.root.iter("a")]
    guesses += (it for link in links if _says_next(link) for it in _link_selectors(link))
    if paging := _leading_on(guesses, page):
        return paging
    if next_by_script(page) or _has_dead_pager(page):
        return _by_link(_MARKED)  # the script is followed where this finds no link
    return _leading_on(
        [it for link in links if _is_two(link) for it in _link_selectors(link)], page
    )


def find_pager(page: Document) -> tuple[Paging, tuple[Action, ...]]:
    """Like `learn_paging`, but a "load more" button counts too."""
    if paging := learn_paging(page):
        return paging, ()
    buttons = () if page.data is not None else page.root.iter("a", "button", "div", "span")
    more = [it for it in buttons if len(it) < 3 and _MORE.fullmatch(flat(text_of(it)))]
    return pointed_pager(page, more[-1]) if more else (ONE_PAGE, ())


def pointed_pager(page: Document, clicked: Element) -> tuple[Paging, tuple[Action, ...]]:
    """Learn from the link to the next page, a page's number, or a button that loads more."""
    around = clicked.xpath(f"ancestor-or-self::*[position() <= 4][{_CONTROLS}][1]")
    inside = clicked.xpath(f"descendant::*[{_CONTROLS}]")
    control = next(iter(around or inside[-1:]), clicked)
    if control.tag == "a" and (paging := _leading_on([*_link_selectors(control)], page)):
        return paging, ()
    label = flat(text_of(control))
    if _NEXT.fullmatch(label) or label.isdecimal() or label in (">", "›", "»"):
        return _by_link(_MARKED), ()
    named = (Selector(css=f"{control.tag}.{name}") for name in stable_classes(control))
    guesses = [*named, *row_selectors(control, page)]
    if "'" not in label:
        guesses.append(Selector(xpath=f"//{control.tag}[normalize-space() = '{label}']"))
    for selector in guesses:
        if select(selector, page) == [control]:
            return ONE_PAGE, (Action("click", selector, times=_MOST_CLICKS),)
    raise CrawlError(Reason(Code.BAD_PAGE_PATTERN))


def counted_pager(page: Document, pattern: str, number: int = 2) -> Paging:
    """Learn from the next page's address, or from one with `{}` where that page has `number`."""
    url = routed(pattern.strip().replace("{}", str(number)), page.url)
    if not url or not page.url or origin_of(url) != origin_of(page.url) or pattern.count("{}") > 1:
        raise CrawlError(Reason(Code.BAD_PAGE_PATTERN))
    before, own, changed, after = _difference(page.url, url)
    places = [n for n, token in enumerate(changed) if token.isdecimal() and len(token) < 10]
    places = [n for n in places if "{}" not in pattern or changed[n] == str(number)]
    if not places:
        raise CrawlError(Reason(Code.BAD_PAGE_PATTERN))
    named = [n for n in places if _PAGE_KEY.search(before + "".join(changed[:n]))]
    place = (named or places)[-1]
    head, tail = before + "".join(changed[:place]), "".join(changed[place + 1 :]) + after
    second, stated = int(changed[place]), "".join(own)
    # An offset counts rows from 0 or from 1.
    start = int(stated) if stated.isdecimal() else second - 1 if second <= 2 else second % 5 == 1
    if not 0 <= start < second:
        raise CrawlError(Reason(Code.BAD_PAGE_PATTERN))
    step = Field("step", default=second - start) if second - start > 1 else None
    if key := re.search(r"[?&]([^=&]+)=$", head):
        by_parameter = Paging(None, unquote(key[1]), int(start), step)
        if next_pages(by_parameter, page, has_rows=True) == [url]:
            return by_parameter
    return Paging(None, None, int(start), step, url=unquote(f"{head}{{}}{tail}"))


def following(site: Site, page: Document) -> tuple[PagerKind, list[str]]:
    """Say how a crawl gets on from a page of the list, and to where if that can be known."""
    if any(action.kind != "wait" for action in site.actions):
        return "more", []
    paging = site.next_page
    if paging == ONE_PAGE or not (paging or any(rule.follow for rule in site.records)):
        return "none", []
    urls = next_pages(paging, page, has_rows=True) if paging else []
    if paging and (urls or not paging.is_link):
        return ("link" if paging.value else "count"), urls
    if urls := next_by_script(page):
        return "script", urls
    return ("browser" if site.render is None and _is_pressed(page) else "none"), []


def list_patterns(url: str, kind: PagerKind, later: list[str]) -> tuple[str, ...]:
    """Return the `urls` of the list that begins at `url`, and of no other list on its host."""
    patterns = [escaped(_target(url)) + "$", *(_like(url, it) for it in later)]
    if kind == "browser":  # the later addresses are unknown, so any that extend this one will do
        path, _, query = _target(url).partition("?")
        stem = re.sub(r"(?:index|default)?\.\w+$", "", path)
        stem = escaped(stem) + ("" if stem.endswith("/") else "(?![a-zA-Z0-9])")
        pairs = [
            pair for pair in query.split("&") if pair and not _PAGE_KEY.search(f"&{pair}"[:-1])
        ]
        patterns.append(stem + "".join(f"(?=.*[?&]{escaped(pair)}(?:&|$))" for pair in pairs))
    return tuple(f"//[^/]+{pattern}" for pattern in dict.fromkeys(patterns))


def _like(first: str, later: str) -> str:
    """Generalise a later page's address where it differs from the first one's."""
    before, own, changed, after = _difference(first, later)
    leads = [before + "".join(changed[:place]) for place in range(len(changed))]
    is_numbered = any(map(_PAGE_KEY.search, leads))
    pieces = []
    for lead, token in zip(leads, changed, strict=True):
        key = re.search(r"[^?&]*=$", lead)
        is_shared = key and re.search(rf"[?&]{re.escape(key[0] + token)}(?:&|$)", first)
        is_fixed = is_shared or (is_numbered and _LIST_KEY.search(lead))
        if key and (_PAGE_KEY.search(lead) or not is_fixed):
            pieces.append("[^&]*")
        else:
            pieces.append(r"\d+" if token.isdecimal() and not key else escaped(token))
    if pieces == [*map(escaped, changed)] and own:  # pages have names, as months do
        pieces = ["[^/]+"] if "/" not in changed else [".+"]
    return f"{escaped(before)}{''.join(pieces)}{escaped(after)}$"


def _difference(first: str, later: str) -> tuple[str, list[str], list[str], str]:
    """Return two addresses' common beginning, the tokens that differ in each, and their end."""
    one, other = (_TOKEN.findall(_target(url)) for url in (first, later))
    head = _alike(one, other)
    tail = _alike(one[head:][::-1], other[head:][::-1])
    ending = "".join(other[len(other) - tail :])
    middles = one[head : len(one) - tail], other[head : len(other) - tail]
    return "".join(other[:head]), *middles, ending


def _alike(one: list[str], other: list[str]) -> int:
    """Count the tokens with which both begin."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))


def _target(url: str) -> str:
    """Return the path and the query, with Chinese readable unless it is in another encoding."""
    target = "/" + url.split("/", 3)[3]
    return target if re.search("[\ufffd\0- ]|%", plain := unquote(target)) else plain


def _by_link(selector: Selector) -> Paging:
    return Paging(Field("next", selector, type="url", many=True))


def _leading_on(guesses: list[Selector], page: Document) -> Paging | None:
    return next((it for it in map(_by_link, guesses) if next_pages(it, page, has_rows=True)), None)


def _link_selectors(link: Element) -> Iterator[Selector]:
    """Yield selectors that find the same control on later pages, where its place is another."""
    label = flat(text_of(link))
    if label.isdecimal():
        boxes = (name for it in [*link.iterancestors()][:4] for name in stable_classes(it))
        box = next((f"//*[contains(@class, '{name}')]" for name in boxes if "pag" in name), "")
        yield Selector(xpath=f"{box}//a[number(normalize-space()) > 1]")
        return
    if "next" in link.get("rel", "").split():
        yield _MARKED
    for element, path in ((link, "a.{}"), (link.getparent(), ".{} > a")):
        names = (name for name in stable_classes(element) if "next" in name.lower())
        yield from (Selector(css=path.format(name)) for name in names)
    stated = link.xpath("normalize-space()")
    tests = {"normalize-space()": stated} | {
        path: link.xpath(f"string({path})") for path in ("@title", "@aria-label", "img/@alt")
    }
    for path, text in tests.items():
        if text and "'" not in text:
            yield Selector(xpath=f"//a[{path} = '{text}']")


def _says_next(link: Element) -> bool:
    labels = (text_of(link), link.get("title", ""), link.get("aria-label", ""))
    return any(_NEXT.fullmatch(flat(label)) for label in labels)


def _is_two(link: Element) -> bool:
    """Whether it is the 2 of a pager that has only numbers. A calendar's goes on to 28."""
    if text_of(link) != "2":
        return False
    texts = (" ".join(box.itertext()).split() for box in [*link.iterancestors()][:2])
    return link.xpath("not(ancestor::td)") and any(["1", "2"] in (it[:2], it[1:3]) for it in texts)


def _is_pressed(page: Document) -> bool:
    """Whether a crawl would press the pager by itself, as `downloader/rendering.py` decides."""
    if page.data is not None or not page.url or not select(SCRIPTED_NEXT, page):
        return False
    return analyze(page.source.encode(), page.url, "text/html; charset=utf-8").needs == SITE_FILE


def _has_dead_pager(page: Document) -> bool:
    if page.data is not None:
        return False
    scripted = page.root.xpath("//*[@onclick or starts-with(@href, 'javascript')]")
    return any(_NEXT.fullmatch(flat(text_of(element))) for element in scripted)
