"""Everything the crawler wants to know about a page of HTML, from one parse."""

from itertools import compress

from focuscrawl.pages.authors import find_author
from focuscrawl.pages.language import detect_language
from focuscrawl.pages.layout import lay_out
from focuscrawl.pages.limits import FORWARDING_NOTE, MAX_LINKS, MAX_TAGS
from focuscrawl.pages.links import find_links
from focuscrawl.pages.maintext import find_main_text
from focuscrawl.pages.media import find_media
from focuscrawl.pages.metadata import read_metadata
from focuscrawl.pages.model import Link, Media, Page
from focuscrawl.pages.obstacles import find_obstacle
from focuscrawl.pages.parsing import parse
from focuscrawl.pages.parts import find_part
from focuscrawl.pages.published import byline_places, find_published
from focuscrawl.pages.redirects import Redirect, find_redirects
from focuscrawl.pages.relations import page_resolver, read_relations
from focuscrawl.pages.shells import is_shell
from focuscrawl.pages.urls import Resolver, normalize, url_key


def read_html(source: str, url: str, encoding: str) -> Page:
    """Analyse any text as HTML."""
    markup = parse(source)
    layout = lay_out(markup)
    about = read_metadata(markup, layout)
    main = find_main_text(layout, about.headline)
    text = "\n".join([line.text for line in compress(layout.lines, main.text)])
    content = "" if main.only_furniture and len(layout.anchors) > 3 else text
    region = list(compress(layout.lines, main.region))

    itself = normalize(url)
    resolver = page_resolver(layout, itself, encoding)
    redirects = find_redirects(markup, layout)
    links = find_links(markup, layout, main.region, redirects, itself, resolver)
    canonical, listings = read_relations(layout, resolver)
    part, next_part = find_part(layout, itself, links, region) if itself else (1, None)

    places = byline_places(layout, about.headline, main.text)
    published = find_published(markup, layout, about, places)
    obstacle = find_obstacle(layout, about, region, dated=published is not None)
    moved_to = None if obstacle else _moved_to(redirects, text, itself, resolver)
    media = find_media(layout, main.span, links, resolver)
    links += _embedded_documents(media, links)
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
        published=None if obstacle else published,
        encoding=encoding,
        links=tuple(links[:MAX_LINKS]),
        nofollow=about.nofollow,
        noindex=about.noindex,
        cut=cut,
        listings=listings,
        author=find_author(markup, layout, about, places.top + places.bottom),
        canonical=canonical,
        media=media,
        part=part,
        next_part=next_part,
        obstacle=obstacle,
        moved_to=moved_to,
        shell=not (obstacle or moved_to) and is_shell(markup, layout, content),
    )


def _embedded_documents(media: tuple[Media, ...], links: list[Link]) -> list[Link]:
    """A PDF in `embed` or `object` is often all that its page has to say."""
    files = [each for each in media if each.url.lower().endswith(".pdf")]
    linked = {link.url for link in links} if files else ()
    return [Link(url, caption, caption, True) for url, _, caption in files if url not in linked]


def _moved_to(
    redirects: list[Redirect], text: str, itself: str | None, resolver: Resolver
) -> str | None:
    href = next((redirect.href for redirect in redirects if redirect.certain), None)
    if href is None or len(text.encode()) > FORWARDING_NOTE:
        return None
    target = resolver.resolve(href)
    return None if target and itself and url_key(target) == url_key(itself) else target
