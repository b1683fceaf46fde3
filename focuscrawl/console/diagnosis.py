"""Why a stopped crawl has less than it should: the causes that `status` prints."""

from dataclasses import dataclass
from itertools import islice

from focuscrawl.core.frontier import State
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url, last_url_id
from focuscrawl.query.dead_ends import dead_ends
from focuscrawl.query.status import Status
from focuscrawl.query.summary import misses_of
from focuscrawl.storage.labels import list_seeds
from focuscrawl.storage.pages import best_pages
from focuscrawl.storage.trail import seeds_led_away
from focuscrawl.storage.view import CrawlView

_SHOWN = 3
_SEEDS_CHECKED = 1000
_SMALL = 100_000  # URLs. The causes take a pass over them, and the live view is polled.


@dataclass(frozen=True, slots=True)
class Miss:
    """URLs that gave no page, for one reason."""

    reason: str
    reason_code: Reason
    urls: int
    example: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """What the status alone does not tell."""

    misses: list[Miss]  # if no page was fetched; otherwise only those of the seeds
    led_away: dict[str, str]  # seeds that redirect out of scope, each to its target
    dead_ends: list[Reason]
    best_score: float | None  # if no page was kept
    best_veto: Reason | None  # what keeps that page out, whatever its score


def diagnose(crawl: CrawlView, status: Status) -> Diagnosis:
    if status.state in ("running", "paused") or crawl.total(last_url_id) > _SMALL:
        return Diagnosis([], {}, [], None, None)
    misses = _missed_seeds(crawl) if status.fetched else misses_of(crawl, _SHOWN)
    pages = [] if status.kept else crawl.gather(best_pages, 1)
    verdicts = [it for page in pages for it in page.verdicts.values()]
    best = max(verdicts, key=lambda verdict: verdict.score, default=None)
    return Diagnosis(
        [Miss(str(reason), reason, count, url) for reason, count, url in misses],
        dict(islice(seeds_led_away(crawl), _SHOWN)) if status.out_of_scope else {},
        dead_ends(crawl),
        best.score if best else None,
        best.veto if best else None,
    )


def _missed_seeds(crawl: CrawlView) -> list[tuple[Reason, int, str]]:
    urls: dict[Reason, list[str]] = {}
    for seed in list_seeds(crawl.top, _SEEDS_CHECKED):
        row = find_url(crawl.at(seed), url_key(seed))
        if row and row.state in (State.FAILED, State.REFUSED):
            urls.setdefault(row.reason, []).append(seed)
    commonest = sorted(urls.items(), key=lambda pair: -len(pair[1]))[:_SHOWN]
    return [(reason, len(seeds), seeds[0]) for reason, seeds in commonest]
