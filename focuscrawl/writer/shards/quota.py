"""A shard's share of the crawl's budgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from focuscrawl.core.frontier import Limits
from focuscrawl.core.lanes import RECRAWL

# A lane's budget has the lane's name, and no lane has one of these.
PAGES = " max_pages"
KEPT = " max_kept"
VISITS = " recrawl_pages"
DAILY_VISITS = " per_day"


@dataclass(frozen=True, slots=True)
class Quota:
    """How far a shard may go in each budget, counting what it has spent. The default is nowhere."""

    caps: Mapping[str, int] = field(default_factory=dict)
    spent: frozenset[str] = frozenset()  # the budgets that the whole crawl has used up
    exhausted: frozenset[str] = frozenset()  # the topics that --min-harvest has ended

    def of(self, budget: str, total: int | None) -> int | None:
        return None if total is None else self.caps.get(budget, 0)

    def applied(self, limits: Limits, recrawled: int) -> Limits:
        """`recrawled` pages count against no budget."""
        pages = self.of(PAGES, limits.max_pages)
        return replace(
            limits,
            max_pages=None if pages is None else pages + recrawled,
            lane_pages={
                lane: self.caps.get(lane, 0) if most else 0
                for lane, most in limits.lane_pages.items()
            },
        )


def spent_in(lanes: Mapping[str, int], kept: int) -> dict[str, int]:
    """Return what has been spent of each budget. `lanes` has the pages of each."""
    return {**lanes, PAGES: sum(lanes.values()) - lanes.get(RECRAWL, 0), KEPT: kept}
