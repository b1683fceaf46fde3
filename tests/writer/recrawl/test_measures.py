"""The benchmarks of recrawl and duplicates, at a small size."""

import random
import runpy
import tarfile

from support.shared import ROOT, SHARED, needs_shared


def test_an_adaptive_month_is_as_fresh_as_a_fixed_one_with_half_the_requests():
    month = runpy.run_path(ROOT / "benchmarks/recrawl.py")
    _, adaptive, fixed = month["compare"](month["MIXES"]["mostly still"], pages=100, seed=1)
    assert adaptive <= fixed / 2


@needs_shared
def test_edited_copies_of_real_articles_are_found_and_nothing_else(tmp_path):
    with tarfile.open(SHARED / "testweb/data/articles.tar.xz") as pack:
        pack.extractall(tmp_path, filter="data")
    bench = runpy.run_path(ROOT / "benchmarks/duplicates.py")
    tally = bench["measure"](bench["collection"](tmp_path, 300, random.Random(1)))
    assert tally["found"] >= 0.95 * tally["copies"] > 40
    assert tally["right"] >= 0.95 * tally["marked"]
