"""Changes a crawl that is not running, under the lock of its folder.

A sharded crawl's writers are opened one at a time, to bound the memory and the open files.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from focuscrawl.config.overrides import Overrides
from focuscrawl.errors import CrawlError
from focuscrawl.node.controller import RunController
from focuscrawl.node.shards.coordinator import Coordinator
from focuscrawl.node.shards.courier import Courier
from focuscrawl.node.shards.opening import deliver_all, open_shard
from focuscrawl.storage import inbox
from focuscrawl.storage.cursors import number_changes
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count
from focuscrawl.storage.shards import check_whole, shards_of
from focuscrawl.storage.view import has_mail, viewing
from focuscrawl.writer.shards.quota import KEPT, Quota
from focuscrawl.writer.writer import Writer, offline_writer

_LOOK_EVERY = 0.05  # seconds, while another process is in the way of a purge


class OfflineCrawl:
    """Obeys the inbox and finishes the judging, as a run would. It fetches nothing."""

    def __init__(self, top: Writer, environment: Mapping[str, str] = os.environ) -> None:
        self.top = top
        self._folder = top.folder
        self._environment = environment
        self._is_sharded = top.place.shards > 1

    def writers(self) -> Iterator[Writer]:
        """Yield each shard's writer, which has applied the messages that waited for it."""
        if not self._is_sharded:
            yield self.top
            return
        for shard in shards_of(self._folder):
            with closing(open_shard(shard, {}, {})) as writer, shard.explained():
                self._share_budget(writer)
                (courier := Courier(writer)).catch_up()
                with writer.transaction(durable=False):
                    courier.drop_delivered(at_once=True)  # they may hold what is to be forgotten
                yield writer
                with writer.transaction():
                    writer.collection.save()

    def _share_budget(self, writer: Writer) -> None:
        """The shard may have all the room that the others leave under --max-kept."""
        if writer.most_kept is not None:
            with viewing(self._folder) as crawl:
                others = crawl.total(kept_count) - kept_count(writer.db)
            writer.set_quota(Quota({KEPT: max(writer.most_kept - others, 0)}))

    def apply(self, name: str, arguments: dict[str, Any]) -> None:
        """Carry out one command, with all that follows from it."""
        path = inbox.send(self._folder.inbox, name, arguments)
        self.work()
        if inbox.was_rejected(path):
            raise CrawlError(inbox.why_rejected(path))

    def work(
        self,
        must_stop: Callable[[], bool] = lambda: False,
        awaits_purge: Callable[[], bool] = lambda: False,
    ) -> None:
        """Return when nothing is left to do. `awaits_purge` is asked while one is held up."""
        is_settled = False
        while not (is_settled or must_stop()):
            if self._is_sharded:
                self._relay_commands()
                self._work_on(self.top, must_stop, awaits_purge)
            for writer in self.writers():
                self._work_on(writer, lambda: must_stop() or self._has_new_commands(), awaits_purge)
                if must_stop() or self._has_new_commands():
                    break
            is_settled = self._is_settled()

    def _relay_commands(self) -> None:
        """Every shard has a command before any judges, since they judge by each other's labels."""
        if not inbox.waiting(self._folder.inbox):
            return
        deliver_all(self._folder)
        coordinator = Coordinator(self.top, self._environment)
        coordinator.take_charge()
        with coordinator.transaction(durable=False):
            pass
        coordinator.relay.pass_on()
        for writer in self.writers():
            with RunController(writer, self._environment).transaction(durable=False):
                pass
        coordinator.relay.give_receipts()

    def _work_on(
        self, writer: Writer, must_stop: Callable[[], bool], awaits_purge: Callable[[], bool]
    ) -> None:
        is_top = self._is_sharded and writer is self.top  # it has no page, and obeys by the relay
        controller = RunController(writer, self._environment)
        while not must_stop():
            if not is_top and (inbox.waiting(writer.folder.inbox) or self._judges(writer)):
                controller.look_at_once()
                with controller.transaction(durable=False):
                    pass
            elif controller.purge.is_busy:
                controller.purge.advance()
            elif controller.purge.is_pending and awaits_purge():
                time.sleep(_LOOK_EVERY)
            else:
                return

    def _judges(self, writer: Writer) -> bool:
        with writer.transaction(durable=False):
            return writer.collection.is_judging or writer.collection.begin_last_pass()

    def _has_new_commands(self) -> bool:
        return self._is_sharded and bool(inbox.waiting(self._folder.inbox))

    def _is_settled(self) -> bool:
        """A shard's last verdicts may be by a sample that a later one has changed since."""
        with viewing(self._folder) as crawl:
            first, *others = crawl.metas("judged")
            is_judged = all(it == first for it in others) and not any(crawl.metas("pass"))
            return is_judged and not (has_mail(crawl) or self._has_new_commands())


@contextmanager
def offline_crawl(
    folder: Folder, overrides: Overrides | None = None, environment: Mapping[str, str] = os.environ
) -> Iterator[OfflineCrawl]:
    """`environment` has the secrets that new site files may need."""
    check_whole(folder)
    with offline_writer(Folder(folder.path), overrides) as top:
        inbox.drop_stale(folder.inbox)
        yield OfflineCrawl(top, environment)
        number_changes(folder)
