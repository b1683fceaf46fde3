"""Gathers a page's title, type, author and dates, each of which helps to find the others."""

from collections.abc import Sequence
from typing import NamedTuple

from focuscrawl.core.page import PageType, TitleSources
from focuscrawl.extract.html.authors import find_author
from focuscrawl.extract.html.headline import settle_title
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.maintext import MainText
from focuscrawl.extract.html.metadata import Metadata
from focuscrawl.extract.html.page_types import find_page_type
from focuscrawl.extract.html.places import NOWHERE, find_places
from focuscrawl.extract.html.published import find_dates, first_timestamp, implied_date


class Facts(NamedTuple):
    """What a reader would say of a page. `Page` explains each."""

    title: str
    title_sources: TitleSources
    page_type: PageType
    author: str | None
    published: str | None
    modified: str | None
    is_dated: bool  # it states a date of publication, and does not just imply one


def find_facts(
    layout: Layout, about: Metadata, main: MainText, urls: Sequence[str | None]
) -> Facts:
    """`urls` has the page's own address first, and then any that it declares."""
    addresses = list(filter(None, [*urls, about.meta.get("og:url")]))
    title, sources = settle_title(layout, about.found, main.text)
    about = about._replace(found=title)
    places = find_places(layout, title.line, main.text)
    published, modified = find_dates(layout, about, places)
    is_dated = published is not None
    page_type = find_page_type(layout, about, main, addresses[0] if addresses else "", is_dated)
    if page_type == PageType.LISTING:  # the bylines that it shows are those of other pages
        places = NOWHERE
        published, modified = find_dates(layout, about, places)
    elif page_type != PageType.OTHER:
        published = published or implied_date(layout, places, addresses)
    # A page that calls itself an article and has next to no text is a short post.
    is_post = page_type == PageType.OTHER and about.meta.get("og:type") == "article"
    if is_post or page_type == PageType.THREAD:
        published = published or first_timestamp(layout, places)
    author = find_author(layout, about, places)
    return Facts(title.text, sources, page_type, author, published, modified, is_dated)
