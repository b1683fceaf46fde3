"""Crawls and recrawls with no sockets and a clock of their own.

All but the download is the product's: the reading of answers, the pipeline and the Ledger.
"""

import random
import zlib
from types import SimpleNamespace

from scrapy.http import Response

from focuscrawl.config.given import read_given
from focuscrawl.frontier.contract import Release
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.steward import Steward
from focuscrawl.pages.urls import origin_of
from focuscrawl.pipelines.relevance import RelevancePipeline
from focuscrawl.runtime.analyst import Analyst, Brief, Task
from focuscrawl.runtime.answers import conditions_of, outcome_of_status
from focuscrawl.runtime.findings import outcome_if_no_page
from focuscrawl.runtime.trips import Trip
from focuscrawl.runtime.visit import Visit
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import kept_count, kept_pages, last_cursor
from focuscrawl.store.status import status_of
from focuscrawl.store.why import story_of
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
        self.now = 1_800_000_000.0
        self.ledger = self.reason = None
        self.asked = []  # in this run
        self.unchanged = []  # those that got a 304
        self.fed = []  # the rows that a Scrapy feed would get

    def crawl(self, seeds="/", **options):
        seeded = [_url(seed) for seed in seeds.split()]
        return self.open(delay=0, robots="ignore", seeds=seeded, **options).run()

    def recrawl(self, days=0.0, recrawl="due", **options):
        """Return the changes to the export, as `export --since` gives them."""
        self.now += days * DAY
        since = last_cursor(self.ledger.db)
        self.open(recrawl=recrawl, **options).run()
        return {_short(row["url"]): row["status"] for row in kept_pages(self.ledger.db, since)}

    def open(self, **options):
        self.close()
        self.asked, self.unchanged, self.fed = [], [], []
        self.ledger = Ledger(self.folder, read_given(options), {}, clock=lambda: self.now)
        self.ledger.begin()
        self.ledger.intake.handover.waits = True
        self._analyst = Analyst(Brief.of(self.ledger.plan.options, self.ledger.plan.topics))
        return self

    def close(self):
        if self.ledger:
            self.ledger.end(self.reason or "stopped")
            self.ledger.close()
        self.ledger = None

    def run(self, most=3000):
        """Go on until there is nothing to do now, or for so many requests."""
        ledger, steward, idle = self.ledger, Steward(self.ledger), 0
        most, self.reason = most + len(self.asked), None
        while len(self.asked) < most and idle < 3 and not self.reason:
            with steward.turn(durable=False):
                leases = ledger.frontier.lease(1)
                for lease in leases:
                    ledger.frontier.release(lease, Release(0))
                    row = ledger.complete(lease, *self._visit(lease))
                    self.fed += [row] if row else []
                self.fed += ledger.intake.handover.late_rows()
                idle = 0 if leases or ledger.collection.is_judging else idle + 1
                if idle:
                    self.reason = steward.exhausted(
                        ledger.frontier.outlook(), kept_count(ledger.db)
                    )
                    ledger.note_state(self.reason or "running")
                    idle *= not ledger.collection.is_judging
        return self

    def _visit(self, lease):
        plan = self.ledger.plan
        if held := plan.hold_on(lease):
            return held, None
        response = self._download(lease)
        if outcome := outcome_of_status(lease, response, 0):
            return outcome, None
        kind = response.headers["Content-Type"].decode()
        found = self._analyst(Task(response.body, lease.url, kind))
        if outcome := outcome_if_no_page(lease, response, found.page, found.reading, plan):
            return outcome, None
        visit = Visit(Trip(lease), response, found)
        record = RelevancePipeline(SimpleNamespace(plan=plan)).process_item(visit).record()
        return visit.outcome(plan, record.kept), record

    def _download(self, lease):
        name = _short(lease.url)
        self.asked.append(name)
        names = (name, _short(f"{origin_of(lease.url)}/*"), "*")
        route = next((self.routes[each] for each in names if each in self.routes), NOT_FOUND)
        reply = route if isinstance(route, Reply) else route(name)
        body = reply.body.encode() if reply.body else b""
        tag = f'"{zlib.crc32(body)}"'
        if reply.status == 200 and conditions_of(lease).get("If-None-Match") == tag.encode():
            self.unchanged.append(name)
            return Response(lease.url, 304)
        headers = {"Content-Type": reply.type, "ETag": tag, **reply.headers}
        return Response(lease.url, reply.status, headers, body)

    def rows(self, **how):
        return {_short(row["url"]): row for row in kept_pages(self.ledger.db, **how)}

    def why(self, url):
        return story_of(self.ledger.db, _url(url))

    @property
    def status(self):
        return status_of(self.ledger.db, running=False)


def _url(name):
    return HOME + name if name.startswith("/") else name


def _short(url):
    return url.removeprefix(HOME) if url.startswith(f"{HOME}/") else url
