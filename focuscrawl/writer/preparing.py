"""The part of the writer's work on a page that needs no folder. A cluster's workers do it."""

from dataclasses import replace

from focuscrawl.extract.minhash import ShingledText
from focuscrawl.extract.novelty import sentences_of
from focuscrawl.extract.repeats import marks_of
from focuscrawl.storage.fetched import FetchedPage, Prepared
from focuscrawl.storage.texts import packed
from focuscrawl.storage.warc import response_record
from focuscrawl.writer.recrawl.schedule import content_digest


def prepare(fetched: FetchedPage, archive: str) -> FetchedPage:
    """Return the page with `prepared` filled in, and without a response that is of no more use."""
    page, capture, warc = fetched.page, fetched.capture, None
    # A page of a longer article goes with that article, whatever its own verdicts.
    if not (page.part > 1 or page.next_part is not None or fetched.belongs_in(archive)):
        capture = None
    # The writer adds its page's URL to an attachment's record, and compares a document's bytes.
    elif capture and page.kind == "html" and not fetched.attached:
        warc, capture = response_record(capture, fetched.fetched_at), None
    prepared = Prepared(
        warc=warc,
        packed_text=None if fetched.kept else packed(page.text),
        bands=ShingledText(page.url, page.title, page.text).bands if fetched.kept else None,
        sentences=sentences_of(page),
        marks=marks_of(page, page.title_sources) if page.title_sources else None,
        digest=content_digest(page),
    )
    return replace(fetched, capture=capture, prepared=prepared)
