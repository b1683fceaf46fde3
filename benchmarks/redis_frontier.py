"""Measure the Redis frontier on a server of its own: memory per URL, and CPU time per page.

python benchmarks/redis_frontier.py [--urls N] [--pages N]
"""

import argparse
import random
import sqlite3
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

from focuscrawl.core.frontier import Candidate, Limits, Outcome, Release, Released, State
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import ClusterConfig, CompletedStep
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.redis import RedisServer

LIMITS = Limits(delay=0, per_host=8, robots=False)
PAYLOAD = bytes(10_000)


def url(number, hosts):
    """Return a URL of 60 characters."""
    origin = f"https://www.site{number % hosts:04}.org"
    return f"{origin}/articles/2024/page-{number:011}.html"


def folder():
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript((files("focuscrawl.frontier.sqlite") / "schema.sql").read_text("utf-8"))
    return db


def new_crawl(client, bloom=None, db=None):
    control = RedisControl(client, "benchmark")
    control.rebuild(db or folder(), ClusterConfig(LIMITS), bloom, rest=False)
    return control


def used(client):
    """Return what the allocator has given out, leaving aside the clients' buffers."""
    info = client.info("memory")
    return info["used_memory"] - info["mem_clients_normal"]


def queued_bytes(client, urls, hosts):
    control = new_crawl(client)
    before = used(client)
    control.add(Candidate(url(number, hosts), random.random(), 3) for number in range(urls))
    assert control.stats().queued == urls
    return (used(client) - before) / urls


def finished_bytes(client, urls, bloom):
    """Return the bytes for each finished URL, and the share of new URLs taken for finished."""
    db = folder()
    finished = (Candidate(url(number, 1), 1, state=State.DONE) for number in range(urls))
    SqliteFrontier(db, LIMITS).add(finished)
    new_crawl(client)
    before = used(client)
    control = new_crawl(client, bloom, db)
    size = used(client) - before
    control.add(Candidate(url(urls + number, 1), 1) for number in range(urls))
    return size / urls, 1 - control.stats().queued / urls


def cpu_seconds(client):
    info = client.info("cpu")
    return info["used_cpu_user"] + info["used_cpu_sys"]


def rebuilt_per_second(client, urls):
    """Python and Redis take turns, so their CPU times add up."""
    db = folder()
    queued = (Candidate(url(number, 2000), random.random()) for number in range(urls))
    SqliteFrontier(db, LIMITS).add(queued)
    before = time.process_time() + cpu_seconds(client)
    new_crawl(client, db=db)
    return urls / (time.process_time() + cpu_seconds(client) - before)


def cpu_per_page(client, pages, batch, bloom, hosts=200):
    """Each page has 50 links: 10 new, 20 to queued URLs and 20 to finished ones."""
    control = new_crawl(client, bloom)
    known = 20_000
    control.add(Candidate(url(number, hosts), random.random()) for number in range(known))
    worker = RedisFrontier(client, "benchmark", "worker")
    leases, finished = worker.lease(batch), []
    before = cpu_seconds(client)
    while len(finished) < pages:
        steps = []
        for lease in leases:
            finished.append(lease.url)
            host = int(lease.origin[-8:-4])
            new = range(known + host, known + 10 * hosts, hosts)
            old = (random.randrange(100) * hosts + host for _ in range(20))
            known += 10 * hosts
            links = [*(url(it, hosts) for it in (*new, *old)), *random.choices(finished, k=20)]
            inlinks = tuple(Candidate(link, random.random(), 1) for link in links)
            outcome = Outcome(State.DONE, links=inlinks, is_page=True)
            steps += [Released(lease, Release(0, 0)), CompletedStep(lease, outcome, PAYLOAD)]
        leases = worker.exchange(steps, batch).leases
        if len(finished) % 32 == 0:
            control.acknowledge(control.read())
    return (cpu_seconds(client) - before) / len(finished)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=200_000)
    parser.add_argument("--pages", type=int, default=2000)
    arguments = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:

        def measure(job, *values):
            # Redis would count a histogram for each command among the crawl's bytes.
            with RedisServer(scratch, "latency-tracking no") as server, server.client() as client:
                return job(client, *values)

        def bloom(capacity):
            return FinishedUrls(Path(scratch, "bloom"), capacity, 0.0001)

        for hosts in (1, 2000):
            size = measure(queued_bytes, arguments.urls, hosts)
            print(f"queued, {hosts} hosts: {size:.1f} bytes per URL")
        print(f"rebuild: {measure(rebuilt_per_second, arguments.urls):.0f} URLs per CPU second")
        for dedup in ("exact", "bloom"):
            full = bloom(arguments.urls) if dedup == "bloom" else None
            size, errors = measure(finished_bytes, arguments.urls, full)
            print(f"finished, {dedup}: {size:.2f} bytes per URL, {errors:.4%} errors")
            for batch in (1, 8):
                roomy = bloom(10_000_000) if dedup == "bloom" else None
                cost = measure(cpu_per_page, arguments.pages, batch, roomy)
                print(
                    f"{dedup}, {batch} a call: {cost * 1e3:.2f} ms a page, {1 / cost:.0f} pages/s"
                )


if __name__ == "__main__":
    main()
