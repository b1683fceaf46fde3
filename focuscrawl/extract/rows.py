"""A `Page` as plain data, for `focuscrawl extract` and the library's function of that name."""

from typing import Any

from focuscrawl.core.page import Page

FIELDS = """url kind title author published language encoding canonical text noindex nofollow part
    next_part moved_to shell cut modified"""


def row_of(page: Page) -> dict[str, Any]:
    return {
        **{field: getattr(page, field) for field in FIELDS.split()},
        "page_type": str(page.page_type),
        "obstacle": page.interstitial,
        "listings": list(page.listings),
        "media": [media._asdict() for media in page.media],
        "links": [link._asdict() for link in page.links],
    }


def markdown_field(page: Page, body: bytes, content_type: str) -> dict[str, Any]:
    from focuscrawl.extract.markdown.download import to_markdown  # slow to load

    return {"markdown": to_markdown(page, body, content_type)}
