"""Crawls with no HTTP: a real Writer, fed from a dict of pages by a stand-in for the runtime."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urljoin

from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.capture import Capture
from focuscrawl.core.frontier import Candidate, Outcome, Release, State
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import is_scored, priority_at
from focuscrawl.core.probes import as_probed, is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.extract.analyze import analyze
from focuscrawl.node.controller import RunController
from focuscrawl.query.status import status_of
from focuscrawl.query.why.explanation import explain
from focuscrawl.relevance.links.best_first import rank_links
from focuscrawl.relevance.pages.training import first_verdicts
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count, kept_pages, last_cursor, pages_after
from focuscrawl.writer.writer import Writer
from support.web import NOT_FOUND

HOME = "http://site.test"


class DryCrawl:
    """`routes` maps paths to the replies of `support.web`. All URLs are given as paths."""

    def __init__(self, home, routes):
        self.home, self.routes = home, routes
        self.fetched = []
        self.writer = None

    def topic_file(self, text, name="sky"):
        path = self.home / f"{name}.toml"
        path.write_text(f'name = "{name}"\n{text}'.replace("HOME", HOME), encoding="utf-8")
        return str(path)

    def open(self, out="out", seeds="/", **options):
        """Start or resume, as a new process would."""
        self.close()
        seeded = {"seeds": HOME + seeds} if seeds else {}
        given = read_overrides({"delay": 0, "robots": "ignore", **seeded, **options})
        self.writer = Writer(Folder(self.home / out), given, {})
        self.writer.begin()
        return self

    def close(self):
        if self.writer:
            self.writer.end("stopped")
            self.writer.close()
        self.writer = None

    def kill(self):
        """End with nothing saved but what was committed."""
        self.writer.close()
        self.writer.folder.mark_running()
        self.writer = None

    def run(self, pages=10_000):
        """Crawl until there is no more to do, and return why; or for so many downloads."""
        writer, controller = self.writer, RunController(self.writer)
        for _ in range(pages):
            self.judge()
            with controller.transaction(durable=False):
                leases = writer.frontier.lease(1)
                for lease in leases:
                    writer.complete(lease, *self.download(lease))
            if leases:
                continue
            writer.finish_judging()
            writer.feed_buffer.leftovers()
            with writer.transaction(durable=False):
                reason = controller.exhausted(writer.frontier.stats(), kept_count(writer.db))
                writer.note_run(state=reason)
            if reason:
                return reason
        return None

    def download(self, lease):
        if is_probe(lease.url):
            outcome, _ = self.download(replace(lease, url=without_repeat(lease.url)))
            return as_probed(outcome), None
        path = lease.url.removeprefix(HOME)
        self.fetched.append(path)
        self.writer.frontier.release(lease, Release(0))
        reply = self.routes.get(path, NOT_FOUND)
        if target := reply.headers.get("Location"):
            why = Reason(Code.REDIRECT_FROM, lease.url)
            place = (lease.priority, lease.depth, why, lease.lane, lease.redirects + 1)
            link = Candidate(urljoin(HOME, target), *place)
            return Outcome(State.DONE, Reason(Code.HTTP_REDIRECT, 302, link.url), (link,)), None
        if reply.status != 200:
            return Outcome(State.FAILED, Reason(Code.HTTP, reply.status)), None
        return self._read(lease, reply)

    def _read(self, lease, reply):
        config, body, depth = self.writer.config, reply.body.encode(), lease.depth + 1
        page, reading, verdicts = analyze(body, lease.url, reply.type), None, {}
        priority = priority_at(depth, config.options.order)
        links = [Candidate(link.url, priority, depth) for link in page.links]
        if config.topics:
            reader = self.writer.collection.sampler.reader
            reading = reader.read(page, is_scored(config.options.order))
            verdicts = first_verdicts(config.topics, config.models, reading)
        if reading and reading.links:
            scores = {name: verdict.score for name, verdict in verdicts.items()}
            still_open = {name: scores[name] for name in scores if name not in config.closed}
            ranked = rank_links(page, reading.links, still_open or scores)
            links = [Candidate(r.url, r.score, depth, r.reason, r.topic) for r in ranked]
        headers = ((b"Content-Type", reply.type.encode()),)
        capture = Capture(lease.url, "HTTP/1.1", 200, headers, body, None)
        record = FetchedPage(page, datetime.now(UTC), reading, verdicts, None, capture)
        return Outcome(State.DONE, Reason(Code.DOWNLOADED), tuple(links), is_page=True), record

    def judge(self):
        while self.writer.collection.is_judging:
            with self.writer.transaction(durable=False):
                self.writer.collection.judge_some()

    def label(self, path, yes, topic=None):
        with self.writer.transaction(durable=False):
            self.writer.label(topic or self.writer.config.topics[0].name, {HOME + path: yes})
        self.judge()

    def edit(self, **options):
        with self.writer.transaction(durable=False):
            self.writer.edit(read_overrides(options))
        self.judge()

    def kept(self, topic=None):
        """The exported paths, once they are seen to agree with the counts in `status`."""
        rows, status = list(kept_pages(self.writer.db)), self.status
        counts = Counter(name for row in rows for name in row["topics"])
        assert (status.kept, +Counter(status.topics)) == (len(rows), counts)
        assert all(row["text"] for row in rows)
        wanted = (row for row in rows if topic is None or topic in row["topics"])
        return {row["url"].removeprefix(HOME) for row in wanted}

    def verdicts(self):
        pages = pages_after(self.writer.db, 0, 100_000)
        return {page.url.removeprefix(HOME): page.verdicts for page in pages}

    def lose_dropped_texts(self):
        """A folder of format 1 has none."""
        self.writer.db.execute("DELETE FROM dropped_texts")

    def changes(self, since):
        rows = kept_pages(self.writer.db, since)
        return {row["url"].removeprefix(HOME): row["status"] for row in rows}

    def why(self, path):
        return explain(self.writer.view, HOME + path)

    def model(self, topic="topic"):
        return self.writer.collection.learner.topics[topic].model

    @property
    def status(self):
        return status_of(self.writer.view, running=True)

    @property
    def cursor(self):
        return last_cursor(self.writer.db)
