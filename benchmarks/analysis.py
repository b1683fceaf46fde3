"""Measure page analysis: CPU time per page, and how it grows with the size of a page.

python benchmarks/analysis.py FOLDER...    the HTML files under each folder
python benchmarks/analysis.py --growth     ordinary and hostile bodies at 30 and 300 kB
"""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path

from focuscrawl.core.page import UnreadableError
from focuscrawl.extract.analyze import analyze

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.shapes import HOSTILE, ORDINARY


def per_page(folder, sample):
    """Each page is analysed once, so that no cache has seen it."""
    paths = sorted(folder.rglob("*.html"))
    paths = paths[:: max(len(paths) // sample, 1)]
    if not paths:
        raise SystemExit(f"{folder}: no HTML files")
    bodies = [path.read_bytes() for path in paths]
    start = time.thread_time()
    for path, body in zip(paths, bodies, strict=True):
        analyze(body, f"http://site.test/{path.relative_to(folder)}", "text/html")
    each = (time.thread_time() - start) / len(paths)
    size = sum(map(len, bodies)) / len(paths)
    print(f"{folder}: {len(paths)} pages of {size / 1000:.0f} kB, {each * 1000:.2f} ms each")


def cost(body):
    """Return the least CPU time of three tries, in seconds."""
    times = []
    for _ in range(3):
        start = time.thread_time()
        with suppress(UnreadableError):
            analyze(body, "http://site.test/a.html")
        times.append(time.thread_time() - start)
    return min(times)


def growth():
    for name, make in (ORDINARY | HOSTILE).items():
        small, large = cost(make(30_000)), cost(make(300_000))
        print(f"{name:22} {small * 1000:7.1f} ms {large * 1000:7.1f} ms {large / small:5.1f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--sample", type=int, default=200, help="about how many pages of each")
    parser.add_argument("--growth", action="store_true")
    args = parser.parse_args()
    for folder in args.folders:
        per_page(folder, args.sample)
    if args.growth:
        growth()


if __name__ == "__main__":
    main()
