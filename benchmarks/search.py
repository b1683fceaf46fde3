"""Measure search: its speed on a large folder, and its recall and cost on a real crawl.

python benchmarks/search.py speed DIR --from SAVED... [--pages N]
python benchmarks/search.py recall SAVED

SAVED is a folder of saved HTML pages. `speed` builds DIR unless it holds a crawl.
"""

import argparse
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.frontier import Candidate, Outcome, Release, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import NO_REASON, Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.extract.analyze import analyze
from focuscrawl.query.search.files import IndexFiles
from focuscrawl.query.search.follower import Follower
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.query.search.tokens import PIECE, RUN
from focuscrawl.relevance.text.segmenters import load_segmenter
from focuscrawl.relevance.text.stopwords import STOP_WORDS
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.history import Recorder
from focuscrawl.storage.pages import kept_count, kept_pages
from focuscrawl.storage.saving import save_page
from focuscrawl.writer.writer import Writer

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.product import Product
from support.web import Reply, Site

HOSTS = 500
TOPICS = ("alpha", "beta", "gamma")


def build_folder(path, saved, count):
    """Make a stopped crawl of `count` kept pages on 500 hosts, with as many URLs queued.

    A page has the title and a random half of the lines of a saved page, and the same share of
    another's. Its date, topics and scores are random. There is no WARC file and no learnt model.
    """
    chance = random.Random(0)
    files = sorted(file for folder in saved for file in folder.rglob("*") if file.is_file())
    models = [analyze(file.read_bytes(), "") for file in files if file.suffix == ".html"]
    models = [(page.title, page.text.split("\n"), page.language) for page in models if page.text]
    with tempfile.TemporaryDirectory() as scratch:
        topics = [Path(scratch, f"{name}.toml") for name in TOPICS]
        for file in topics:
            file.write_text(f'name = "{file.stem}"\nkeywords = ["{file.stem}"]', encoding="utf-8")
        options = {"topic": list(map(str, topics)), "seeds": url_of(0), "strategy": "bfs"}
        # Whoever resumes the folder by mistake reaches nothing.
        options |= {"delay": 0, "robots": "ignore", "networks": "127.0.0.0/8"}
        writer = Writer(Folder(path), read_overrides(options), {})
    writer.begin()
    made = 0
    recorder = Recorder(writer.db, clock=lambda: made / 100)
    while missing := count - kept_count(writer.db):
        with writer.transaction(durable=False):
            for lease in writer.frontier.lease(min(HOSTS, missing)):
                made += 1
                links = (Candidate(url_of(2 * made - n), 0, lease.depth + 1) for n in (0, 1))
                outcome = Outcome(State.DONE, Reason(Code.DOWNLOADED), tuple(links), is_page=True)
                writer.frontier.release(lease, Release(0))
                writer.frontier.complete(lease, outcome)
                save_page(writer.db, made_up_page(lease.url, models, chance), None)
                recorder.tick()
    writer.end("stopped")
    writer.close()


def url_of(number):
    return f"http://site{number % HOSTS}.test/page/{number}"


def made_up_page(url, models, chance):
    (title, lines, language), (_, others, _) = chance.sample(models, 2)
    text = "\n".join([line for line in lines + others if chance.random() < 0.5] + [url])
    day = date(2015, 1, 1) + timedelta(chance.randrange(4000))
    page = Page(url, title, text, language, day.isoformat(), "utf-8", ())
    verdicts = {name: Verdict(chance.uniform(0, 0.6), 0.5, NO_REASON) for name in TOPICS}
    verdicts[chance.choice(TOPICS)] = Verdict(chance.uniform(0.5, 1), 0.5, NO_REASON)
    return FetchedPage(page, datetime.now(UTC), None, verdicts)


def index_anew(folder):
    shutil.rmtree(folder.index, ignore_errors=True)
    with folder.reading() as db:
        count = kept_count(db)
    began = time.process_time()
    Follower(folder).close(3600)
    spent = (time.process_time() - began) * 1000 / count
    size = IndexFiles(folder.index).size() / 1e6
    print(f"indexed {count} pages: {spent:.2f} ms of CPU each, {size:.0f} MB")


def sample_queries(folder, count):
    """Words are drawn from the pages' text, so common words are asked for most."""
    chance, cut = random.Random(1), load_segmenter("rjieba")
    with folder.reading() as db:
        texts = [row["text"] for row, _ in zip(kept_pages(db), range(2000), strict=False)]
    shapes = {
        "one word": "{0}",
        "two words": "{0} {2}",
        "OR": "{0} OR {2}",
        "NOT": "{0} -{2}",
        "phrase": '"{0} {1}"',
        "filtered": "{0} topic:alpha after:2020",
        "fuzzy": "{3}~1",
    }
    queries = {name: [] for name in shapes}
    while len(queries["fuzzy"]) < count:
        pieces = PIECE.findall(" ".join(w for w in chance.choice(texts).split() if w.isalnum()))
        words = [word for p in pieces for word in (cut(p, True) if RUN.match(p) else [p.lower()])]
        words = [word for word in words if len(word) > 1 and word not in STOP_WORDS]
        latin = [word for word in words if word.isascii() and word.isalpha() and len(word) > 3]
        if len(words) > 2 and latin:
            at = chance.randrange(len(words) - 1)
            chosen = (*words[at : at + 2], chance.choice(words), chance.choice(latin))
            for name, shape in shapes.items():
                queries[name].append(shape.format(*chosen))
    return queries


def speed(args):
    folder = Folder(args.folder)
    if not folder.has_crawl:
        build_folder(args.folder, args.saved, args.pages)
    if args.reindex or not (folder.index).exists():
        index_anew(folder)
        print(f"peak memory so far: {resource.getrusage(0).ru_maxrss / 1024:.0f} MB")
    queries = sample_queries(folder, 60)
    with closing(SearchIndex(folder)) as index:
        index.search("warm up", groups=True)
        for title, more in (
            ("10 hits with snippets", {}),
            ("20 hits with facets and groups", {"limit": 20, "facets": True, "groups": True}),
        ):
            print(f"{title}: median matches, CPU ms, wall ms; wall ms at the 95th percentile")
            timings = {name: [timed(index, q, more) for q in qs] for name, qs in queries.items()}
            timings["all"] = [timing for some in timings.values() for timing in some]
            for name, some in timings.items():
                matches, cpu, wall = map(statistics.median, zip(*some, strict=True))
                slow = statistics.quantiles([timing[2] for timing in some], n=20)[-1]
                print(f"  {name:10}{matches:8.0f}{cpu:8.1f}{wall:8.1f}{slow:8.1f}")


def timed(index, query, more):
    cpu, wall = time.process_time(), time.perf_counter()
    total = index.search(query, **more).total
    return total, (time.process_time() - cpu) * 1000, (time.perf_counter() - wall) * 1000


def recall(args):
    """Crawl the saved pages over loopback, and compare search with a scan of the export."""
    routes = {
        f"/{quote(file.relative_to(args.saved).as_posix())}": Reply(file.read_bytes())
        for file in args.saved.rglob("*.html")
    }
    site = Site(routes)
    with tempfile.TemporaryDirectory() as home:
        product, seeds = Product(Path(home)), Path(home, "seeds.txt")
        seeds.write_text("\n".join(map(site.url, routes)), encoding="utf-8")
        crawl = product.start_crawl("--seeds", seeds, "--scope", "seeds", "--per-host", 4)
        product.finish(crawl, seconds=900)
        site.close()
        rows = product.export()
        index_anew(Folder(product.out))
        with closing(SearchIndex(Folder(product.out))) as index:
            found = {w: {hit.url for hit in index.search(w, limit=10**6).hits} for w in args.words}
    for word, urls in found.items():
        holders = {row["url"] for row in rows if word in row["text"]}
        twins = [other for other in found if other != word and found[other] == urls]
        print(
            f"{word}: {len(urls)} hits; {len(urls & holders)} of the {len(holders)} pages that "
            f"hold it; the same hits as: {', '.join(twins) or 'no other word'}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("speed")
    job.add_argument("folder", type=Path)
    job.add_argument("--from", dest="saved", type=Path, nargs="+", default=[])
    job.add_argument("--pages", type=int, default=100_000)
    job.add_argument("--reindex", action="store_true", help="also if DIR has an index")
    job.set_defaults(run=speed)
    job = jobs.add_parser("recall")
    job.add_argument("saved", type=Path)
    job.add_argument("--words", nargs="+", default=["互斥", "条件变量", "條件變量"])
    job.set_defaults(run=recall)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
