"""One finished fetch on its way into the folder, and the interface of the steps that it passes."""

from dataclasses import dataclass, field

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Lease, Outcome
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import Row, StoredPage
from focuscrawl.storage.revisits import RevisitState


@dataclass(slots=True)
class Commit:
    """What the steps know of one fetch. The later fields are filled in on the way."""

    config: CrawlConfig
    lease: Lease
    outcome: Outcome
    visit: RevisitState  # as the last visit left it
    earlier: StoredPage | None  # the page's row before this fetch
    has_news: bool = False  # it has led to new URLs or records
    is_as_archived: bool = False  # it only seems changed, since an older release read it
    stored: StoredPage = field(init=False)  # the page's row now
    cursor_before: int = 0  # the export's cursor before the page was stored
    is_wanted: bool = False  # it is kept, or has gone into an article or a record
    row: Row | None = None  # for the feeds, if the export has a new row

    @property
    def is_revisit(self) -> bool:
        return self.lease.lane == RECRAWL


class Step:
    """One job of the writer's. A step overrides only the hooks that it needs."""

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage | None:
        """Return the page for the next step, or None to end its commit here."""
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        """The fetch gave an error, a redirect, a refusal, a 304, a sitemap or a feed."""

    def before_commit(self) -> None:
        """The transaction ends, so write what has been put off."""

    def on_kept_late(self, config: CrawlConfig, page: StoredPage) -> None:
        """A later verdict has kept a page that was dropped when it came."""

    def on_config(self, config: CrawlConfig) -> None:
        """Apply new options to what is stored already."""
