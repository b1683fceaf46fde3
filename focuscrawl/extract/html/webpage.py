"""Makes a `Page` of HTML: runs every step of the analysis over one parse."""

from itertools import compress

from focuscrawl.core.limits import FORWARDING_NOTE, MAX_LINKS, MAX_TAGS
from focuscrawl.core.page import Link, Media, Page, PageType
from focuscrawl.core.urls.canonical import Resolver, normalize, url_key
from focuscrawl.core.urls.routes import route_of
from focuscrawl.extract.html.controls import find_controls
from focuscrawl.extract.html.facts import find_facts
from focuscrawl.extract.html.interstitials import find_interstitial
from focuscrawl.extract.html.layout import Layout, lay_out
from focuscrawl.extract.html.maintext import MainText, find_main_text
from focuscrawl.extract.html.media import find_media
from focuscrawl.extract.html.metadata import Metadata, page_resolver, read_metadata, read_relations
from focuscrawl.extract.html.parsing import Markup, parse
from focuscrawl.extract.html.parts import find_part
from focuscrawl.extract.html.redirects import Redirect, find_redirects
from focuscrawl.extract.html.script_bodies import with_script_body
from focuscrawl.extract.html.shells import is_shell
from focuscrawl.extract.html.tables import write_text
from focuscrawl.extract.html.unmarked import find_all_links
from focuscrawl.extract.html.viewers import viewed_file
from focuscrawl.extract.language import detect_language


def find_content(markup: Markup) -> tuple[Layout, Metadata, MainText]:
    """Choose a page's main content. Its text and its Markdown are both made of these lines."""
    layout = lay_out(markup)
    about = read_metadata(layout)
    main = find_main_text(layout, about.headline)
    if filled := with_script_body(layout, main, about.title):
        layout, main = filled
        about = read_metadata(layout)
    return layout, about, main


def read_html(source: str, url: str, encoding: str) -> Page:
    """Analyse any text as HTML."""
    layout, about, main = find_content(parse(source))
    text = write_text(layout, main.text)
    content = (
        "" if main.is_from_script or (main.only_boilerplate and len(layout.anchors) > 3) else text
    )
    region = list(compress(layout.lines, main.region))

    itself = normalize(url)
    resolver = page_resolver(layout, itself, encoding)
    redirects = find_redirects(layout)
    address = itself and itself + route_of(url)
    shell = is_shell(layout, content)
    links, needs = find_all_links(layout, main.region, content, shell, redirects, address, resolver)
    canonical, listings = read_relations(layout, resolver)
    part, next_part = find_part(layout, itself, links, region) if itself else (1, None)

    facts = find_facts(layout, about, main, (itself, canonical))
    interstitial = find_interstitial(layout, about, region, dated=facts.is_dated)
    moved_to = None if interstitial else _moved_to(redirects, text, itself, resolver)
    media = find_media(layout, main.span, links, resolver)
    if viewed := itself and (href := viewed_file(itself)) and resolver.resolve(href):
        media = (Media(viewed, "attachment", ""), *media)
    links += _embedded_documents(media, links)
    buttons, nofollow_links = find_controls(layout, links, itself, resolver)
    is_itself = not (interstitial or moved_to or viewed)
    cut = None
    if not layout.markup.complete:
        cut = f"more than {MAX_TAGS:,} tags, or markup that swells when parsed"
    elif len(links) > MAX_LINKS:
        cut = f"more than {MAX_LINKS:,} links"
    return Page(
        url=url,
        title=facts.title,
        text=text,
        language=detect_language(f"{facts.title}\n{text}", about.language),
        published=None if interstitial else facts.published,
        encoding=encoding,
        links=tuple(links[:MAX_LINKS]),
        nofollow=about.nofollow,
        nofollow_links=nofollow_links,
        buttons=buttons,
        noindex=about.noindex,
        cut=cut,
        listings=listings,
        author=facts.author,
        modified=None if interstitial else facts.modified,
        page_type=PageType.OTHER if interstitial or moved_to else facts.page_type,
        title_sources=facts.title_sources,
        canonical=canonical,
        media=media,
        part=part,
        next_part=next_part,
        interstitial=interstitial,
        moved_to=moved_to,
        shell=shell and is_itself,
        needs=needs if is_itself else None,
    )


def _embedded_documents(media: tuple[Media, ...], links: list[Link]) -> list[Link]:
    """Return links to embedded files, since one is often all that its page has to say."""
    files = [each for each in media if each.kind == "attachment"]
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
