"""What a download that could be read means for its lease: which links it gives, and how it ends."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from scrapy.http import Response

from focuscrawl.config.options import Options
from focuscrawl.frontier.contract import FIRST_LANE, Answer, Candidate, Lease, Outcome, State
from focuscrawl.geo.endpoints import endpoints_in, is_service_request
from focuscrawl.ledger.plan import Plan
from focuscrawl.links import lanes
from focuscrawl.links.order import SEED_PRIORITY, is_scored, priority_at
from focuscrawl.links.strategy import RankedLink, rank_links
from focuscrawl.net.pace import ROUNDS, SET_ASIDE
from focuscrawl.pages.directives import robots_directives
from focuscrawl.pages.limits import FORWARDING_NOTE
from focuscrawl.pages.model import CUT_SHORT, SAYS_MISSING, Page
from focuscrawl.pages.urls import host_of, url_key
from focuscrawl.runtime.answers import memo_of, moved, refresh_target
from focuscrawl.sites.harvest import DATA, Harvest
from focuscrawl.topics.relevance import Reading

# Under a scored strategy. A listing costs a request but no page, and its entries have own scores.
_LISTING_ON_SEED_HOST, _LISTING_ELSEWHERE = 0.3, 0.02


def with_directives(page: Page, response: Response, options: Options, agent: str) -> Page:
    """Add what X-Robots-Tag asks for to what the page itself does."""
    if options.robots == "ignore":
        return (
            replace(page, noindex=False, nofollow=False) if page.noindex or page.nofollow else page
        )
    values = [value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")]
    if not values:
        return page
    noindex, nofollow = robots_directives(values, agent)
    return replace(page, noindex=page.noindex or noindex, nofollow=page.nofollow or nofollow)


def outcome_if_no_page(
    lease: Lease, response: Response, page: Page, reading: Reading | None, plan: Plan
) -> Outcome | None:
    """Return the outcome of a listing, or of an error or a redirect that came with status 200."""
    if page.kind in ("sitemap", "feed"):
        page = replace(page, cut=CUT_SHORT) if "dataloss" in response.flags else page
        return _listing(lease, page, reading, plan, memo_of(response))
    is_note = len(page.text.encode()) <= FORWARDING_NOTE and not page.obstacle
    target = page.moved_to or (refresh_target(response) if is_note else None)
    if target and url_key(target) != url_key(lease.url):
        return moved(lease, target, f"the page sends its reader to {target}")
    if page.obstacle == "missing":
        return Outcome(State.FAILED, SAYS_MISSING, answer=Answer.MISSING)
    if page.obstacle in ("maintenance", "challenge"):
        state = State.WAITING if lease.attempts + 1 < ROUNDS else State.FAILED
        due_in = SET_ASIDE if state is State.WAITING else None
        return Outcome(state, f"a {page.obstacle} page", due_in=due_in, answer=Answer.BLOCKED)
    return None


def _listing(
    lease: Lease, page: Page, reading: Reading | None, plan: Plan, memo: str | None
) -> Outcome:
    ranked = None
    if reading and reading.links and plan.topics:
        names = [topic.name for topic in plan.topics]
        still_open = [name for name in names if name not in plan.closed]
        ranked = rank_links(page, reading.links, dict.fromkeys(still_open or names, 0.0))
    entries = _candidates(page, ranked, lease.depth + 1, plan.options)
    # The sitemaps of an index are no further from the seed. Later ones are usually older.
    first, lane = _listing_priority(lease.url, lease.depth, plan), _lane_of(lease, plan)
    scored = is_scored(plan.options.order)
    children = (
        Candidate(url, first / (1 + place) if scored else first - 0.5, lease.depth, "listed", lane)
        for place, url in enumerate(page.listings)
    )
    reason = f"a {page.kind} of {len(page.links) + len(page.listings):,} URLs"
    reason += f", cut: {page.cut}" if page.cut else ""
    links = plan.as_links((*entries, *children))
    return Outcome(State.DONE, reason, links, memo=memo, answer=Answer.LISTING)


def sitemaps_of_host(lease: Lease, urls: Iterable[str], plan: Plan) -> tuple[Candidate, ...]:
    """Those that robots.txt names. How far its host is from a seed is unknown, hence the limit."""
    if plan.options.sitemaps == "ignore" or plan.options.max_depth is not None:
        return ()
    priority, lane = _listing_priority(f"{lease.origin}/", 1, plan), _lane_of(lease, plan)
    return plan.as_links(Candidate(url, priority, 1, "named by robots.txt", lane) for url in urls)


def links_of_page(
    lease: Lease, page: Page, ranked: Sequence[RankedLink] | None, kept: bool, plan: Plan
) -> tuple[Candidate, ...]:
    if page.nofollow:
        return ()
    options, depth = plan.options, lease.depth + 1
    links, lane = _candidates(page, ranked, depth, options), _lane_of(lease, plan)
    if page.next_part and (kept or not is_scored(options.order)):
        priority = SEED_PRIORITY if is_scored(options.order) else priority_at(depth, options.order)
        links.append(
            Candidate(page.next_part, priority, lease.depth, "an article's next part", lane)
        )
    if options.sitemaps == "follow":
        priority = _listing_priority(page.url, depth, plan) if kept else _LISTING_ELSEWHERE
        priority = priority if is_scored(options.order) else priority_at(depth, options.order)
        feeds = (url for url in page.listings if not _lists_comments(url, page))
        links += (Candidate(url, priority, depth, "a page's feed", lane) for url in feeds)
    if options.geo == "yes":  # a service is asked only for its capabilities
        links = [link for link in links if not is_service_request(link.url)]
    return plan.as_links(links)


def links_of_rules(
    lease: Lease, page: Page, harvest: Harvest | None, plan: Plan
) -> tuple[Candidate, ...]:
    """Next pages, detail pages and map services: they are wanted whatever the topics say."""
    if page.nofollow:
        return ()
    links = [
        (it["url"], f"a site file's {it['kind']} page") for it in (harvest or {}).get("links", ())
    ]
    if plan.options.geo == "yes" and page.kind != DATA:
        links += [(url, "a map service") for url in endpoints_in(page)]
    order, depth, lane = plan.options.order, lease.depth + 1, _lane_of(lease, plan)
    priority = SEED_PRIORITY if is_scored(order) else priority_at(depth, order)
    return tuple(Candidate(url, priority, depth, reason, lane) for url, reason in links)


def _candidates(
    page: Page, ranked: Sequence[tuple[str, float, str, str]] | None, depth: int, options: Options
) -> list[Candidate]:
    if ranked is None:
        priority, reason = priority_at(depth, options.order), f"depth {depth}"
        ranked = [(link.url, priority, FIRST_LANE, reason) for link in page.links]
    new, queued = tuple.__new__, State.QUEUED  # a third of the time that the constructor takes
    return [
        new(Candidate, (url, score, depth, why, lane, 0, queued))
        for url, score, lane, why in ranked
    ]


def _lists_comments(feed: str, page: Page) -> bool:
    """Blogs announce such a feed for each post, which would double the requests."""
    is_its_own = feed.startswith(page.url) and page.url.count("/") > 3 and bool(page.published)
    return is_its_own or "/comments/" in feed


def _listing_priority(url: str, depth: int, plan: Plan) -> float:
    if not is_scored(plan.options.order):
        return priority_at(depth, plan.options.order)
    return _LISTING_ON_SEED_HOST if host_of(url) in plan.seed_hosts else _LISTING_ELSEWHERE


def _lane_of(lease: Lease, plan: Plan) -> str:
    """The lane for a link that no topic has scored."""
    if not is_scored(plan.options.order):
        return FIRST_LANE
    is_topic = lease.lane not in (FIRST_LANE, *lanes.SPECIAL)
    return lease.lane if is_topic else plan.topics[0].name
