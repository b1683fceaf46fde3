"""A simulated month of a changing site: adaptive recrawl against a fixed interval.

python benchmarks/recrawl.py [--pages N] [--seed N] [--mix NAME...]

The product's own writer runs `recrawl --watch` on a test clock. Pages change at random, each at its
own rate. Freshness is the share of pages whose stored text is the live one, averaged over the
month. The fixed interval is the longest that is as fresh on the very same changes.
"""

import argparse
import random
import sys
import tempfile
from bisect import bisect_right
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.dryweb import DAY, DryWeb, story, words

DAYS = 30
STEPS_PER_DAY = 48
# The mean days between a page's changes, to the share of pages that have it.
MIXES = {
    "mostly still": {0.25: 0.02, 1: 0.08, 7: 0.10, 30: 0.15, None: 0.65},
    "even": {0.25: 0.2, 1: 0.2, 7: 0.2, 30: 0.2, None: 0.2},
    "all weekly": {7: 1.0},
}


def changes_of(mix, pages, dice):
    """Return each page's times of change, in days."""

    def times(mean):
        now = 0.0
        while mean and (now := now + dice.expovariate(1 / mean)) < DAYS:
            yield now

    means = [mean for mean, share in mix.items() for _ in range(round(share * pages))]
    return {f"/{number}": list(times(mean)) for number, mean in enumerate(means)}


def freshness(changes, visits):
    fresh = 0.0
    for path, times in changes.items():
        for start, end in zip(visits[path], [*visits[path][1:], DAYS], strict=True):
            following = bisect_right(times, start)
            fresh += min([end, *times[following : following + 1]]) - start
    return fresh / DAYS / len(changes)


def adaptive(changes):
    """Return the times at which the folder was seen to hold each page's live text after a visit."""
    visits = {path: [] for path in changes}
    with tempfile.TemporaryDirectory() as home:
        web = DryWeb(Path(home))
        start = web.now

        def today():
            return (web.now - start) / DAY

        def edition(path):
            return " " + words((path, bisect_right(changes[path], today())), 1)

        def note_visits():
            for path in web.asked:
                query = "SELECT text FROM pages WHERE url = 'http://site.test' || ?"
                (text,) = web.writer.db.execute(query, (path,)).fetchone()
                assert text.endswith(edition(path)), f"{path} was visited, and is still stale"
                visits[path].append(today())
            web.asked.clear()

        web.routes = {"*": lambda path: story(path, more=edition(path))}
        web.crawl(" ".join(changes))
        note_visits()
        web.open(recrawl="due", watch="yes")
        for _ in range(DAYS * STEPS_PER_DAY - 1):
            web.now += DAY / STEPS_PER_DAY
            web.run()
            note_visits()
        web.close()
    return visits


def fixed(changes, revisits):
    """The visits are spread evenly over the month, which is the best that one interval can do."""
    return dict.fromkeys(changes, tuple(DAYS * n / (revisits + 1) for n in range(revisits + 1)))


def compare(mix, pages, seed):
    """Return the adaptive freshness, its revisits per page, and those of the fixed interval."""
    changes = changes_of(mix, pages, random.Random(seed))
    visits = adaptive(changes)
    fresh = freshness(changes, visits)
    needed = next(n for n in range(2000) if freshness(changes, fixed(changes, n)) >= fresh)
    return fresh, sum(map(len, visits.values())) / len(visits) - 1, needed


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mix", nargs="+", choices=MIXES, default=list(MIXES))
    args = parser.parse_args()
    for name in args.mix:
        fresh, ours, theirs = compare(MIXES[name], args.pages, args.seed)
        print(
            f"{name}: freshness {fresh:.3f} with {ours:.1f} revisits a page; a fixed interval"
            f" needs {theirs}, so the ratio is {ours / theirs:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
