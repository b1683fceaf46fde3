"""Finds the links that their markup sets apart: buttons that change state, and `nofollow` links."""

import re

from focuscrawl.core.limits import MAX_ANCHOR_LENGTH, MAX_LINKS
from focuscrawl.core.page import Link
from focuscrawl.core.urls.canonical import Resolver, origin_of
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import attribute, one_line, unescape

# A script sends such a link as a form, or asks first. With no script, many servers act on a GET.
_BUTTON = re.compile(
    r' (?:data-(?:turbo-|request-|ajax-)?method="(?:post|put|patch|delete)"'
    r'|(?:data-)?hx-(?:post|put|patch|delete|confirm)=|data-(?:turbo-)?confirm=|onclick="[^"]*\bconfirm\()',
    re.IGNORECASE,
)
_ICON = re.compile(
    r"(?<![a-z])(?:log-?out|sign-?out|trash|delete|(?:up|down)-?vote|vote-?(?:up|down|arrow)"
    r"|thumbs-(?:up|down)|add[_-]to[_-]cart|cart-plus)(?![a-z])"
)


def find_controls(
    layout: Layout, links: list[Link], itself: str | None, resolver: Resolver
) -> tuple[tuple[str, ...], tuple[Link, ...]]:
    """Return the URLs of the buttons, and the `nofollow` links that are not among `links`.

    Both are within the page's own origin: a site also asks before its reader leaves for another.
    """
    own_site = f"{origin_of(itself)}/" if itself else "/"
    buttons: list[str] = []
    barred: dict[str, Link] = {}
    tags, texts = layout.tags, layout.markup.texts
    for start, end in layout.anchors:
        tag = tags[start]
        is_button = ("method" in tag or "onfirm" in tag or "hx-" in tag) and _BUTTON.search(tag)
        if not is_button and not texts[start].strip() and not "".join(texts[start:end]).strip():
            is_button = _ICON.search(" ".join(attribute(it, "class") for it in tags[start:end]))
        is_barred = ' rel="' in tag and "nofollow" in attribute(tag, "rel").lower()
        url = resolver.resolve(attribute(tag, "href")) if is_button or is_barred else None
        if url is None or url == itself or not url.startswith(own_site):
            continue
        if is_button:
            buttons.append(url)
        if is_barred and len(barred) < MAX_LINKS:
            anchor = one_line(unescape("".join(texts[start:end])) or attribute(tag, "title"))
            barred[url] = Link(url, anchor[:MAX_ANCHOR_LENGTH], "", False)
    for link in links if barred else ():
        barred.pop(link.url, None)
    return tuple(dict.fromkeys(buttons))[:MAX_LINKS], tuple(barred.values())
