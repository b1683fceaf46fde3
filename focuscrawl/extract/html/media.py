"""Finds the pictures, video, sound and attachments of a page's main content."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain
from operator import itemgetter

from focuscrawl.core.limits import MAX_ANCHOR_LENGTH, MAX_MEDIA
from focuscrawl.core.page import Link, Media
from focuscrawl.core.urls.canonical import Resolver
from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import attribute, one_line, unescape
from focuscrawl.extract.html.viewers import named_files, viewed_file

_VIDEO = "mp4|m4v|webm|ogv|mov|flv|avi|wmv|mkv|m3u8"
_AUDIO = "mp3|m4a|wav|ogg|oga|opus|flac|aac"
_FILES = "pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|wps|ofd|csv|txt|epub|zip|rar|7z|tgz|gz|xz|bz2"
_FILE = re.compile(rf"\.(?:({_VIDEO})|({_AUDIO})|{_FILES})(?=$|[?&\n])")
_ANY_FILE = re.compile(rf"\.(?:{_VIDEO}|{_AUDIO}|{_FILES})(?=$|[?&\n])")  # twice as fast
_PAGES = (".html", ".htm", "/")
_OFFERED = re.compile("附件|下载|下載|attach|download")
_PLAYER = re.compile(r"//player\.|/(?:embed|player|video)s?[/.?]")

# A lazy page keeps a placeholder in `src`, and the picture in an attribute of its own naming.
_LAZY = re.compile(
    r" (?:data-(?:original|actualsrc|(?:lazy|orig|original|full|hi-res)[-_]?src|src|lazy(?:load)?"
    r'|echo|url)|(?:lazy|real|orig)?[-_]src|original|zoomfile|file)="(?!data:)([^"]*[./][^"]*)'
)
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|\s++(?:(\d{1,6}(?:\.\d+)?)[wx])?[^,]*+|$)")
_TINY = re.compile(r' (?:width|height)="(?:[0-3]?\d|4[0-8])(?:px)?"')
_ORNAMENT = re.compile(
    r"(?<![a-z])(?:icons?|logo|avatars?|gravatar|emoji|smil(?:ey|ies)|spacer|pixel|spinner)(?![a-z])"
    r"|/(?:blank|loading|placeholder|transparent|gr[ae]y|none)\.(?:gif|png|svg)"
)
# Their words are boilerplate, but their pictures are content.
_PICTURE_BOX = re.compile("caption|credit|gallery|slideshow|^figure|^noscript|^header")
_MAX_TAG = 10_000


def find_media(
    layout: Layout, span: range, links: list[Link], resolver: Resolver
) -> tuple[Media, ...]:
    """Return what is embedded at the positions in `span`, and then the files that are linked."""
    found: dict[str, Media] = {}
    named = ((href, "attachment", "") for href in named_files(layout))
    for href, kind, caption in chain(_embedded(layout, span), named):
        url = resolver.resolve(href) if href.strip() else None
        if url and url not in found and not (kind == "image" and _ORNAMENT.search(url)):
            found[url] = Media(url, kind, one_line(caption[:MAX_ANCHOR_LENGTH]))
            if len(found) >= MAX_MEDIA:
                break
    for media in _linked(links):
        found.setdefault(media.url, media)
    return tuple(found.values())[:MAX_MEDIA]


def _embedded(layout: Layout, span: range) -> Iterator[tuple[str, str, str]]:
    positions = layout.positions("fiv", span.start, span.stop)
    if not positions:
        return
    starts, ends = _boilerplate(layout, span)
    playing = "video"
    for position in positions:
        around = bisect_right(starts, position)
        if around and position < ends[around - 1]:
            continue
        tag, name = layout.tags[position], layout.element(position)
        if name in ("img", "amp-img"):
            if not _TINY.search(tag) and not _ORNAMENT.search(attribute(tag, "class")):
                yield picture_at(layout, position), "image", _caption(layout, position)
            continue
        href = attribute(tag, "src") or attribute(tag, "data-src") or attribute(tag, "data")
        if name in ("video", "audio"):
            playing = name
        if name in ("video", "audio", "source"):
            yield href, playing, attribute(tag, "title")
        elif viewed := viewed_file(href):
            yield viewed, "attachment", attribute(tag, "title")
        elif file := _FILE.search(href.lower().partition("#")[0]):
            yield href, _kind(file), attribute(tag, "title")
        elif _PLAYER.search(href):
            yield href, "video", attribute(tag, "title")


def _boilerplate(layout: Layout, span: range) -> tuple[list[int], list[int]]:
    """Return where the boxes of boilerplate in `span` start, and how far they reach by then."""
    boxes = sorted(
        (box.position, box.close)
        for box in layout.boxes
        if box.hint in (Hint.BOILERPLATE, Hint.COMMENTS)
        and span.start < box.position < span.stop
        and box.close - box.position < len(span) * 0.6
        and not _PICTURE_BOX.search(layout.tags[box.position])
    )
    return [start for start, _ in boxes], list(accumulate((end for _, end in boxes), max))


def picture_at(layout: Layout, position: int) -> str:
    """Return the address of the largest form of a picture."""
    tag = layout.tags[position]
    if 'srcset="' in tag and (largest := _largest(tag)):
        return largest
    if lazy := _LAZY.search(tag):
        return unescape(lazy[1])
    src = attribute(tag, "src")
    if (not src or src.startswith("data:")) and layout.element(position - 1) == "source":
        return _largest(layout.tags[position - 1])
    return src


def _largest(tag: str) -> str:
    names = ("data-srcset", "data-lazy-srcset", "srcset")
    written = next(filter(None, (attribute(tag, name) for name in names)), "")
    candidates = _CANDIDATE.findall(written[:_MAX_TAG].strip(", "))
    real = [(float(size or 1), href) for href, size in candidates if not href.startswith("data:")]
    return max(real)[1] if real else ""


def _caption(layout: Layout, position: int) -> str:
    for at, tag in enumerate(layout.tags[position + 1 : position + 8], position + 1):
        if tag.startswith(("figure", "/figure")):
            break
        if tag.startswith("figcaption"):
            following = layout.tags[at : at + 40]
            length = following.index("/figcaption") if "/figcaption" in following else 1
            return unescape("".join(layout.texts[at : at + length])).strip()
    tag = layout.tags[position]
    return attribute(tag, "alt") or attribute(tag, "title")


def _linked(links: list[Link]) -> Iterator[Media]:
    """Yield the links to files. A script that serves one shows the file's name as its anchor."""
    links = [it for it in links if not it.url.endswith(_PAGES) or "?" in it.url or "&" in it.url]
    urls_and_anchors = "\n".join([*map(itemgetter(0), links), *map(itemgetter(1), links)])
    if not _ANY_FILE.search(urls_and_anchors.lower()):  # one quick search rules out most pages
        return
    for link in links:
        if not (link.in_main_text or _OFFERED.search(f"{link.context} {link.url}".lower())):
            continue
        file = _FILE.search(link.url.lower(), link.url.index("/", 8))
        if not file and not link.url.endswith(_PAGES):
            file = _FILE.search(link.anchor.lower())
        if file:
            yield Media(link.url, _kind(file), link.anchor)


def _kind(file: re.Match[str]) -> str:
    return "video" if file[1] else "audio" if file[2] else "attachment"
