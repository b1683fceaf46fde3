"""Measure the precision and recall of near-duplicate detection, through a real crawl folder.

python benchmarks/duplicates.py FOLDER... [--pages N] [--seed N] [--show]

Each FOLDER holds the saved HTML pages of one site, which are one another's same-template
neighbours: no two are duplicates unless their texts are equal. A run of them in order of title is
taken, since the closest neighbours have like titles. One in four gets an edited copy in other
markup, half of them on the same host.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from focuscrawl.config.overrides import read_overrides
from focuscrawl.extract.analyze import analyze
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.saving import save_page
from focuscrawl.writer.writer import Writer

WORD = re.compile(r"[A-Za-z]+|[\u4e00-\u9fff]{1,2}")
LEAST_COPIED = 300  # characters


def reworded(share):
    def edit(title, text, other, dice):
        spare = WORD.findall(other) or ["word"]
        return title, WORD.sub(
            lambda w: dice.choice(spare) if dice.random() < share else w[0], text
        )

    return edit


def with_credits(title, text, other, dice):
    return f"{title} - Daily Digest", f"From our partners, 3 May\n{text}\n责任编辑：转载请注明出处"


def with_reworded_headline(title, text, other, dice):
    word = dice.choice(WORD.findall(title) or [""])
    return title.replace(word, dice.choice(("latest", "major", "最新")), 1), f"{text} (updated)"


def with_new_passage(title, text, other, dice):
    at = dice.randrange(len(text))
    return title, f"{text[:at]}\n{other[: len(text) // 10]}\n{text[at:]}"


def reordered(title, text, other, dice):
    first, *rest = text.split("\n")
    return title, "\n".join([first, *dice.sample(rest, len(rest))])


EDITS = {
    "other markup": lambda title, text, other, dice: (title, text),
    "credits added": with_credits,
    "new title": lambda title, text, other, dice: ("Worth reading this week", text + " (ends)"),
    "headline reworded": with_reworded_headline,
    "1% of words changed": reworded(0.01),
    "5% of words changed": reworded(0.05),
    "numbers changed": lambda title, text, other, dice: (title, text.replace("1", "7")),
    "a tenth added": with_new_passage,
    "last fifth cut": lambda title, text, other, dice: (title, text[: len(text) * 4 // 5]),
    "paragraphs reordered": reordered,
}


def republished(url, title, text):
    body = "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))
    menu = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
    html = f"<title>{escape(title)}</title>{menu}<article>{body}</article><footer>© Us</footer>"
    return analyze(html.encode(), url, "text/html; charset=utf-8")


def collection(folder, count, dice):
    """Return the pages in random order, each with its family and with its edit, if it is a copy."""
    files = sorted(folder.rglob("*.html"))
    pages = [analyze(f.read_bytes(), f"http://site.test/{n}") for n, f in enumerate(files)]
    pages = sorted((page for page in pages if page.text), key=lambda page: page.title)
    start = dice.randrange(max(len(pages) - count, 1))
    pages = pages[start : start + count]
    items = [(page, page.text, None) for page in pages]
    long = [page for page in pages if len(page.text) >= LEAST_COPIED]
    for n, page in enumerate(dice.sample(long, len(long) // 4)):
        name = list(EDITS)[n % len(EDITS)]
        edited = EDITS[name](page.title, page.text, dice.choice(long).text, dice)
        url = f"http://{dice.choice(('site', 'other'))}.test/copy/{n}"
        items.append((republished(url, *edited), page.text, name))
    dice.shuffle(items)
    return items


def originals(pages):
    """Store the pages, and return each one's original, as a position, and the CPU time."""
    with tempfile.TemporaryDirectory() as home:
        writer = Writer(
            Folder(Path(home, "out")), read_overrides({"seeds": "http://site.test/"}), {}
        )
        started = time.process_time()
        with writer.transaction(durable=False):
            for page in pages:
                save_page(writer.db, FetchedPage(page, datetime.now(UTC)), None)
        spent = time.process_time() - started
        found = writer.db.execute("SELECT coalesce(original, id) - 1 FROM pages ORDER BY id")
        positions = [position for (position,) in found]
        writer.close()
    return positions, spent


def measure(items, show=False):
    pages, families, edits = zip(*items, strict=True)
    groups, spent = originals(pages)
    tally = Counter(pages=len(pages), ms=1000 * spent)
    for at, group in enumerate(groups):
        if group != at:
            is_right = families[group] == families[at]
            tally.update(marked=1, right=is_right)
            if show and not is_right:
                print(f"  wrongly joined: {pages[at].title!r} and {pages[group].title!r}")
    real = {(families[at], groups[at]) for at, edit in enumerate(edits) if edit is None}
    for at, edit in enumerate(edits):
        if edit:
            is_found = (families[at], groups[at]) in real
            tally.update({"copies": 1, "found": is_found, edit: 1, (edit, "found"): is_found})
            if show and not is_found:
                print(f"  missed ({edit}): {pages[at].url} {pages[at].title!r}")
    return tally


def line(name, tally):
    precision, recall = tally["right"] / max(tally["marked"], 1), tally["found"] / tally["copies"]
    return (
        f"{name}: {tally['pages']:,} pages, {tally['copies']:,} copies, precision {precision:.3f},"
        f" recall {recall:.3f}, {tally['ms'] / tally['pages']:.2f} ms to store a page"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--pages", type=int, default=5000, help="of each folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    args = parser.parse_args()
    total = Counter()
    for folder in args.folders:
        tally = measure(collection(folder, args.pages, random.Random(args.seed)), args.show)
        print(line(folder, tally), flush=True)
        total += tally
    print(line("all", total))
    for name in EDITS:
        print(f"  {name}: recall {total[name, 'found'] / max(total[name], 1):.3f}")


if __name__ == "__main__":
    main()
