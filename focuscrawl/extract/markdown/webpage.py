"""Makes Markdown of a page of HTML, from the lines that its plain text is made of."""

from collections.abc import Container
from itertools import compress

from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.maintext import MainText
from focuscrawl.extract.html.markup import attribute, one_line
from focuscrawl.extract.html.media import find_media, picture_at
from focuscrawl.extract.html.metadata import page_resolver
from focuscrawl.extract.html.webpage import find_content
from focuscrawl.extract.markdown.elements import ends_of
from focuscrawl.extract.markdown.formulas import parse_with_formulas
from focuscrawl.extract.markdown.simplify import picture, simplified
from focuscrawl.extract.markdown.syntax import escaped, markdown_of

_COPY = 4  # tags between a picture and its copy
_NEAR = 12  # tags between a picture and its caption


def html_markdown(source: str, page: Page, template: Container[str] = ()) -> str:
    """Return the title as a heading, and then the main content but for the `template`'s lines."""
    layout, _, main = find_content(parse_with_formulas(source))
    resolver = page_resolver(layout, normalize(page.url) or page.canonical, page.encoding)
    is_kept = [False] * len(layout.tags)
    lines = [line for line in compress(layout.lines, main.text) if line.text not in template]
    for line in lines[1:] if lines and lines[0].text == page.title else lines:
        is_kept[line.start : line.end] = [True] * (line.end - line.start)
    _keep_attachments(layout, main, page, is_kept, resolver)
    pictures = _pictures(layout, main, is_kept, resolver)
    _keep_captions(layout, pictures, is_kept)
    shown = zip(layout.texts, is_kept, strict=True)
    texts = [text if kept or text.isspace() else "" for text, kept in shown]
    content = markdown_of(simplified(layout.tags, texts, pictures, resolver))
    heading = f"# {escaped(one_line(page.title), starts_line=False)}" if page.title else ""
    return f"{heading}\n\n{content}".strip()


def _keep_attachments(
    layout: Layout, main: MainText, page: Page, is_kept: list[bool], resolver: Resolver
) -> None:
    """Plain text leaves out a line that is only a link, but a notice's files are its content."""
    files = {url for url, kind, _ in page.media if kind == "attachment"}
    for line in compress(layout.lines, main.region) if files else ():
        tags = (layout.tags[n] for n in layout.positions("a", line.start, line.end))
        if any(resolver.resolve(attribute(tag, "href")) in files for tag in tags):
            is_kept[line.start : line.end] = [True] * (line.end - line.start)


def _pictures(
    layout: Layout, main: MainText, is_kept: list[bool], resolver: Resolver
) -> dict[int, str]:
    """Return an `img` tag for each picture's position, but not for those of teasers."""
    links = [(start, end, attribute(layout.tags[start], "href")) for start, end in layout.anchors]
    left_out = {
        href
        for start, end, href in links
        if not is_kept[start] and start in main.span and "".join(layout.texts[start:end]).strip()
    }
    teasers = {
        n
        for start, end, href in links
        if href in left_out
        for n in range(start, end)
        if not is_kept[n]
    }
    wanted = {
        url for url, kind, _ in find_media(layout, main.span, [], resolver) if kind == "image"
    }
    found: dict[int, str] = {}
    last: dict[str, int] = {}
    for position in layout.positions("i", main.span.start, main.span.stop):
        if layout.element(position).endswith("img") and position not in teasers:
            url = resolver.resolve(picture_at(layout, position)) or ""
            # A lazy picture is followed by a copy for browsers with no scripts.
            if url in wanted and position - last.get(url, -_COPY) > _COPY:
                found[position], last[url] = picture(url, layout.tags[position]), position
    return found


def _keep_captions(layout: Layout, pictures: dict[int, str], is_kept: list[bool]) -> None:
    """Plain text leaves captions out, along with their pictures."""
    ends, tags = ends_of(layout.tags), layout.tags
    for position in pictures:
        following = range(position + 1, min(position + _NEAR, len(tags)))
        if start := next((n for n in following if ends[n] > n and "caption" in tags[n]), 0):
            is_kept[start : ends[start]] = [True] * (ends[start] - start)
