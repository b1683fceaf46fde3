"""Measure the console: how fast it answers on a large folder, and what it costs a running crawl.

python benchmarks/console.py answers DIR
python benchmarks/console.py drag SAVED [--pairs N]

`benchmarks/search.py speed` makes DIR. SAVED is a folder of saved HTML pages.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

import psutil
from search import sample_queries

from focuscrawl.store.folder import Folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.console import Console, chromium
from support.web import Reply, Site


def cpu_of(*processes):
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:2])
    return total


def answers(args):
    words = [q for some in sample_queries(Folder(args.folder), 30).values() for q in some]
    as_shown = {"limit": 20, "facets": True, "groups": True}
    jobs = {
        "live view": ("live", [{}] * 100),
        "review, close calls": ("pages", [{"show": "unsure"}] * 30),
        "search, 10 hits": ("search", [{"q": q} for q in words]),
        "search, 20 hits, facets, groups": ("search", [{"q": q, **as_shown} for q in words]),
    }
    with closing(Console(args.folder.resolve())) as console:
        (crawl,) = console.get("crawls")["crawls"]
        path, server = f"crawls/{crawl['name']}", psutil.Process(console.process.pid)
        while console.get(f"{path}/search", q="warm up", groups=True)["behind"]:
            pass
        print(f"{crawl['status']['kept']:,} pages; ms over HTTP: median, 95th percentile, mean CPU")
        for title, (route, queries) in jobs.items():
            cpu, walls = cpu_of(server), []
            for query in queries:
                began = time.perf_counter()
                console.get(f"{path}/{route}", **query)
                walls.append((time.perf_counter() - began) * 1000)
            cpu = (cpu_of(server) - cpu) * 1000 / len(queries)
            median, slow = statistics.median(walls), statistics.quantiles(walls, n=20)[-1]
            print(f"  {title:34}{median:8.1f}{slow:8.1f}{cpu:8.1f}")


def drag(args):
    """Crawl at full speed in pairs of runs, with and without the live view open in Chromium."""
    routes = {
        f"/{quote(file.relative_to(args.saved).as_posix())}": Reply(file.read_bytes())
        for file in sorted(args.saved.rglob("*.html"))
    }
    with (
        closing(Site(routes)) as site,
        tempfile.TemporaryDirectory() as home,
        closing(Console(Path(home, "crawls"))) as console,
        chromium() as browser,
    ):
        settings = {"seeds": list(map(site.url, routes)), "keywords": [args.keywords], "delay": 0}
        settings |= {"scope": "seeds", "per_host": 4, "max_pages": args.pages}
        ratios = []
        print("run, pages/s, and the share of one core used by the console and by Chromium")
        for pair in range(args.pairs):
            order = (False, True) if pair % 2 else (True, False)
            rates = {watch: one_run(console, browser, settings, watch) for watch in order}
            ratios.append(rates[True] / rates[False])
    spread = ", ".join(f"{1 - ratio:+.1%}" for ratio in sorted(ratios, reverse=True))
    print(f"slower by a median of {1 - statistics.median(ratios):+.1%} ({spread})")


def one_run(console, browser, settings, is_watched):
    server = psutil.Process(console.process.pid)
    with closing(browser.new_context()) as context:
        tab = context.new_page()
        tab.goto(console.link)
        name = console.post("crawls", **settings)["name"]
        tab.goto(f"{console.origin}/#/c/{name}" if is_watched else "about:blank")
        if is_watched:
            tab.wait_for_selector(".totals")
        painters = [p for p in psutil.Process().children(recursive=True) if is_chromium(p)]
        began, spent = time.monotonic(), (cpu_of(server), cpu_of(*painters))
        while (console.folder / name / "running").exists():
            time.sleep(0.1)
        seconds = time.monotonic() - began
        shares = (cpu_of(server) - spent[0]) / seconds, (cpu_of(*painters) - spent[1]) / seconds
    last = console.get(f"crawls/{name}/live")["history"][-1]
    rate = last["fetched"] / last["seconds"]
    title = "watched" if is_watched else "unwatched"
    print(f"  {title:10}{rate:8.1f}{shares[0]:8.1%}{shares[1]:8.1%}", flush=True)
    return rate


def is_chromium(process):
    with suppress(psutil.Error):
        return "chrom" in process.name()
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("answers")
    job.add_argument("folder", type=Path)
    job.set_defaults(run=answers)
    job = jobs.add_parser("drag")
    job.add_argument("saved", type=Path)
    job.add_argument("--keywords", default="线程,thread")
    job.add_argument("--pages", type=int, default=3000)
    job.add_argument("--pairs", type=int, default=5)
    job.set_defaults(run=drag)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
