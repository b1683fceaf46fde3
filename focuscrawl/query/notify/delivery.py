"""Hands a receiver the export's changes, at least once.

The database is the queue, and each receiver has a cursor in `notified/`. It moves only after the
receipt, so a kill or an outage repeats a batch and loses none. No view of the database is held
while a receiver is waited for.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from focuscrawl.errors import CrawlError
from focuscrawl.query.export.formats import as_json
from focuscrawl.query.notify.receivers import Receiver
from focuscrawl.query.rows import count_page_changes, page_rows
from focuscrawl.storage.cursors import NumberedView, numbered
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import find_page

_MOST_PAGES = 100
_ENOUGH_BYTES = 2**19  # many servers refuse a body of 1 MiB


@dataclass(frozen=True, slots=True)
class Receipt:
    """How far a receiver has got."""

    receiver: str
    cursor: int = 0
    page: str = ""  # the id of the last page that it has had
    failure: str | None = None  # of the last try


@dataclass(frozen=True, slots=True)
class ReceiverStatus:
    """What a receiver has yet to hear of."""

    receiver: str
    cursor: int
    waiting: int  # changes
    failure: str | None


class Delivery:
    """Sends one receiver its batches."""

    def __init__(self, folder: Folder, receiver: Receiver) -> None:
        self._folder = folder
        self.receiver = receiver
        self._path = folder.notified / f"{receiver.identity}.json"

    def skip_to(self, cursor: int) -> None:
        with self._folder.explained():
            self._save(Receipt(self.receiver.name, cursor))

    def status(self) -> ReceiverStatus:
        with numbered(self._folder) as view:
            return _status(view, self._receipt(view))

    def send_batch(self) -> int:
        """Return how many changes the receiver has taken. Raise CrawlError if it has not."""
        with self._folder.explained():
            self._folder.notified.mkdir(exist_ok=True)
            try:
                with FileLock(self._path.with_suffix(".lock"), timeout=0):
                    return self._send_batch()
            except Timeout:
                raise CrawlError("another process is telling it") from None

    def _send_batch(self) -> int:
        rows, size = [], 0
        with numbered(self._folder) as view:
            before = after = self._receipt(view)
            for page in islice(page_rows(view, before.cursor), _MOST_PAGES):
                rows.append(as_json(page).encode(errors="replace"))
                after = Receipt(before.receiver, page["cursor"], page["id"])
                if (size := size + len(rows[-1])) > _ENOUGH_BYTES:
                    break
        if not rows:
            return 0
        crawl = json.dumps(self._folder.path.resolve().name).encode()
        facts = (crawl, after.cursor, b", ".join(rows))
        try:
            self.receiver.send(b'{"crawl": %b, "cursor": %d, "pages": [%b]}\n' % facts)
        except CrawlError as error:
            self._save(replace(before, failure=str(error)))
            raise
        self._save(after)
        return len(rows)

    def _receipt(self, view: NumberedView) -> Receipt:
        return _read(self._path, view) or Receipt(self.receiver.name)

    def _save(self, receipt: Receipt) -> None:
        self._folder.notified.mkdir(exist_ok=True)
        draft = self._path.with_suffix(".part")
        draft.write_text(json.dumps(asdict(receipt)), encoding="utf-8")
        draft.replace(self._path)


def statuses(folder: Folder) -> list[ReceiverStatus]:
    """Return the status of every receiver that the folder has ever had."""
    with numbered(folder) as view:
        receipts = (_read(path, view) for path in sorted(folder.notified.glob("*.json")))
        return [_status(view, receipt) for receipt in receipts if receipt]


def _status(view: NumberedView, receipt: Receipt) -> ReceiverStatus:
    waiting = count_page_changes(view, receipt.cursor)
    return ReceiverStatus(receipt.receiver, receipt.cursor, waiting, receipt.failure)


def _read(path: Path, view: NumberedView) -> Receipt | None:
    """A database that was put back from an older copy gives out the same cursors again."""
    with suppress(OSError, TypeError, ValueError):  # lost or garbled, so all is sent again
        receipt = Receipt(**json.loads(path.read_bytes()))
        found = [find_page(shard, bytes.fromhex(receipt.page)) for shard in view.crawl.dbs]
        cursors = (view.pages.exported(n, page.cursor) for n, page in enumerate(found) if page)
        fits = not receipt.page or any(cursor >= receipt.cursor for cursor in cursors)
        return receipt if fits else Receipt(receipt.receiver)
    return None
