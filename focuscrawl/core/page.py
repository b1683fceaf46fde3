"""What analysis finds in a page."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import how_to_install

FILE = "file"  # the kind of an attachment that is archived, but not read
# What a page needs for its scripts' sake: to be rendered, or to be told how its list is paged.
BROWSER, SITE_FILE = "browser", "site_file"
CUT_SHORT = "its download was cut short"


class UnreadableError(Exception):
    """A document whose text cannot be had. Its argument is the reason."""


class Link(NamedTuple):
    """An outlink, with the words that hint at its target."""

    url: str  # absolute and normalised
    anchor: str
    context: str  # the text around the anchor
    in_main_text: bool  # false in menus, footers and sidebars


as_link = partial(tuple.__new__, Link)  # makes one from a plain tuple, in half the time


class Media(NamedTuple):
    """A picture, recording or file that a page shows or offers."""

    url: str
    kind: str  # image, video, audio or attachment
    caption: str


class PageType(StrEnum):
    """What a page is there for."""

    ARTICLE = auto()  # a text of its own: a story, a notice, a manual's page, a document
    THREAD = auto()  # the posts of a forum, or a question with its answers
    LISTING = auto()  # leads to other pages
    OTHER = auto()


class TitleSources(NamedTuple):
    """What the title is chosen from again, once the site's name is known."""

    element: str  # the text of the `title` element
    heading: str  # another heading just above the main text, if there is one
    is_shown: bool  # the chosen title stands on the page


@dataclass(frozen=True, slots=True)
class Page:
    """The text, links and metadata of one downloaded document."""

    url: str
    title: str
    text: str  # the main text as written, with a line for each block
    language: str | None  # ISO 639-1
    published: str | None  # ISO 8601
    encoding: str
    links: tuple[Link, ...]  # in document order, each URL once
    nofollow: bool = False  # the robots meta tag asks that the links be left alone
    nofollow_links: tuple[Link, ...] = ()  # within its origin; they are not among `links`
    buttons: tuple[str, ...] = ()  # the links that their markup shows to change state
    noindex: bool = False  # the robots meta tag asks that the page not be kept
    cut: str | None = None  # the limit that part of the page was lost to
    kind: str = "html"  # html, text, pdf, sitemap, feed, or an Office format such as docx
    listings: tuple[str, ...] = ()  # the feeds and sitemaps that it announces
    author: str | None = None
    modified: str | None = None  # ISO 8601
    page_type: PageType = PageType.OTHER
    title_sources: TitleSources | None = None  # None if the title and the text are final
    canonical: str | None = None
    media: tuple[Media, ...] = ()  # those of the main content
    part: int = 1  # which page this is of an article that is split over several
    next_part: str | None = None
    interstitial: str | None = None  # missing, maintenance, challenge, login or refusal
    moved_to: str | None = None  # the page is nothing but a redirect to this URL
    shell: bool = False  # the page is empty until a browser runs its scripts
    needs: str | None = None  # BROWSER or SITE_FILE; once rendering is over, what it went without
    is_truncated: bool = False  # its download was cut short, as `cut` then says

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross processes several times faster than named ones."""
        facts = {name: getattr(self, name) for name in self.__slots__ if name != "links"}
        return _unpickled, (facts, list(map(tuple, self.links)))


def interstitial_reason(interstitial: str) -> Reason:
    return Reason(Code(f"{interstitial}_page"))


def unread_reason(page: Page) -> Reason | None:
    if page.needs == BROWSER:
        return Reason(Code.NEEDS_BROWSER, how_to_install("browser"))
    return Reason(Code.NEEDS_PAGING) if page.needs else None


def _unpickled(facts: dict[str, Any], links: list[tuple[Any, ...]]) -> Page:
    return Page(links=tuple(map(as_link, links)), **facts)
