"""The ordered list of steps by which a fetch is committed. Each is a `commit.Step`."""

import sqlite3
from collections.abc import Callable

from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.attachments import ArchiveAttachment, QueueAttachments
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.feed_buffer import FeedBuffer
from focuscrawl.writer.harvest import HarvestMonitor
from focuscrawl.writer.own_scores import OwnLinkScores
from focuscrawl.writer.pages import PageWriter
from focuscrawl.writer.recrawl.comparison import ArchiveComparison
from focuscrawl.writer.recrawl.schedule import RevisitScheduler
from focuscrawl.writer.recrawl.soft_errors import SoftErrorCheck
from focuscrawl.writer.redirects import ArchiveRedirect
from focuscrawl.writer.shards.files import FileExchange
from focuscrawl.writer.shards.outbox import Outbox
from focuscrawl.writer.traps.budgets import TrapBudgets
from focuscrawl.writer.traps.mirrors import MirrorDetector
from focuscrawl.writer.traps.shapes import ShapeLearner
from focuscrawl.writer.traps.suppressions import Suppressions


def ordered_steps(
    db: sqlite3.Connection,
    frontier: SqliteFrontier,
    archive: Archive,
    suppressions: Suppressions,
    pages: PageWriter,
    revisits: RevisitScheduler,
    feed_buffer: FeedBuffer,
    harvest: HarvestMonitor,
    retry: Callable[[Commit, FetchedPage], None],
    outbox: Outbox | None,
) -> list[Step]:
    """The writer makes some steps itself, since it also reads their state."""
    return [
        OwnLinkScores(db, frontier),
        *([FileExchange(db, frontier, archive, outbox)] if outbox else ()),
        ArchiveAttachment(db, archive),  # archives a file that has no text, and stops
        ArchiveRedirect(archive),
        ArchiveComparison(archive),  # tells a changed page from a changed reader
        SoftErrorCheck(db, revisits, retry),  # stops an error page from replacing a good one
        pages,  # judges and stores the page and its records, or the redirect
        TrapBudgets(db, frontier, suppressions),
        MirrorDetector(db, frontier, suppressions),
        ShapeLearner(db, suppressions),
        revisits,  # sets the next visit, or marks the page gone
        QueueAttachments(db, frontier, outbox),
        feed_buffer,
        harvest,
    ]
