"""Measure a whole cluster on loopback, with a Redis of its own.

scaling   pages/s with one worker and with four, on a web that answers slowly
ceiling   pages for each CPU second of the control node, a worker and Redis, on saved pages
seeds     the time from a push to start_urls until the site is asked
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.cluster import Cluster
from support.product import Product, wait_until
from support.redis import RedisServer
from support.web import NOT_FOUND, Reply, Site, page, tree

HOSTS = 8


@contextmanager
def new_cluster():
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch))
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


def ceiling(arguments):
    root = arguments.folder.resolve()

    def saved(hit):
        file = (root / unquote(hit.path).lstrip("/")).resolve()
        is_ours = file.is_relative_to(root) and file.is_file()
        return Reply(file.read_bytes()) if is_ours else NOT_FOUND

    topic = ("--keywords", arguments.keywords) if arguments.keywords else ()
    with closing(Site({"*": saved})) as site, new_cluster() as (cluster, server):
        flags = ("--scope", "seeds", "--per-host", 32, *topic)
        cluster.start(*flags, seeds=[site.url(f"/{arguments.start}")], workers=2)
        parts = {"control node": [cluster.control], "workers": cluster.workers}
        parts["Redis"] = [server.process]

        def sample(goal):
            shared = cluster.shared()
            wait_until(lambda: _applied(shared) >= goal, seconds=900, every=0.25)
            return _applied(shared), {name: _cpu(processes) for name, processes in parts.items()}

        first, before = sample(100)
        last, after = sample(100 + arguments.pages)
    for name in parts:
        print(f"{name}: {(last - first) / (after[name] - before[name]):.0f} pages per CPU second")


def _applied(shared):
    outlook = shared.outlook()
    return outlook.pages - outlook.backlog


def _cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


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
    job = jobs.add_parser("ceiling")
    job.add_argument("folder", type=Path, help="saved pages that link to each other")
    job.add_argument("start", help="the seed's path in that folder")
    job.add_argument("--keywords")
    job.add_argument("--pages", type=int, default=1000)
    job.set_defaults(run=ceiling)
    jobs.add_parser("seeds").set_defaults(run=seeds)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
