"""What a worker leaves open, because only the folder's writer can decide it."""

from focuscrawl.frontier.contract import Candidate, Outcome
from focuscrawl.store.records import PageRecord


def links_to_media(outcome: Outcome, record: PageRecord | None) -> list[Candidate]:
    """The links that --attachments may claim. Queued at once, they would be fetched as pages."""
    media = {it.url for it in record.page.media} if record else ()
    return [link for link in outcome.links if link.url in media] if media else []


def may_be_archived(record: PageRecord, archive: str) -> bool:
    """A page of a longer article goes with that article, whatever its own verdicts."""
    return record.belongs_in(archive) or record.page.part > 1 or record.page.next_part is not None
