"""Everything the crawler wants to know about a page of HTML, from one parse."""

from itertools import compress

from focuscrawl.pages.language import detect_language
from focuscrawl.pages.layout import lay_out
from focuscrawl.pages.limits import MAX_LINKS, MAX_TAGS
from focuscrawl.pages.links import find_links, find_listings, page_resolver
from focuscrawl.pages.maintext import find_main_text
from focuscrawl.pages.metadata import read_metadata
from focuscrawl.pages.model import Page
from focuscrawl.pages.parsing import parse
from focuscrawl.pages.published import find_published


def read_html(source: str, url: str, encoding: str) -> Page:
    """Analyse any text as HTML."""
    markup = parse(source)
    layout = lay_out(markup)
    about = read_metadata(markup, layout)
    main = find_main_text(layout, about.headline)
    text = "\n".join([line.text for line in compress(layout.lines, main.text)])
    resolver = page_resolver(layout, url, encoding)
    links = find_links(markup, layout, main.region, url, resolver)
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
        listings=find_listings(layout, resolver),
    )
