"""Crawls with no HTTP: a real Ledger, fed from a dict of pages by a stand-in for the runtime."""

from collections import Counter
from datetime import UTC, datetime

from focuscrawl.config.given import read_given
from focuscrawl.frontier.contract import Candidate, Outcome, Release, State
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.steward import Steward
from focuscrawl.links.order import is_scored, priority_at
from focuscrawl.links.strategy import rank_links
from focuscrawl.pages.analyze import analyze
from focuscrawl.relevance.training import first_verdicts
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import kept_count, kept_pages, last_cursor, pages_after
from focuscrawl.store.records import Capture, PageRecord
from focuscrawl.store.status import status_of
from focuscrawl.store.why import story_of
from support.web import NOT_FOUND

HOME = "http://site.test"


class DryCrawl:
    """`routes` maps paths to the replies of `support.web`. All URLs are given as paths."""

    def __init__(self, home, routes):
        self.home, self.routes = home, routes
        self.fetched = []
        self.ledger = None

    def topic_file(self, text, name="sky"):
        path = self.home / f"{name}.toml"
        path.write_text(f'name = "{name}"\n{text}'.replace("HOME", HOME), encoding="utf-8")
        return str(path)

    def open(self, out="out", seeds="/", **options):
        """Start or resume, as a new process would."""
        self.close()
        seeded = {"seeds": HOME + seeds} if seeds else {}
        given = read_given({"delay": 0, "robots": "ignore", **seeded, **options})
        self.ledger = Ledger(Folder(self.home / out), given, {})
        self.ledger.begin()
        return self

    def close(self):
        if self.ledger:
            self.ledger.end("stopped")
            self.ledger.close()
        self.ledger = None

    def kill(self):
        """End with nothing saved but what was committed."""
        self.ledger.close()
        self.ledger.folder.mark_running()
        self.ledger = None

    def run(self, pages=10_000):
        """Crawl until there is no more to do, and return why; or for so many downloads."""
        ledger, steward = self.ledger, Steward(self.ledger)
        for _ in range(pages):
            self.judge()
            with steward.turn(durable=False):
                leases = ledger.frontier.lease(1)
                for lease in leases:
                    ledger.complete(lease, *self.download(lease))
            if leases:
                continue
            ledger.finish_judging()
            with ledger.transaction(durable=False):
                reason = steward.exhausted(ledger.frontier.outlook(), kept_count(ledger.db))
                ledger.note_state(reason)
            if reason:
                return reason
        return None

    def download(self, lease):
        path = lease.url.removeprefix(HOME)
        self.fetched.append(path)
        self.ledger.frontier.release(lease, Release(0))
        reply = self.routes.get(path, NOT_FOUND)
        if target := reply.headers.get("Location"):
            place = (lease.priority, lease.depth, "a redirect", lease.lane, lease.redirects + 1)
            link = Candidate(HOME + target, *place)
            return Outcome(State.DONE, f"HTTP 302 to {link.url}", (link,)), None
        if reply.status != 200:
            return Outcome(State.FAILED, f"HTTP {reply.status}"), None
        return self._read(lease, reply)

    def _read(self, lease, reply):
        plan, body, depth = self.ledger.plan, reply.body.encode(), lease.depth + 1
        page, reading, verdicts = analyze(body, lease.url, reply.type), None, {}
        priority = priority_at(depth, plan.options.order)
        links = [Candidate(link.url, priority, depth) for link in page.links]
        if plan.topics:
            reader = self.ledger.collection.sampler.reader
            reading = reader.read(page, is_scored(plan.options.order))
            verdicts = first_verdicts(plan.topics, plan.models, reading)
        if reading and reading.links:
            scores = {name: verdict.score for name, verdict in verdicts.items()}
            still_open = {name: scores[name] for name in scores if name not in plan.closed}
            ranked = rank_links(page, reading.links, still_open or scores)
            links = [Candidate(r.url, r.score, depth, r.reason, r.topic) for r in ranked]
        headers = ((b"Content-Type", reply.type.encode()),)
        capture = Capture(lease.url, "HTTP/1.1", 200, headers, body, None)
        record = PageRecord(page, datetime.now(UTC), reading, verdicts, None, capture)
        return Outcome(State.DONE, "downloaded", tuple(links), is_page=True), record

    def judge(self):
        while self.ledger.collection.is_judging:
            with self.ledger.transaction(durable=False):
                self.ledger.collection.judge_some()

    def label(self, path, yes, topic=None):
        with self.ledger.transaction(durable=False):
            self.ledger.label(topic or self.ledger.plan.topics[0].name, {HOME + path: yes})
        self.judge()

    def edit(self, **options):
        with self.ledger.transaction(durable=False):
            self.ledger.edit(read_given(options))
        self.judge()

    def kept(self, topic=None):
        """The exported paths, once they are seen to agree with the counts in `status`."""
        rows, status = list(kept_pages(self.ledger.db)), self.status
        counts = Counter(name for row in rows for name in row["topics"])
        assert (status.kept, +Counter(status.topics)) == (len(rows), counts)
        assert all(row["text"] for row in rows)
        wanted = (row for row in rows if topic is None or topic in row["topics"])
        return {row["url"].removeprefix(HOME) for row in wanted}

    def verdicts(self):
        pages = pages_after(self.ledger.db, 0, 100_000)
        return {page.url.removeprefix(HOME): page.verdicts for page in pages}

    def lose_dropped_texts(self):
        """A folder of format 1 has none."""
        self.ledger.db.execute("DELETE FROM dropped_texts")

    def changes(self, since):
        rows = kept_pages(self.ledger.db, since)
        return {row["url"].removeprefix(HOME): row["status"] for row in rows}

    def why(self, path):
        return story_of(self.ledger.db, HOME + path)

    def model(self, topic="topic"):
        return self.ledger.collection.learner.topics[topic].model

    @property
    def status(self):
        return status_of(self.ledger.db, running=True)

    @property
    def cursor(self):
        return last_cursor(self.ledger.db)
