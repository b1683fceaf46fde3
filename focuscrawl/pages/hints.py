"""What an element's name, role, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """Of several hints on one element, the greatest holds."""

    NONE = 0
    CONTENT = 1
    FURNITURE = 2  # menus, sidebars, captions, share buttons and the like
    BODY = 3  # says outright that it is the article's text
    COMMENTS = 4
    HIDDEN = 5


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OF_ELEMENT = {
    **dict.fromkeys(("article", "main"), Hint.CONTENT),
    **dict.fromkeys(("nav", "aside", "header", "footer", "figcaption", "menu"), Hint.FURNITURE),
    **dict.fromkeys(
        _words("audio button canvas datalist dialog noscript rp rt select svg template textarea"),
        Hint.HIDDEN,
    ),
    **dict.fromkeys(("video", "annotation", "title"), Hint.HIDDEN),
}
HIDDEN_ELEMENTS = frozenset(name for name, hint in _OF_ELEMENT.items() if hint is Hint.HIDDEN)
_FURNITURE = _words("""
    ad ads adv advert advertisement advertising adsbygoogle author banner bio breadcrumb breadcrumbs
    btn button byline caption complementary consent contentinfo cookie cookies copyright credit
    credits crumb crumbs cta dialog disclaimer dropdown foot footer gallery login masthead menu
    menubar meta modal nav navbar navbox navigation newsletter outbrain pager pagination popular
    popup prev promo recommend recommendations recommended related share sharing sharedaddy sidebar
    signature signup slideshow social sponsor sponsored subscribe subscription taboola tags
    timestamp toolbar tools trending widget
""")
_FURNITURE_PART = re.compile(
    "breadcrumb|caption|footer|navbar|navheader|newsletter|related|sidebar"
)
_COMMENTS = _words("comment comments commentlist disqus pinglun")
_CONTENT = _words("article body content entry main post story text")
_BODY = re.compile(r"(?:^(?:entry|post|story)|article)[-_]*(?:body|content|text)$")
# Words in a class that describes the page's layout or subject, and not the element itself.
_MODIFIERS = _words("has with no without tag category is enabled embed")
_TELLING = _FURNITURE | _COMMENTS | _CONTENT
_TELLING_PART = re.compile(f"{_FURNITURE_PART.pattern}|body$|content$|text$")
_WORD = re.compile("[a-z]+")
_HUMP = re.compile("(?=[A-Z][a-z])")

_NAMING = re.compile(r' (class|id|role|itemprop)="([^"]*)')
_HIDDEN_CLASSES = _words(
    "hidden hide sr-only screen-reader-text visually-hidden visuallyhidden headerlink"
)
# Inside a line few names are safe: a highlighter's `comment` and `meta` are code.
_INLINE_FURNITURE = re.compile(r"caption|credit|editsection|tooltip-?(?:text|content)|hover-?card")


def block_hint(name: str, tag: str) -> Hint:
    """Judge an element that starts a new line."""
    hint = _OF_ELEMENT.get(name, Hint.NONE)
    if not tag or name in ("html", "body"):
        return hint
    if (" hidden=" in tag or " style=" in tag) and _is_hidden(tag):
        return Hint.HIDDEN
    for source, names in _NAMING.findall(tag):
        found = _hint_of_all(names[:300])
        if found > hint and not (source == "id" and _is_subject(name, names, found)):
            hint = found
    return hint


def hides_inline(tag: str) -> bool:
    """Say whether its attributes take an element within a line out of the text that is read."""
    if (" hidden=" in tag or " style=" in tag) and _is_hidden(tag):
        return True
    return ' class="' in tag and _hides_inline(tag.partition(' class="')[2].partition('"')[0][:300])


def _is_subject(element: str, identifier: str, hint: Hint) -> bool:
    """Say whether an id is made from a heading, as `cookie-objects` is in a manual."""
    if identifier.isupper() or identifier.count("-") > 2 or "." in identifier:
        return True
    return hint is Hint.FURNITURE and element in ("section", "dl", "dt", "h2", "h3", "h4")


def _is_hidden(tag: str) -> bool:
    style = tag.partition(' style="')[2].partition('"')[0].lower().replace(" ", "")
    return ' hidden="' in tag or "display:none" in style or "visibility:hidden" in style


@lru_cache(maxsize=4096)
def _hides_inline(classes: str) -> bool:
    return not _HIDDEN_CLASSES.isdisjoint(classes.split()) or bool(
        _INLINE_FURNITURE.search(classes.lower())
    )


@lru_cache(maxsize=4096)
def _hint_of_all(names: str) -> Hint:
    return max(map(_hint_of, names.split() or [""]))


@lru_cache(maxsize=8192)
def _hint_of(name: str) -> Hint:
    if name in _HIDDEN_CLASSES:
        return Hint.FURNITURE
    lower = name.lower()
    words = _WORD.findall(lower if name.islower() else _HUMP.sub(" ", name).lower())
    if _TELLING.isdisjoint(words) and not _TELLING_PART.search(lower):
        return Hint.NONE
    if not _MODIFIERS.isdisjoint(words):
        return Hint.NONE
    if not _COMMENTS.isdisjoint(words):
        return Hint.COMMENTS
    if not _FURNITURE.isdisjoint(words) or _FURNITURE_PART.search(lower):
        return Hint.FURNITURE
    if _CONTENT.isdisjoint(words) and not lower.endswith(("body", "content", "text")):
        return Hint.NONE
    return Hint.BODY if _BODY.search(lower) else Hint.CONTENT
