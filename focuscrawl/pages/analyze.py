"""Everything the crawler wants to know about a page, from one parse."""

from html import escape
from itertools import compress

from focuscrawl.pages.decoding import decode
from focuscrawl.pages.language import detect_language
from focuscrawl.pages.layout import lay_out
from focuscrawl.pages.limits import MAX_LINKS, MAX_TAGS
from focuscrawl.pages.links import find_links
from focuscrawl.pages.maintext import find_main_text
from focuscrawl.pages.metadata import read_metadata
from focuscrawl.pages.model import Page
from focuscrawl.pages.parsing import parse
from focuscrawl.pages.published import find_published


def analyze(body: bytes, url: str, content_type: str = "") -> Page:
    """Analyse a page of HTML or plain text. Any bytes will do: this does not raise.

    `content_type` is the raw header. If `url` is not http(s), as for a saved file, relative links
    are left out.
    """
    source, encoding = decode(body, content_type)
    if content_type.lstrip().lower().startswith("text/plain"):
        source = f"<pre>{escape(source, quote=False)}</pre>"
    markup = parse(source)
    layout = lay_out(markup)
    about = read_metadata(markup, layout)
    main = find_main_text(layout, about.headline)
    text = "\n".join([line.text for line in compress(layout.lines, main.text)])
    links = find_links(markup, layout, main.region, url, encoding)
    cut = None
    if not markup.complete:
        cut = f"more than {MAX_TAGS:,} tags, or markup that swells when parsed"
    elif len(links) > MAX_LINKS:
        cut = f"more than {MAX_LINKS:,} links"
    return Page(
        url=url,
        title=about.title,
        text=text,
        language=detect_language(f"{about.title}\n{text}", about.language),
        published=find_published(markup, layout, about, main.text),
        encoding=encoding,
        links=tuple(links[:MAX_LINKS]),
        nofollow=about.nofollow,
        noindex=about.noindex,
        cut=cut,
    )
