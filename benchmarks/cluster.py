"""Measure a whole cluster on loopback, with a Redis of its own.

scaling    pages/s with one worker and with four, on a web that answers slowly
saturated  pages for each CPU second of a writer that is never short of reports, and of the others
idle       the CPU of a cluster that waits for seeds
seeds      the time from a push to start_urls until the site is asked
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil
from webs import KEYWORDS, Generated, serving

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.cluster import Cluster
from support.product import Product, wait_until
from support.redis import RedisServer
from support.web import Site, page, tree

HOSTS = 8
ROUND = 1024  # reports


@contextmanager
def new_cluster():
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch), forks_children=False)  # so that their CPU is found
        with RedisServer(scratch, "appendonly yes") as server, server.client() as client:
            try:
                yield Cluster(product, server.url, client), server
            finally:
                product.kill_all()


def pages_per_second(workers, arguments):
    """Count the requests that the servers see, once every worker is in its stride."""
    routes = tree(5000, fan_out=10, wait=arguments.latency)
    sites = [Site(routes, host=f"127.0.0.{number + 1}") for number in range(HOSTS)]
    with new_cluster() as (cluster, _):
        flags = ("--concurrency", arguments.concurrency, "--per-host", arguments.concurrency)
        flags += ("--traps", "off")  # the hosts are alike, and would pass for mirrors
        cluster.start(*flags, seeds=[site.url("/0") for site in sites], workers=workers)
        shared, warm = cluster.shared(), 3 * arguments.concurrency
        wait_until(lambda: all(it.report.get("pages", 0) >= warm for it in shared.nodes()), every=1)
        start = time.monotonic()
        time.sleep(arguments.seconds)
    for site in sites:
        site.close()
    hits = [hit for site in sites for hit in site.hits if 0 <= hit.at - start < arguments.seconds]
    return len(hits) / arguments.seconds


def scaling(arguments):
    alone = pages_per_second(1, arguments)
    print(f"1 worker: {alone:.1f} pages/s")
    together = pages_per_second(4, arguments)
    print(f"4 workers: {together:.1f} pages/s, {together / alone:.2f} times as many")


def saturated(arguments):
    figures = [_writers_pace(shards, arguments) for shards in arguments.shards]
    for shards, figure in list(zip(arguments.shards, figures, strict=True))[1:]:
        print(f"{shards} shards against {arguments.shards[0]}: {figure / figures[0]:.2f}")


def _writers_pace(shards, arguments):
    """Two cores cannot keep a writer busy, so it is frozen while the workers fill its stream."""
    with serving(Generated(hosts=240)) as served, new_cluster() as (cluster, server):
        flags = ("--keywords", ",".join(KEYWORDS), "--robots", "ignore", "--backlog", 10 * ROUND)
        flags += ("--shards", shards) if shards > 1 else ()
        seeds = [served.url(f"/p/{n}", host) for host in range(240) for n in range(15, 20)]
        cluster.start(*flags, "--scope", "seeds", "--seeds", seeds[0], seeds=seeds, workers=2)
        control, client = psutil.Process(cluster.control.pid), cluster.client
        wait_until(lambda: served.pages >= 100, seconds=300, every=0.1)

        def backlog():
            return sum(map(client.xlen, streams))

        def sample():
            roles = {"Redis": [server.process], "workers": cluster.workers}
            roles["writers" if shards == 1 else "control node"] = [control]
            for child in control.children(recursive=True):
                is_index = "indexer" in " ".join(child.cmdline())
                roles.setdefault("index" if is_index else "writers", []).append(child)
            seconds = Counter({role: _cpu(processes) for role, processes in roles.items()})
            return cluster.product.status()["fetched"], seconds

        streams, samples = client.keys("*:stream"), []
        for _ in range(1 + arguments.rounds):  # the first is a warm-up
            with _frozen([control, *control.children(recursive=True)]):
                wait_until(lambda: backlog() >= ROUND, seconds=900, every=0.2)
            with _frozen([psutil.Process(worker.pid) for worker in cluster.workers]):
                wait_until(lambda: not backlog(), seconds=900, every=0.05)
                samples.append(sample())
    (first, before), (last, after) = samples[0], samples[-1]
    paces = {role: (last - first) / seconds for role, seconds in (after - before).items()}
    figures = ", ".join(f"{role} {pace:,.0f}" for role, pace in paces.items())
    print(f"--shards {shards}, {last - first:,} pages; for each CPU second: {figures}", flush=True)
    return paces["writers"]


@contextmanager
def _frozen(processes):
    with ExitStack() as thawing:
        for process in processes:
            process.suspend()
            thawing.callback(process.resume)
        yield


def _cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def idle(_):
    with new_cluster() as (cluster, server):
        cluster.start_control()
        cluster.start_worker()
        cluster.joined(1)
        time.sleep(5)
        parts = {"control node": cluster.control, "worker": cluster.workers[0]}
        parts["Redis"] = server.process
        before = {name: _cpu([process]) for name, process in parts.items()}
        time.sleep(30)
        for name, process in parts.items():
            print(f"{name}: {(_cpu([process]) - before[name]) / 30:.1%} of a core")


def seeds(_):
    routes = {"/slow": page(wait=60), "*": page()}  # the slow page keeps the crawl running
    with closing(Site(routes)) as site, new_cluster() as (cluster, _):
        cluster.start("--per-host", 2, seeds=[site.url("/slow")], workers=1)
        wait_until(lambda: "/slow" in site.paths)
        waits = []
        for number in range(30):
            pushed_at = time.monotonic()
            cluster.client.lpush("topic_spider:start_urls", site.url(f"/{number}"))
            wait_until(lambda number=number: site.paths[-1] == f"/{number}")
            waits.append(site.hits[-1].at - pushed_at)
            time.sleep(0.37)
    print(f"from push to request: median {statistics.median(waits):.2f} s, most {max(waits):.2f} s")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("scaling")
    job.add_argument("--latency", type=float, default=0.5)  # above 1 s, a host gets rests
    job.add_argument("--concurrency", type=int, default=8)
    job.add_argument("--seconds", type=float, default=30)
    job.set_defaults(run=scaling)
    job = jobs.add_parser("saturated")
    job.add_argument("--shards", type=int, nargs="+", default=[1], help="such as: 1 8")
    job.add_argument("--rounds", type=int, default=3, help=f"of {ROUND:,} pages")
    job.set_defaults(run=saturated)
    jobs.add_parser("idle").set_defaults(run=idle)
    jobs.add_parser("seeds").set_defaults(run=seeds)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
