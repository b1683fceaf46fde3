"""Crawls and recrawls with no sockets and a clock of their own.

All but the download is the product's: the reading of answers, the pipeline and the Writer.
"""

import random
import zlib

from scrapy.http import Response

from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.frontier import Outcome, Release, Robots, State
from focuscrawl.core.page import UnreadableError
from focuscrawl.core.probes import as_probed, is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.items.headers import conditional_headers
from focuscrawl.items.outcomes import outcome_if_no_page, outcome_of_status
from focuscrawl.items.page import PageItem
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Task
from focuscrawl.node.controller import RunController
from focuscrawl.pipelines.relevance import judge
from focuscrawl.query.status import status_of
from focuscrawl.query.why.explanation import explain
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count, kept_pages, last_cursor
from focuscrawl.writer.writer import Writer
from support.web import NOT_FOUND, Reply, page

HOME = "http://site.test"
DAY = 86_400


def words(seed, sentences=8):
    """Sentences that no other seed gives."""
    dice = random.Random(str(seed))
    made = (
        "".join(dice.choice("bdfglmnprstv") + dice.choice("aeiou") for _ in range(3))
        for _ in range(8 * sentences)
    )
    return " ".join(" ".join(line).capitalize() + "." for line in zip(*[made] * 8, strict=True))


def story(seed, links=(), more="", **reply):
    return page(words(seed) + more, links, words(seed)[:13], **reply)


def sitemap(*urls, of="url"):
    root = "urlset" if of == "url" else "sitemapindex"
    entries = "".join(f"<{of}><loc>{url}</loc></{of}>" for url in urls)
    return Reply(f"<{root}>{entries}</{root}>", type="application/xml")


def feed(*items):
    """An item is a pair of link and title."""
    entries = "".join(
        f"<item><title>{name}</title><link>{url}</link></item>" for url, name in items
    )
    return Reply(f"<rss><channel>{entries}</channel></rss>", type="application/rss+xml")


class DryWeb:
    """`routes` maps a URL, an origin with `/*`, or `*` to a Reply or to a function of the URL.

    Here and in all results, a URL on HOME is written as its path. Each reply has an ETag.
    """

    def __init__(self, home, routes=None):
        self.folder = Folder(home / "out")
        self.routes = routes or {}
        self.frontier_type = SqliteFrontier
        self.now = 1_800_000_000.0
        self.writer = self.reason = None
        self.asked = []  # in this run
        self.unchanged = []  # those that got a 304
        self.fed = []  # the rows that a Scrapy feed would get

    def crawl(self, seeds="/", **options):
        seeded = [_url(seed) for seed in seeds.split()]
        return self.open(delay=0, robots="ignore", seeds=seeded, **options).run()

    def recrawl(self, days=0.0, recrawl="due", **options):
        """Return the changes to the export, as `export --since` gives them."""
        self.now += days * DAY
        since = last_cursor(self.writer.db)
        self.open(recrawl=recrawl, **options).run()
        return {_short(row["url"]): row["status"] for row in kept_pages(self.writer.db, since)}

    def open(self, **options):
        self.close()
        self.asked, self.unchanged, self.fed = [], [], []
        given = read_overrides(options)
        self.writer = Writer(self.folder, given, {}, self.frontier_type, clock=lambda: self.now)
        self.writer.begin()
        self._extractor = Extractor(
            ExtractorConfig.of(self.writer.config.options, self.writer.config.topics)
        )
        return self

    def close(self):
        if self.writer:
            self.writer.end(self.reason or "stopped")
            self.writer.close()
        self.writer = None

    def run(self, most=3000):
        """Go on until there is nothing to do now, or for so many requests."""
        writer, controller, idle = self.writer, RunController(self.writer), 0
        most, self.reason = most + len(self.asked), None
        while len(self.asked) < most and idle < 3 and not self.reason:
            with controller.transaction(durable=False):
                leases = writer.frontier.lease(1)
                for lease in leases:
                    writer.frontier.release(lease, Release(0))
                    row = writer.complete(lease, *self._answer(lease))
                    self.fed += [row] if row else []
                self.fed += writer.feed_buffer.late_rows()
                idle = 0 if leases or writer.collection.is_judging else idle + 1
                if idle:
                    self.reason = controller.exhausted(
                        writer.frontier.stats(), kept_count(writer.db)
                    )
                    writer.note_run(state=self.reason or "running")
                    idle *= not writer.collection.is_judging
        return self

    def _answer(self, lease):
        outcome, record = self._visit(lease)
        return (as_probed(outcome), None) if is_probe(lease.url) else (outcome, record)

    def _visit(self, lease):
        config = self.writer.config
        if lease.is_robots:
            return Outcome(State.DONE, robots=Robots()), None
        if held := config.suppression_of(lease):
            return held, None
        response = self._download(lease)
        if outcome := outcome_of_status(lease, response, 0):
            return outcome, None
        kind = response.headers["Content-Type"].decode()
        found = self._extractor(Task(response.body, lease.url, kind))
        if isinstance(found, UnreadableError):
            return Outcome(State.REFUSED, Reason.of(found)), None
        if outcome := outcome_if_no_page(lease, response, found.page, found.reading, config):
            return outcome, None
        visit = PageItem(lease, response, found)
        judge(visit, config)
        record = visit.record(config)
        return visit.outcome(config, record), record

    def reply_to(self, name):
        names = (name, _short(f"{origin_of(_url(name))}/*"), "*")
        route = next((self.routes[each] for each in names if each in self.routes), NOT_FOUND)
        return route if isinstance(route, Reply) else route(name)

    def _download(self, lease):
        name = _short(without_repeat(lease.url))
        self.asked.append(name)
        reply = self.reply_to(name)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        tag = f'"{zlib.crc32(body)}"'
        if reply.status == 200 and conditional_headers(lease).get("If-None-Match") == tag.encode():
            self.unchanged.append(name)
            return Response(lease.url, 304)
        headers = {"Content-Type": reply.type, "ETag": tag, **reply.headers}
        return Response(lease.url, reply.status, headers, body)

    def rows(self, **how):
        return {_short(row["url"]): row for row in kept_pages(self.writer.db, **how)}

    def why(self, url):
        return explain(self.writer.view, _url(url))

    @property
    def status(self):
        return status_of(self.writer.view, running=False)


def _url(name):
    return HOME + name if name.startswith("/") else name


def _short(url):
    return url.removeprefix(HOME) if url.startswith(f"{HOME}/") else url
