"""What analysis finds in a page."""

from dataclasses import dataclass
from typing import NamedTuple


class Link(NamedTuple):
    url: str  # absolute and normalised
    anchor: str
    context: str  # the text around the anchor
    in_main_text: bool  # false in menus, footers and sidebars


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
