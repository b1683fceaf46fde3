from contextlib import closing
from itertools import pairwise

from focuscrawl.core.frontier import Limits
from focuscrawl.frontier.sqlite.host_reports import count_hosts, hosts_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.history import MOST_SAMPLES, Recorder, history_of
from support.web import Reply, page, robots


def test_history_skips_pauses_and_stays_small_and_even(tmp_path):
    now = 0

    def clock():
        return now

    with closing(Folder(tmp_path).writing()) as db:
        db.execute("BEGIN")
        for _run in range(2):
            recorder = Recorder(db, clock)
            for second in range(3001):
                now += 1
                recorder.tick(paused=second > 2500)
            now += 10_000
        times = [sample.seconds for sample in history_of(db)]
    assert (times[0], times[-1]) == (0, 5000)
    assert MOST_SAMPLES / 2 <= len(times) <= MOST_SAMPLES
    assert max(later - sooner for sooner, later in pairwise(times)) < 5000 / 50


def test_a_crawl_counts_what_each_host_gave(product, serve):
    other = serve({"/": page("Elsewhere.", ["/a", "/b"])}, host="127.0.0.2")
    links = ["/missing", "/private", "/broken", other.url()]
    rules = robots("User-agent: *\nDisallow: /private\nCrawl-delay: 0.01")
    site = serve({"/": page(links=links), "/robots.txt": rules, "/broken": Reply(status=403)})
    product.crawl("--seeds", site.url(), "--retries", 0, "--processes", 0, "--dedup", "bloom")
    with Folder(product.out).reading() as db:
        hosts, history = hosts_of([db], Limits(0.0)), history_of(db)
        assert count_hosts(db, "127.0.0.2") == len(hosts_of([db], Limits(0.0), "127.0.0.2")) == 1
    figures = {h.origin: (h.pages, h.errors, h.refused, h.delay, h.robots) for h in hosts}
    assert figures == {site.origin: (1, 2, 1, 0.01, "rules"), other.origin: (1, 2, 0, 0, "none")}
    assert (history[0].fetched, history[-1].fetched, history[-1].kept) == (0, 2, 2)
