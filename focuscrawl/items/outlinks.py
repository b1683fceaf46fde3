"""Turns the links in a page, a listing or a robots.txt into candidates for the frontier."""

from collections.abc import Iterable, Mapping, Sequence

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core import lanes
from focuscrawl.core.frontier import FIRST_LANE, Candidate, Lease, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Link, Page
from focuscrawl.core.priorities import OTHER_VIEW, is_scored, priority_at, top_priority
from focuscrawl.core.reasons import Reason
from focuscrawl.core.records import DATA, Extracted
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.extract.geo.endpoints import endpoints_in, is_service_request
from focuscrawl.items.screening import screened
from focuscrawl.relevance.links.best_first import RankedLink, rank_links
from focuscrawl.relevance.reading import Reading

# Under a scored strategy. A listing costs a request but no page, and its entries have own scores.
_LISTING_ON_SEED_HOST, _LISTING_ELSEWHERE = 0.3, 0.02
_LISTED = Reason(Code.LISTED)
_NOFOLLOW, _DISOWNED = Reason(Code.NOFOLLOW), Reason(Code.LIKELY_VIEW, "nofollow")


def ranked_links(
    page: Page, reading: Reading | None, scores: Mapping[str, float], config: CrawlConfig
) -> Sequence[RankedLink] | None:
    """Rank the links for the topics that still fetch. `scores` are the page's own, by topic."""
    if reading is None or reading.links is None or not scores:
        return None
    still_open = {name: score for name, score in scores.items() if name not in config.closed}
    return rank_links(page, reading.links, still_open or scores)


def links_of_page(
    lease: Lease,
    page: Page,
    ranked: Sequence[RankedLink] | None,
    kept: bool,
    config: CrawlConfig,
    own: Mapping[str, tuple[float, Reason]] = {},
) -> tuple[Candidate, ...]:
    """`own` has the scores that the user's code has given, by URL."""
    if page.nofollow:
        return _nofollow_links(lease, page, page.links + page.nofollow_links, config)
    options, depth = config.options, lease.depth + 1
    links, lane = _candidates(page, ranked, depth, options.order), _lane_of(lease, config)
    for at, link in enumerate(links) if own else ():
        if link.url in own:
            links[at] = link._replace(priority=own[link.url][0], reason=own[link.url][1])
    if page.next_part and (kept or not is_scored(options.order)):
        priority = top_priority(depth, options.order)
        links.append(Candidate(page.next_part, priority, lease.depth, Reason(Code.NEXT_PART), lane))
    if options.sitemaps == "follow":
        priority = _listing_priority(page.url, depth, config, kept)
        feeds = (url for url in page.listings if not _lists_comments(url, page))
        links += (Candidate(url, priority, depth, Reason(Code.FEED), lane) for url in feeds)
    if options.geo:  # a service is asked only for its capabilities
        links = [link for link in links if not is_service_request(link.url)]
    barred = _nofollow_links(lease, page, page.nofollow_links, config)
    return config.as_links(screened(links, page, config)) + barred


def _nofollow_links(
    lease: Lease, page: Page, links: Sequence[Link], config: CrawlConfig
) -> tuple[Candidate, ...]:
    """Note those that only `nofollow` keeps out, for `why` and for a later `--robots ignore`."""
    if not links or (page.nofollow and page.interstitial):  # the way on is to log in
        return ()
    depth, lane = lease.depth + 1, _lane_of(lease, config)
    place = (priority_at(depth, config.options.order), depth, Reason(Code.DEPTH, depth), lane)
    found = screened([Candidate(link.url, *place) for link in links], page, config)
    wanted = (it for it in config.scoped(config.as_links(found)) if it.state is State.QUEUED)
    if config.options.robots == "ignore" and not page.nofollow:
        return tuple(it._replace(priority=OTHER_VIEW, reason=_DISOWNED) for it in wanted)
    pages = (it for it in wanted if it.priority != OTHER_VIEW)
    return tuple(it._replace(state=State.OUT_OF_SCOPE, reason=_NOFOLLOW) for it in pages)


def links_of_rules(
    lease: Lease, page: Page, extracted: Extracted | None, config: CrawlConfig
) -> tuple[Candidate, ...]:
    """Next pages, detail pages and map services: they are wanted whatever the topics say."""
    if page.nofollow:
        return ()
    found = (extracted or {}).get("links", ())
    links = [(link["url"], Reason(Code.RULE_LINK, link["kind"])) for link in found]
    if config.options.geo and page.kind != DATA:
        links += [(url, Reason(Code.MAP_SERVICE)) for url in endpoints_in(page)]
    depth, lane = lease.depth + 1, _lane_of(lease, config)
    priority = top_priority(depth, config.options.order)
    return tuple(Candidate(url, priority, depth, reason, lane) for url, reason in links)


def links_of_listing(
    lease: Lease, page: Page, reading: Reading | None, config: CrawlConfig
) -> tuple[Candidate, ...]:
    """The entries of a sitemap or a feed, and the sitemaps of an index."""
    order = config.options.order
    ranked = ranked_links(page, reading, {topic.name: 0.0 for topic in config.topics}, config)
    links = screened(_candidates(page, ranked, lease.depth + 1, order), page, config)
    # The sitemaps of an index are no further from the seed. Later ones are usually older.
    first, lane = _listing_priority(lease.url, lease.depth, config), _lane_of(lease, config)
    for place, url in enumerate(page.listings):
        priority = first / (1 + place) if is_scored(order) else first - 0.5
        links.append(Candidate(url, priority, lease.depth, _LISTED, lane))
    return config.as_links(links)


def links_of_robots(
    lease: Lease, sitemaps: Iterable[str], config: CrawlConfig
) -> tuple[Candidate, ...]:
    """How far the host is from a seed is unknown, so a crawl with --max-depth takes none."""
    if config.options.sitemaps == "ignore" or config.options.max_depth is not None:
        return ()
    priority, lane = _listing_priority(f"{lease.origin}/", 1, config), _lane_of(lease, config)
    reason = Reason(Code.NAMED_BY_ROBOTS)
    return config.as_links(Candidate(url, priority, 1, reason, lane) for url in sitemaps)


def _candidates(
    page: Page, ranked: Sequence[tuple[str, float, str, Reason]] | None, depth: int, order: str
) -> list[Candidate]:
    if ranked is None:
        priority, reason = priority_at(depth, order), Reason(Code.DEPTH, depth)
        ranked = [(link.url, priority, FIRST_LANE, reason) for link in page.links]
    new, queued = tuple.__new__, State.QUEUED  # a third of the time that the constructor takes
    return [
        new(Candidate, (url, score, depth, why, lane, 0, queued, None))
        for url, score, lane, why in ranked
    ]


def _lists_comments(feed: str, page: Page) -> bool:
    """Blogs announce such a feed for each post, which would double the requests."""
    is_its_own = feed.startswith(page.url) and page.url.count("/") > 3 and bool(page.published)
    return is_its_own or "/comments/" in feed


def _listing_priority(source: str, depth: int, config: CrawlConfig, kept: bool = True) -> float:
    if not is_scored(config.options.order):
        return priority_at(depth, config.options.order)
    is_promising = kept and host_of(source) in config.seed_hosts
    return _LISTING_ON_SEED_HOST if is_promising else _LISTING_ELSEWHERE


def _lane_of(lease: Lease, config: CrawlConfig) -> str:
    """The lane for a link that no topic has scored."""
    if not is_scored(config.options.order):
        return FIRST_LANE
    is_topic = lease.lane not in (FIRST_LANE, *lanes.SPECIAL)
    return lease.lane if is_topic else config.topics[0].name
