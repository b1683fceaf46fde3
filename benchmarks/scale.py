"""Measure one machine at scale, on a generated web.

cores     pages/s on two cores against one, on saved pages
polite    the share of the polite ceiling: 250 hosts, 200 ms latency, 1 s delay
queue     the frontier's cost per URL as it grows, and a crawl's memory at the largest size
soak      memory and pages/s over a long crawl of a web with errors and slow and dead hosts
startup   the time of `--help` and `status`
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from compare import CORPORA
from measuring import CRAWL, FOCUSCRAWL, Run, Sample, measure
from webs import KEYWORDS, Generated, Saved, Served, serving

from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.frontier import Candidate, Outcome, Release, Score, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.folder import Folder
from focuscrawl.writer.writer import Writer

TOPIC = ("--keywords", ",".join(KEYWORDS))
LANE = "topic"
SMALL_QUEUE = 100_000


def seeds(served: Served, home: Path) -> tuple[str, str]:
    urls = (served.url("/p/0", host) for host in range(len(served.web.addresses)))
    (home / "seeds.txt").write_text("\n".join(urls), encoding="utf-8")
    return "--seeds", "seeds.txt"


def rate(samples: list[Sample]) -> float:
    return (samples[-1].pages - samples[0].pages) / (samples[-1].seconds - samples[0].seconds)


def cores(arguments: argparse.Namespace) -> None:
    corpus, available = CORPORA[arguments.site], sorted(os.sched_getaffinity(0))
    rates: dict[int, list[float]] = {1: [], 2: []}
    with serving(Saved(corpus.source)) as served:
        flags = ("--seeds", served.url(corpus.start), "--keywords", corpus.keywords, "--delay", 0)
        flags += ("--per-host", 16, "--scope", "seeds", "--max-pages", corpus.pages)
        for _ in range(3):
            for count, found in rates.items():
                run = measure(
                    (*CRAWL, *flags, *arguments.flags), served, cores=set(available[:count])
                )
                found.append(rate([it for it in run.samples if 0 < it.pages < run.pages]))
    one, two = median(rates[1]), median(rates[2])
    print(f"one core {one:.0f} pages/s, two cores {two:.0f}: {two / one:.2f} times")


def polite(arguments: argparse.Namespace) -> None:
    web = Generated(hosts=arguments.hosts, latency=0.2)
    ceiling = web.hosts / (1 + web.latency)  # the delay starts when a download ends
    for _ in range(3):
        with serving(web) as served, tempfile.TemporaryDirectory() as scratch:
            flags = (*seeds(served, Path(scratch)), *TOPIC, "--concurrency", 256, "--max-time", 50)
            run = measure((*CRAWL, *flags, *arguments.flags), served, home=Path(scratch))
        found = rate([it for it in run.samples if 10 < it.seconds < 50])
        print(f"{found:.0f} pages/s of {ceiling:.0f}: {found / ceiling:.1%};", end=" ")
        print(f"least gap {served.least_gap:.3f} s; {run.ms_per_page:.1f} CPU ms a page")


def queue(arguments: argparse.Namespace) -> None:
    chance, web = random.Random(0), Generated(hosts=2000, pages=10**9)
    with serving(web) as served, tempfile.TemporaryDirectory() as scratch:

        def new_urls(count: int) -> list[Candidate]:
            places = (
                (chance.randrange(web.pages), chance.randrange(web.hosts)) for _ in range(count)
            )
            urls = (served.url(f"/p/{page}", host) for page, host in places)
            return [
                Candidate(url, chance.random() / 2, 3, Reason(Code.LEARNED), LANE) for url in urls
            ]

        given = {"keywords": TOPIC[1], "delay": 0, "robots": "ignore", "seeds": served.url("/p/0")}
        folder, known, costs = Folder(Path(scratch, "out")), [], []
        for size in (SMALL_QUEUE, arguments.size):
            writer = Writer(folder, read_overrides(given), {})
            writer.db.execute("PRAGMA cache_size = -2000000")  # only to fill it sooner
            while writer.frontier.stats().queued < size:
                with writer.transaction():
                    for _ in range(10):
                        urls = new_urls(min(size // 10, 100_000))
                        known += urls[:: size // 50_000]
                        writer.frontier.add(urls)
            writer.close()
            writer = Writer(folder, {}, {})
            began = time.monotonic()
            rounds = [_costs(writer, new_urls(8000), chance.sample(known, 8000)) for _ in range(3)]
            costs.append({name: median(it[name] for it in rounds) for name in rounds[0]})
            print(f"{time.monotonic() - began:.1f} s by the clock, with waits for the disk")
            writer.close()
            known.clear()
            print(f"{size:,} queued, CPU µs:", *(f"{n} {it:.0f}" for n, it in costs[-1].items()))
        print("times:", *(f"{name} {costs[1][name] / it:.2f}" for name, it in costs[0].items()))
        print(f"all four: {sum(costs[1].values()) / sum(costs[0].values()):.2f} times")
        flags = ("--processes", 1, "--concurrency", 64, "--max-time", 60)
        run = measure((*CRAWL, *flags), served, home=Path(scratch))
        print(f"a crawl of it: {run.pages_per_second:.0f} pages/s, {run.megabytes:.0f} MB at most")
        print(f"its writer: {max(it.writer_megabytes for it in run.samples):.0f} MB at most")
        _startup(folder.path)


def _costs(writer: Writer, fresh: list[Candidate], known: list[Candidate]) -> dict[str, float]:
    """Each step has transactions of the size that eight pages give it, with their commits."""
    frontier, spent = writer.frontier, dict.fromkeys(("add", "lease", "complete", "rescore"), 0.0)

    def timed(name: str, work: Callable[[], Any], count: int) -> Any:
        began = time.process_time()
        with writer.transaction():
            result = work()
        spent[name] += (time.process_time() - began) / count * 1e6 / rounds
        return result

    def complete() -> None:
        for lease in leases:
            frontier.release(lease, Release(0, 0))
            frontier.complete(lease, Outcome(State.DONE, Reason(Code.DOWNLOADED), is_page=True))

    rounds, adding = len(fresh) // 80, iter(fresh)
    scores = (Score(it.url, random.random() / 2, LANE, Reason(Code.LEARNED)) for it in known)
    for _ in range(rounds):
        timed("add", lambda: frontier.add(islice(adding, 80)), 80)
        leases = timed("lease", lambda: frontier.lease(8), 8)
        timed("complete", complete, len(leases))
        timed("rescore", lambda: frontier.rescore(islice(scores, 80)), 80)
    return spent


def soak(arguments: argparse.Namespace) -> None:
    web = Generated(hosts=1000, latency=0.02, errors=0.005, slow=0.01, dead=0.02)
    with serving(web) as served, tempfile.TemporaryDirectory() as scratch:
        flags = (*seeds(served, Path(scratch)), *TOPIC, "--delay", 0.1, "--concurrency", 64)
        command = (*CRAWL, *flags, "--max-pages", arguments.pages, *arguments.flags)
        run = measure(command, served, home=Path(scratch), time_limit=4 * 3600)
        disk = sum(it.stat().st_size for it in Path(scratch).rglob("*") if it.is_file())
        _startup(Path(scratch, "out"))
    tenths = [_tenth(run, number) for number in range(10)]
    rates, memories = list(map(rate, tenths)), [median(it.megabytes for it in of) for of in tenths]
    print(f"{run.pages:,} pages, {run.ms_per_page:.1f} CPU ms each, {disk / 1e6:,.0f} MB on disk")
    for name, figures in (("pages/s", rates), ("MB", memories)):
        change = figures[-1] / figures[1] - 1
        print(name, *(f"{it:.0f}" for it in figures), f"- last against second: {change:+.1%}")


def _tenth(run: Run, number: int) -> list[Sample]:
    return [it for it in run.samples if number < 10 * it.pages / run.pages < number + 1]


def startup(_: argparse.Namespace) -> None:
    with serving(Generated(hosts=10)) as served, tempfile.TemporaryDirectory() as scratch:
        flags = (*seeds(served, Path(scratch)), *TOPIC, "--delay", 0, "--max-pages", 500)
        measure((*CRAWL, *flags), served, home=Path(scratch))
        _startup(Path(scratch, "out"))


def _startup(folder: Path) -> None:
    for words in (("--help",), ("status", folder)):
        times = []
        for _ in range(9):
            began = time.monotonic()
            subprocess.run((*FOCUSCRAWL, *words), check=True, capture_output=True)
            times.append(time.monotonic() - began)
        print(f"{words[0]}: {median(times):.2f} s")


def main() -> None:
    jobs = {job.__name__: job for job in (cores, polite, queue, soak, startup)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--site", choices=CORPORA, default="cppref", help="for cores")
    parser.add_argument("--hosts", type=int, default=250, help="for polite")
    parser.add_argument("--size", type=int, default=10_000_000, help="for queue")
    parser.add_argument("--pages", type=int, default=200_000, help="for soak")
    parser.add_argument("--flags", type=str.split, default=(), help="more for focuscrawl")
    arguments = parser.parse_args()
    if arguments.size < 2 * SMALL_QUEUE:
        parser.error(f"--size must be at least {2 * SMALL_QUEUE}")
    for name in arguments.jobs:
        jobs[name](arguments)


if __name__ == "__main__":
    main()
