"""What analysis finds in a page."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

FILE = "file"  # the kind of an attachment that is archived, but not read
CUT_SHORT = "its download was cut short"
SAYS_MISSING = "a page that says it is missing"


class UnreadableError(Exception):
    """A document whose text cannot be had. The message is the reason, in a few words."""


class Link(NamedTuple):
    url: str  # absolute and normalised
    anchor: str
    context: str  # the text around the anchor
    in_main_text: bool  # false in menus, footers and sidebars


as_link = partial(tuple.__new__, Link)  # makes one from a plain tuple, in half the time


class Media(NamedTuple):
    url: str
    kind: str  # image, video, audio or attachment
    caption: str


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    text: str  # the main text as written, with a line for each block
    language: str | None  # ISO 639-1
    published: str | None  # ISO 8601
    encoding: str
    links: tuple[Link, ...]  # in document order, each URL once
    nofollow: bool = False  # the robots meta tag asks that the links be left alone
    noindex: bool = False  # the robots meta tag asks that the page not be kept
    cut: str | None = None  # the limit that part of the page was lost to
    kind: str = "html"  # html, text, pdf, docx, sitemap or feed
    listings: tuple[str, ...] = ()  # the feeds and sitemaps that it announces
    author: str | None = None
    canonical: str | None = None
    media: tuple[Media, ...] = ()  # those of the main content
    part: int = 1  # which page this is of an article that is split over several
    next_part: str | None = None
    obstacle: str | None = None  # missing, maintenance, challenge or login
    moved_to: str | None = None  # the page is nothing but a redirect to this URL
    shell: bool = False  # the page is empty until a browser runs its scripts

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross processes several times faster than named ones."""
        facts = {name: getattr(self, name) for name in self.__slots__ if name != "links"}
        return _unpickled, (facts, list(map(tuple, self.links)))


def _unpickled(facts: dict[str, Any], links: list[tuple[Any, ...]]) -> Page:
    return Page(links=tuple(map(as_link, links)), **facts)
