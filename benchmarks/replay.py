"""Harvest rates in an offline replay of the product's own scoring.

python benchmarks/replay.py PACK TOPICS... [--web sparse] [--without PART] [--plot FILE]
"""

import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from crawling import Crawl, Pace, Web
from packs import Pack, Task, parser_for, url_of
from plot import harvest_plot
from sparse_web import BUDGET, SparseWeb

from focuscrawl.relevance.links import best_first, model
from focuscrawl.relevance.links.features import COVARIANCE, FEATURES
from focuscrawl.relevance.reader import TopicReader
from focuscrawl.relevance.reading import outlinks, slots_of
from focuscrawl.relevance.semantic.models import model_name

Course = tuple[Web, Task, int]  # with its page budget

# The ingredients that can be left out: features of the link model, and settings.
GROUPS = {
    "keywords": ("guess", "anchor", "context", "best_context"),
    "parents": ("parents", "parent_keywords", "sightings", "poor_parents", "rare", "closeness"),
    "words": ("anchor_lift", "best_word", "nearby_words", "word_yield", "ending_yield"),
    "siblings": ("neighbours", "parent_yield", "block_yield"),
    "places": ("host_yield", "folder_yield"),
    "menu": ("menu",),
}
SETTINGS = {
    "training": [(model, "COVARIANCE", 0 * COVARIANCE)],
    "noise": [(model, "NOISE_COST", 0), (best_first, "NOISE_COST", 0)],
}


def pack_courses(pack: Pack, tasks: Sequence[Task], hosts: int, paths: bool) -> Iterator[Course]:
    """Spread the pages over `hosts`, at their original paths if `paths` is set."""
    readings = pack.readings([task.topic for task in tasks])
    moved = {
        url_of(name): f"http://h{zlib.crc32(name.encode()) % hosts}.test/"
        + (f"{original.strip('/')}?{number}" if paths else f"p/{number}")
        for number, (name, _, original) in enumerate(pack.rows)
    }
    sources = {new: old for old, new in moved.items()}

    @cache
    def web(url: str):
        page = pack.pages[sources[url]]
        links = tuple(link._replace(url=moved[link.url]) for link in page.links)
        reading, slots = readings[sources[url]], slots_of([link.url for link in links])
        outline = reading.outline._replace(links=outlinks(slots))
        reading = replace(reading, outline=outline, links=replace(reading.links, urls=slots))
        return replace(page, url=url, links=links), reading

    for task in tasks:
        topic = replace(task.topic, seeds=tuple(moved[url] for url in task.topic.seeds))
        yield web, Task(topic, frozenset(moved[url] for url in task.wanted)), len(task.wanted)


def sparse_courses(pack: Pack, tasks: Sequence[Task]) -> Iterator[Course]:
    for task in tasks:
        site, reader = SparseWeb(pack.pages, task), TopicReader([task.topic])

        @cache
        def web(url: str, site: SparseWeb = site, reader: TopicReader = reader):
            return site.page(url), reader.read(site.page(url), links=True)

        yield web, site.task, BUDGET


def hits(course: Course, pace: Pace, order: int, **options: object) -> list[bool]:
    """Whether each fetch of the budget was on topic."""
    web, task, budget = course
    fetched = Crawl(web, task.topic, pace, **options).run(budget, order)
    return [url in task.wanted for url in fetched] + [False] * (budget - len(fetched))


@contextmanager
def left_out(ingredient: str) -> Iterator[None]:
    features = model.LinkModel.features
    kept = [name not in GROUPS.get(ingredient, ()) for name in FEATURES]
    with ExitStack() as stack:
        if not all(kept):
            stack.enter_context(
                patch.object(model.LinkModel, "features", lambda *it: features(*it) * kept)
            )
        for module, name, value in SETTINGS.get(ingredient, ()):
            stack.enter_context(patch.object(module, name, value))
        yield


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--web", choices=["pack", "paths", "sparse"], default="pack")
    parser.add_argument("--strategy", nargs="+", default=["learned"])
    parser.add_argument("--keywords", type=int, help="use only the first N")
    parser.add_argument("--semantic", metavar="MODEL", type=model_name)
    parser.add_argument("--hosts", type=int, default=1)
    parser.add_argument("--delay", type=float, default=0, help="one download at a time per host")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--without", nargs="+", default=[], choices=[*GROUPS, *SETTINGS])
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    args = parser.parse_args()
    groups = {file: args.pack.tasks(file, args.keywords) for file in args.topics}
    tasks = [task for group in groups.values() for task in group]
    if args.web == "sparse":
        courses = list(sparse_courses(args.pack, tasks))
    else:
        courses = list(pack_courses(args.pack, tasks, args.hosts, args.web == "paths"))
    pace = Pace(args.delay, 1) if args.delay else Pace()
    curves = {}
    trials = [(name, "") for name in args.strategy] + [("learned", part) for part in args.without]
    for order, part in trials:
        name, start = f"{order} without {part}" if part else order, time.process_time()
        with left_out(part):
            runs = {
                course[1].topic.name: [
                    hits(course, pace, n, strategy=order, semantic=args.semantic)
                    for n in range(args.runs)
                ]
                for course in courses
            }
        for file, group in groups.items():
            rates = {task.topic.name: mean(map(mean, runs[task.topic.name])) for task in group}
            each = ", ".join(f"{topic} {rate:.2f}" for topic, rate in rates.items())
            print(f"{name} on {file.name}: {mean(rates.values()):.3f} ({each})", flush=True)
        curves[name] = [run for some in runs.values() for run in some]
        cost = (time.process_time() - start) / sum(map(len, curves[name]))
        print(f"{name}: {1000 * cost:.2f} ms of CPU for each page", flush=True)
    if args.plot:
        drawn = {name: curves[name] for name in args.strategy}
        args.plot.write_text(harvest_plot(args.pack.name, drawn), encoding="utf-8")


if __name__ == "__main__":
    main()
