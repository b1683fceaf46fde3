"""Chooses how a download becomes Markdown, by the kind of page that analysis found it to be."""

from collections.abc import Container, Sequence

from focuscrawl.core.page import Page
from focuscrawl.extract.analyze import source_of
from focuscrawl.extract.markdown import documents
from focuscrawl.extract.markdown.syntax import paragraphs
from focuscrawl.extract.markdown.webpage import html_markdown
from focuscrawl.extract.mediatypes import OFFICE_KINDS, media_type

_OPENING = 6  # blocks that each part of an article may repeat


def to_markdown(
    page: Page, body: bytes, content_type: str = "", template: Container[str] = ()
) -> str:
    """Return the Markdown of a page that `analyze` has made of this body.

    A document whose structure cannot be had gives its text, with a paragraph for each line.
    """
    if page.kind == "html":
        return html_markdown(source_of(body, content_type), page, template)
    if page.cut:  # its text is within the limits, and the whole file is not
        return paragraphs(page.text)
    markdown = None
    if page.kind in OFFICE_KINDS:
        markdown = documents.office_markdown(body, page.url)
    elif page.kind == "pdf":
        markdown = documents.pdf_markdown(body, page)
    elif media_type(content_type).endswith("markdown") or page.url.lower().endswith(".md"):
        markdown = documents.tidied_markdown(source_of(body, content_type), page.url)
    return markdown or paragraphs(page.text)


def joined(parts: Sequence[str]) -> str:
    """Join the pages of an article. A heading or a summary that each repeats stands once."""
    blocks = parts[0].split("\n\n")
    opening = {block for block in blocks[:_OPENING] if "```" not in block}
    for part in parts[1:]:
        own = part.split("\n\n")
        blocks += own[next((n for n, it in enumerate(own) if it not in opening), len(own)) :]
    return "\n\n".join(blocks)
