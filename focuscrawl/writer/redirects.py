"""The step that archives redirects, so that a replay of the archive can follow them."""

from datetime import UTC, datetime

from focuscrawl.storage.warc import Archive
from focuscrawl.writer.commit import Commit, Step


class ArchiveRedirect(Step):
    """Appends the response of an HTTP redirect to the archive, whatever --archive says."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def on_no_page(self, commit: Commit) -> None:
        if capture := commit.outcome.capture:
            self._archive.append(capture, datetime.now(UTC))
