"""Compare focuscrawl with its peers, on saved sites served on loopback.

The peers are installed into an environment of their own on first use. Each figure is a median, and
the crawlers take turns, so that a slow minute of the machine falls on all of them.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from measuring import CRAWL, Run, measure
from webs import Saved, Served, serving

HERE = Path(__file__).resolve().parent
PACKS = HERE.parents[1] / "shared/testweb/data"
CONCURRENCY = 16


class Corpus(NamedTuple):
    source: Path
    start: str
    keywords: str
    pages: int


CORPORA = {
    "postgresql": Corpus(
        Path("/usr/share/doc/postgresql-doc-15/html"), "/index.html",
        "replication,standby,backup,recovery,write-ahead log", 1100,
    ),
    "python": Corpus(
        Path("/usr/share/doc/python3.11/html"), "/index.html",
        "socket,network,protocol,server,connection", 500,
    ),
    "cppref": Corpus(
        PACKS / "cppref.tar.xz", "/p/f6013a00b3.html", "线程,互斥,锁,条件变量,原子", 2000,
    ),
    "wiki": Corpus(PACKS / "wiki.tar.xz", "/p/Bird.html", "bird,feather,plumage,nest,beak", 2000),
}  # fmt: skip
CRAWLERS = ("focuscrawl", "scrapy-links", "scrapy-topic", "crawlee", "crawl4ai", "wget2")


def peers_python(folder: Path) -> Path:
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        needs = HERE / "peers/requirements.txt"
        subprocess.run([folder / "bin/pip", "install", "--quiet", "-r", needs], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def run(name: str, corpus: Corpus, served: Served, arguments: argparse.Namespace) -> Run:
    start, pages = served.url(corpus.start), corpus.pages
    if name == "focuscrawl":
        flags = ("--seeds", start, "--keywords", corpus.keywords, "--max-pages", pages)
        pace = ("--delay", 0, "--per-host", CONCURRENCY, "--scope", "seeds")
        return measure((*CRAWL, *flags, *pace, *arguments.flags), served)
    if name == "wget2":
        flags = ("-q", "-r", "-l", 0, "--follow-tags=a/href", f"--max-threads={CONCURRENCY}")
        return measure(("wget2", *flags, start), served, stop_at=pages)
    script, _, variant = name.partition("-")
    program = (peers_python(arguments.peers), HERE / f"peers/with_{script}.py")
    keywords = corpus.keywords if variant == "topic" else ""
    return measure((*program, start, pages, CONCURRENCY, keywords), served)


def compare(name: str, corpus: Corpus, arguments: argparse.Namespace) -> None:
    runs: dict[str, list[Run]] = {crawler: [] for crawler in arguments.crawlers}
    with serving(Saved(corpus.source)) as served:
        for _ in range(arguments.runs):
            for crawler, done in runs.items():
                done.append(found := run(crawler, corpus, served, arguments))
                print(f"{name}, {crawler}: {found.ms_per_page:.1f} ms", file=sys.stderr)
    print(f"\n| {name} | Pages | kB a page | CPU ms a page | Times the first | Pages/s | Peak MB |")
    print("|---" * 7 + "|")
    costs = {crawler: median(it.ms_per_page for it in done) for crawler, done in runs.items()}
    for crawler, done in runs.items():
        pages, size, rate, memory = (
            median(getattr(it, figure) for it in done)
            for figure in ("pages", "kilobytes_per_page", "pages_per_second", "megabytes")
        )
        times = costs[crawler] / costs[arguments.crawlers[0]]
        cost = f"{size:.0f} | {costs[crawler]:.1f} | {times:.2f}"
        print(f"| {crawler} | {pages:,.0f} | {cost} | {rate:,.0f} | {memory:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", help=f"of {', '.join(CORPORA)}; or a folder of pages")
    parser.add_argument("--start", default="/index.html", help="for a folder")
    parser.add_argument("--keywords", default="example", help="for a folder")
    parser.add_argument("--pages", type=int, help="for each crawler")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--crawlers", type=lambda text: text.split(","), default=CRAWLERS)
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache/focuscrawl-peers")
    parser.add_argument("--flags", type=str.split, default=(), help="more for focuscrawl")
    arguments = parser.parse_args()
    if unknown := set(arguments.crawlers) - set(CRAWLERS):
        parser.error(f"{min(unknown)} is not one of {', '.join(CRAWLERS)}")
    if "wget2" in arguments.crawlers and not shutil.which("wget2"):
        parser.error("wget2 is missing; install it, or leave it out of --crawlers")
    for name in arguments.sites or CORPORA:
        corpus = CORPORA.get(name) or Corpus(Path(name), arguments.start, arguments.keywords, 1000)
        if corpus.source.exists():
            compare(name, corpus._replace(pages=arguments.pages or corpus.pages), arguments)
        else:
            print(f"\n{name} is left out: there is no {corpus.source}")


if __name__ == "__main__":
    main()
