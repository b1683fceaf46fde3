"""Screens a page's links: those that change state or give another view are left out, or go last."""

from collections.abc import Iterable

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.priorities import OTHER_VIEW
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.actions import action_of, name_of
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.views import Viewpoint


def screened(links: Iterable[Candidate], page: Page, config: CrawlConfig) -> list[Candidate]:
    anchors = {link.url: link.anchor for link in (*page.links, *page.nofollow_links)}
    # A listing has no buttons, and a token in it is the reader's. The scope refuses its commands.
    is_page = page.kind not in ("sitemap", "feed")
    buttons, sites = set(page.buttons), config.sites
    # A link from another site to one revision is a citation, and the only way there.
    own_site = f"{origin_of(page.url)}/"
    viewpoint = Viewpoint(page.url, page.language) if config.options.traps != "off" else None

    def judged(link: Candidate) -> Candidate:
        url = link.url
        anchor = anchors.get(url, "")
        if is_page and (sign := action_of(url, anchor) or (url in buttons and name_of(url))):
            if not sites.allows_by_name(url, sign):
                return link._replace(state=State.OUT_OF_SCOPE, reason=Reason(Code.ACTION, sign))
            return link
        view = viewpoint.view_of(url, anchor) if viewpoint and url.startswith(own_site) else None
        if view is None or url == page.next_part or sites.allows_by_name(url, view.sign):
            return link
        if view.is_certain:
            return link._replace(state=State.OUT_OF_SCOPE, reason=Reason(Code.VIEW, view.sign))
        if link.reason.code is Code.OWN_SCORE:
            return link
        return link._replace(priority=OTHER_VIEW, reason=Reason(Code.LIKELY_VIEW, view.sign))

    return list(map(judged, links))
