"""The receiving side: a writer reads its messages straight from the other shards' databases."""

import math
import time

from focuscrawl.core.frontier import Candidate
from focuscrawl.frontier.sqlite.queries import last_url_id
from focuscrawl.storage import far_details, outbox, records
from focuscrawl.storage.peers import About, peers_of
from focuscrawl.writer import queueing
from focuscrawl.writer.shards.files import FileExchange
from focuscrawl.writer.shards.messages import LinkGroup, ShardMessage, decode_message, loaded
from focuscrawl.writer.writer import Writer

_AT_ONCE = 32  # messages of one sender, in one transaction
# Seconds. A backup sees the shards at slightly different times, and must find a message in one.
_KEPT_FOR = 10.0

Incoming = list[tuple[int, int, ShardMessage]]  # the sender, the id and the message


class Courier:
    """Applies other shards' messages to this one, and drops its own once they have arrived."""

    def __init__(self, writer: Writer) -> None:
        peers = peers_of(writer.db)
        assert writer.outbox and peers
        self._writer, self._place = writer, writer.place
        self._dbs = peers.others
        self._files = FileExchange(writer.db, writer.frontier, writer.archive, writer.outbox)
        self.received = outbox.last_received(writer.db)
        self.has_more = False  # the last `fetch` may have left some

    def fetch(self) -> Incoming:
        """Return the next messages, the top's first."""
        found, self.has_more = [], False
        for sender, db in self._dbs.items():
            after = self.received.get(sender, 0)
            rows = outbox.messages_for(db, self._place.number, after, _AT_ONCE)
            self.has_more |= len(rows) == _AT_ONCE
            found += [(sender, serial, decode_message(body)) for serial, body in rows]
        return found

    def apply(self, incoming: Incoming) -> None:
        """Call in a durable transaction, since the senders will drop what it has taken."""
        writer, messages = self._writer, [message for _, _, message in incoming]
        for message in messages:
            if message.start_urls:
                writer.note_seeds(message.start_urls)
            if message.seeds:
                writer.add_seeds(message.seeds)
        rules = queueing.rules_checksum(writer.db)
        for message in messages:
            self._files.receive(message.claims, message.files)
            for group in message.groups:
                self._add(group, self._placed(loaded(group.links), message.rules != rules))
            if message.reopened:
                again = self._placed(loaded(message.reopened), message.rules != rules)
                writer.frontier.reopen(queueing.only_queued(again))
        writer.collection.add_evidence([it for message in messages for it in message.evidence])
        for message in messages:
            self._follow_up(message)
        last = {sender: serial for sender, serial, _ in incoming}
        for sender, serial in last.items():
            outbox.note_received(writer.db, sender, serial)
        self.received = self.received | last

    def _follow_up(self, message: ShardMessage) -> None:
        """Apply what another shard's pages mean for pages here."""
        writer = self._writer
        assert writer.folding
        writer.folding.receive(message.notices)
        for topic, url, yes in message.labels:
            if topic in writer.collection.sampler.labels:
                writer.collection.label(topic, {url: yes})
        for about, url in message.mentions:
            if about is About.HUB:
                writer.revisits.schedule_hub(url)
            elif self._place.owns(url):
                far_details.announce(writer.db, url)
            else:
                records.join_far_details(writer.db, url)

    def catch_up(self) -> bool:
        """Apply all that waits, in transactions of its own. Return whether there was any."""
        before = self.received
        while incoming := self.fetch():
            with self._writer.transaction():
                self.apply(incoming)
        return self.received != before

    def _placed(self, urls: list[Candidate], rules_differ: bool) -> list[Candidate]:
        return queueing.placed_again(self._writer.config, urls) if rules_differ else urls

    def _add(self, group: LinkGroup, links: list[Candidate]) -> None:
        writer, is_recrawl = self._writer, self._writer.config.options.recrawl
        last_url = last_url_id(writer.db) if is_recrawl else 0
        writer.frontier.add_links(links, group.parent, group.referrer)
        writer.collection.keep_back(link.url for link in links)
        if moved_to := (links[0] if group.parent and links[0].redirects else None):
            writer.pages.follow_bounce(moved_to, moved_to.redirects - 1)
        if is_recrawl:
            writer.recrawl.schedule_sent_links(last_url, group.is_followed, moved_to)

    def drop_delivered(self, at_once: bool = False) -> None:
        """Call in a transaction."""
        db, number = self._writer.db, self._place.number
        latest = math.inf if at_once else time.time_ns() - int(_KEPT_FOR * 1e9)
        for shard in outbox.waiting_shards(db):
            arrived = outbox.last_received(self._dbs[shard]).get(number, 0)
            outbox.drop_messages(db, shard, int(min(arrived, latest)))
