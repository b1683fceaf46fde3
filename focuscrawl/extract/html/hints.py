"""Guesses an element's part in the page from its name, role, class and id."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """The part that an element claims to play. Of several hints on one, the greatest holds."""

    NONE = 0
    CONTENT = 1
    BOILERPLATE = 2  # menus, sidebars, captions, share buttons and the like
    BODY = 3  # says outright that it is the article's text
    COMMENTS = 4
    HIDDEN = 5


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OF_ELEMENT = {
    **dict.fromkeys(("article", "main"), Hint.CONTENT),
    **dict.fromkeys(("nav", "aside", "header", "footer", "figcaption", "menu"), Hint.BOILERPLATE),
    **dict.fromkeys(
        _words("audio button canvas datalist dialog noscript rp rt select svg template textarea"),
        Hint.HIDDEN,
    ),
    **dict.fromkeys(("video", "annotation", "title"), Hint.HIDDEN),
}
HIDDEN_ELEMENTS = frozenset(name for name, hint in _OF_ELEMENT.items() if hint is Hint.HIDDEN)
CONSENT = _words("consent cookie cookies cookiebot cookieconsent gdpr onetrust")
# Sites also give these names to what holds their text: a page builder's block, a paywall's wrapper.
VAGUE = _words("""
    ad ads adv advertising banner button gallery login meta promo share sharing slideshow social
    sponsor sponsored subscribe subscription tools widget
""")
_BOILERPLATE = (CONSENT | VAGUE).union(
    _words("""
    advert advertisement adsbygoogle author bio breadcrumb breadcrumbs btn byline caption
    complementary contentinfo copyright credit credits crumb crumbs cta dialog disclaimer dropdown
    foot footer masthead menu menubar modal nav navbar navbox navigation newsletter outbrain pager
    pagination popular popup prev recommend recommendations recommended related sharedaddy sidebar
    signature signup taboola tags timestamp toolbar trending
    """)
)
_BOILERPLATE_PART = re.compile(
    "breadcrumb|caption|footer|navbar|navheader|newsletter|related|sidebar"
)
_COMMENTS = _words("comment comments commentlist disqus pinglun")
_CONTENT = _words("article body content entry main post story text")
_BODY = re.compile(r"(?:^(?:entry|post|story)|article)[-_]*(?:body|content|text)$")
# Words in a class that describes the page's layout or subject, and not the element itself.
_MODIFIERS = _words("has with no without tag category is enabled embed")
_WORD = re.compile("[a-z]+")
_HUMP = re.compile("(?=[A-Z][a-z])")

_NAMING = re.compile(r' (class|id|role|itemprop)="([^"]*)')
_HIDDEN_CLASSES = _words(
    "hidden hide sr-only screen-reader-text visually-hidden visuallyhidden headerlink linenos"
)
# Inside a line few names are safe: a highlighter's `comment` and `meta` are code.
_INLINE_BOILERPLATE = re.compile(
    r"caption|credit|editsection|tooltip-?(?:text|content)|hover-?card"
)
# The other names of these describe the layout or the post, as `author-ann` does.
_CONTENT_ITSELF = re.compile(
    r'^main | role="main"|[" ](?:hentry|status-publish)[" ]|^aside class="quote'
)
# A reader opens these with a click, so they are text even while they are closed.
_PANEL = re.compile(
    r"accordion|tab[-_]?(?:pane|content|item|body|con\b)|tabs[-_]+(?:panel|content|item)|collaps"
    r"|faq|answer|spoiler|toggle[-_]?(?:content|body)|until-found"
)
_TOGGLE = re.compile(r'accordion|collaps|faq|question| role="tab"')


def block_hint(name: str, tag: str) -> Hint:
    """Return the hint of an element that starts a new line."""
    hint = _OF_ELEMENT.get(name, Hint.NONE)
    if not tag or name in ("html", "body"):
        return hint
    is_hidden = _is_hidden(tag)
    is_panel = (is_hidden or "hid" in tag) and _PANEL.search(tag[:500].lower())
    if is_hidden and not is_panel:
        return Hint.HIDDEN
    for source, names in _NAMING.findall(tag):
        own = names[:300].split()
        if is_panel:
            own = [it for it in own if it not in _HIDDEN_CLASSES]
        if (
            len(own) > 2 and "uthor" in names and "post" in own[0].lower()
        ):  # the mark of who began the thread
            own[1:] = [it for it in own[1:] if "author" not in it.lower()]
        found = max(map(_hint_of, own), default=Hint.NONE)
        if found > hint and not (source == "id" and _is_subject(name, names, found)):
            hint = found
    if hint is Hint.BOILERPLATE and _CONTENT_ITSELF.search(tag, 0, 500):
        return Hint.CONTENT
    return hint


@lru_cache(maxsize=4096)
def boilerplate_names(tag: str) -> frozenset[str]:
    """Return the words for which an element is taken for boilerplate."""
    element = tag.partition(" ")[0]
    found = {element} if element in _OF_ELEMENT else set()
    for _, names in _NAMING.findall(tag):
        for name in names[:300].split():
            if _hint_of(name) is Hint.BOILERPLATE:
                found |= _BOILERPLATE.intersection(_words_in(name)) or {name}
    return frozenset(found)


def opens_panel(tag: str) -> bool:
    """Say whether a button or a link is the label of a tab, or of a part of an accordion."""
    return bool(_TOGGLE.search(tag[:500].lower()))


def hides_inline(tag: str) -> bool:
    """Say whether its attributes take an element within a line out of the text that is read."""
    return _is_hidden(tag) or _names_hide(tag.partition(' class="')[2].partition('"')[0][:300])


@lru_cache(maxsize=4096)
def _names_hide(classes: str) -> bool:
    is_named_hidden = not _HIDDEN_CLASSES.isdisjoint(classes.split())
    return is_named_hidden or bool(_INLINE_BOILERPLATE.search(classes.lower()))


def _is_subject(element: str, identifier: str, hint: Hint) -> bool:
    """Say whether an id is made from a heading, as `cookie-objects` is in a manual."""
    if identifier.isupper() or identifier.count("-") > 2 or "." in identifier:
        return True
    return hint is Hint.BOILERPLATE and element in ("section", "dl", "dt", "h2", "h3", "h4")


def _is_hidden(tag: str) -> bool:
    if ' style="' not in tag:
        return ' hidden="' in tag
    style = tag.partition(' style="')[2].partition('"')[0].lower().replace(" ", "")
    return ' hidden="' in tag or "display:none" in style or "visibility:hidden" in style


@lru_cache(maxsize=8192)
def _hint_of(name: str) -> Hint:
    if name in _HIDDEN_CLASSES:
        return Hint.BOILERPLATE
    lower = name.lower()
    words = _words_in(name)
    if not _MODIFIERS.isdisjoint(words):
        return Hint.NONE
    if not _COMMENTS.isdisjoint(words):
        return Hint.COMMENTS
    if not _BOILERPLATE.isdisjoint(words) or _BOILERPLATE_PART.search(lower):
        return Hint.BOILERPLATE
    if _CONTENT.isdisjoint(words) and not lower.endswith(("body", "content", "text")):
        return Hint.NONE
    return Hint.BODY if _BODY.search(lower) else Hint.CONTENT


def _words_in(name: str) -> list[str]:
    return _WORD.findall(name if name.islower() else _HUMP.sub(" ", name).lower())
