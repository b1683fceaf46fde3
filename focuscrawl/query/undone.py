"""What keeps a crawl that has come to its end from being finished."""

from focuscrawl.core.frontier import State
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.frontier.sqlite.queries import count_left_in, pages_by_lane, urls_by_state
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.outages import broken_paging, links_to_dead_hosts
from focuscrawl.storage.purges import is_purged
from focuscrawl.storage.view import CrawlView

COMPLETE = ("finished", "recrawled")  # how a run ends when it has nothing more that it can do
UNFINISHED = "unfinished"
REPROCESSING = "reprocessing"  # in `meta`: true from the start of a `reprocess` to its end

_PAGINGS_LISTED = 5


def work_undone(crawl: CrawlView, ending: str) -> list[Reason]:
    """`ending` is why the last run stopped. URLs that a budget or a stop has left do not count."""
    undone = [Reason(Code.HALF_REPROCESSED)] if read_meta(crawl.top, REPROCESSING) else []
    undone += [] if all(map(is_purged, crawl.dbs)) else [Reason(Code.HALF_FORGOTTEN)]
    for page in crawl.gather(broken_paging)[:_PAGINGS_LISTED]:
        undone.append(Reason(Code.PAGING_LEFT, page.url, page.cause))
    if ending not in COMPLETE:
        return undone
    if ending == "recrawled":
        left = crawl.total(count_left_in, RECRAWL) - crawl.total(links_to_dead_hosts, RECRAWL)
    else:
        urls = crawl.totals(urls_by_state)
        left = urls[State.QUEUED] + urls[State.WAITING] - crawl.total(links_to_dead_hosts, None)
        has_fetched = any(crawl.totals(pages_by_lane).values())
        undone += [] if has_fetched else [Reason(Code.NOTHING_FETCHED)]
    if left:
        undone.append(Reason(Code.URLS_LEFT, left) if left > 1 else Reason(Code.URL_LEFT))
    return undone
