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

from focuscrawl.storage.folder import Folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.console import Console, chromium
from support.web import Reply, Site

TURN = 2.0  # seconds
HIDE = "value => void Object.defineProperty(document, 'hidden', { value, configurable: true })"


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
    """Crawl at full speed, while the live view in Chromium is in turn watched and hidden.

    A hidden tab asks for nothing. Short turns cancel more of a machine's noise than whole runs.
    """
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
        tab, pairs = browser.new_page(), []
        tab.goto(console.link)
        while len(pairs) < args.pairs:
            name = console.post("crawls", scope="seeds", per_host=4, **settings)["name"]
            tab.goto(f"{console.origin}/#/c/{name}")
            tab.wait_for_selector(".chart svg")
            while len(pairs) < args.pairs and (console.folder / name / "running").exists():
                order = (True, False) if len(pairs) % 2 else (False, True)
                pair = {is_seen: one_turn(console, site, tab, is_seen) for is_seen in order}
                pairs += [pair] * (console.folder / name / "running").exists()
        for title, is_seen in ("watched", True), ("hidden", False):
            rate, server, painter = map(
                statistics.mean, zip(*(p[is_seen] for p in pairs), strict=True)
            )
            shares = f"console {server:.1%}, Chromium {painter:.1%}"
            print(f"{title}: {rate:.1f} pages/s; of one core: {shares}")
    losses = [(pair[False][0] - pair[True][0]) / rate for pair in pairs]
    doubt = 2 * statistics.stdev(losses) / len(losses) ** 0.5
    print(f"slower by {statistics.mean(losses):+.1%} ± {doubt:.1%} (two standard errors)")


def one_turn(console, site, tab, is_seen):
    """Return pages per second, and the share of a core that the console and Chromium used."""
    server = psutil.Process(console.process.pid)
    painters = list(filter(is_chromium, psutil.Process().children(recursive=True)))

    def figures():
        return time.monotonic(), len(site.hits), cpu_of(server), cpu_of(*painters)

    tab.evaluate(HIDE, not is_seen)
    before = figures()
    time.sleep(TURN)
    seconds, *gains = (now - then for now, then in zip(figures(), before, strict=True))
    return [gain / seconds for gain in gains]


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
    job.add_argument("--pairs", type=int, default=100, help="of turns")
    job.set_defaults(run=drag)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
