"""A verdict depends on the stored pages, the topic and the labels, and on nothing else."""

import random
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.node.reprocess import reprocess
from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.writer.learning import sampling
from support.dryweb import DryWeb, words
from support.subjects import SKY, WORDS, home, magazine, paths, prose
from support.web import page, redirect
from support.writers import HOME, DryCrawl

COUNT = 40
PATHS = [f"/{number}" for number in range(COUNT)]
ORDERS = st.permutations(PATHS)
LABELS = st.dictionaries(st.sampled_from(PATHS), st.booleans(), max_size=3)


def shaded_site(seed):
    """Its pages run from wholly on topic to wholly off, so that many are near the threshold."""
    chance, routes = random.Random(seed), {}
    for number, path in enumerate(PATHS):
        other = WORDS[chance.choice(["bread", "rail", "film"])].split()
        weights = [(number / COUNT) ** 3] * 10 + [0.5] * 10
        text = " ".join(chance.choices(WORDS["sky"].split() + other, weights, k=60))
        links = [f"http://elsewhere.test/{chance.randint(number, number + 5)}" for _ in range(3)]
        routes[path] = page(f"{text}. {words((seed, number), 2)}", links, f"Page {number}")
    return routes | {PATHS[0]: routes[PATHS[25]]}  # a copy


@contextmanager
def dry_crawl(routes):
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "AT_RANDOM", 25)  # so that the sample is only a part of the pages
        patch.setattr(sampling, "STRONGEST", 6)
        crawl = DryCrawl(Path(folder), routes)
        yield crawl
        crawl.close()


def fetch(crawl, order):
    for path in order:
        if crawl.writer is None:
            crawl.open(seeds=path, keywords="comet", scope="seeds")
        with crawl.writer.transaction(durable=False):
            crawl.writer.add_seeds([HOME + path])
        crawl.run(1)


@settings(max_examples=12, deadline=None)
@given(st.integers(0, 99), ORDERS, LABELS, st.integers(1, COUNT), st.booleans())
def test_any_order_of_arrival_gives_the_same_verdicts(seed, order, labels, pause, is_killed):
    with dry_crawl(shaded_site(seed)) as crawl:
        fetch(crawl, PATHS)
        crawl.run()
        for path, yes in labels.items():
            crawl.label(path, yes)
        expected = crawl.verdicts()
    with dry_crawl(shaded_site(seed)) as crawl:
        fetch(crawl, order[:pause])
        crawl.kill() if is_killed else crawl.run()
        crawl.open(seeds=None)
        for path, yes in reversed(labels.items()):
            crawl.label(path, yes)
        fetch(crawl, order[pause:])
        crawl.run()
        assert crawl.verdicts() == expected
    assert len({it["topic"].score for it in expected.values()}) > COUNT / 4


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 99), ORDERS, LABELS)
def test_judging_again_changes_nothing(seed, order, labels):
    with dry_crawl(shaded_site(seed)) as crawl:
        fetch(crawl, order)
        for path, yes in labels.items():
            crawl.label(path, yes)
        crawl.run()
        before = crawl.verdicts(), crawl.cursor
        for _ in range(2):
            crawl.writer.db.execute("DELETE FROM meta WHERE name = 'judged'")  # or it is skipped
            assert list(reprocess(crawl.open(seeds=None).writer))[-1]["read"] == COUNT
            assert (crawl.verdicts(), crawl.cursor) == before


@pytest.mark.parametrize("seed", range(3))
def test_small_edits_and_moves_flip_no_verdict(tmp_path, seed):
    site = shaded_site(seed) | {"/": home(PATHS[1:])}
    web = DryWeb(tmp_path, site).crawl(keywords="comet", scope="seeds")
    kept = set(web.rows())
    assert 3 < len(kept) < COUNT - 3
    for path in PATHS[1:]:
        site[path].body = site[path].body.replace("</p>", " This was added today.</p>", 1)
    assert web.recrawl(days=1, recrawl="all") == dict.fromkeys(kept, "changed")

    for path in sorted(kept)[::2]:
        site[f"/new{path}"], site[path] = site[path], redirect(f"/new{path}", 301)
    web.recrawl(days=1, recrawl="all")
    assert {path.removeprefix("/new") for path in web.rows()} == kept
    web.close()


def test_late_verdicts_keep_to_max_kept_and_take_any_room_that_comes(crawl):
    unnamed = {f"/u/{n}": page(prose("sky", 50 + n).replace("comet", "nebula")) for n in range(15)}
    crawl.routes = magazine(sky=20, bread=20, rail=20) | unnamed
    crawl.routes["/"] = home([*unnamed, "/bread/0", "/rail/0", "/sky/0"])
    crawl.open(keywords="comet", strategy="bfs").run()
    everything = crawl.kept()
    assert everything == paths("sky", 20) | set(unnamed)

    for most in 1, 5, 12:
        crawl.open(f"at most {most}", keywords="dough", strategy="bfs").run()
        crawl.edit(keywords="comet", max_kept=most)
        assert len(crawl.kept()) == most
        waiting = min(everything - crawl.kept())
        assert crawl.why(waiting).rule == "it is on topic, but --max-kept is reached"
        for label, count in (True, most + 1), (None, most):
            crawl.label(waiting, label)
            assert len(crawl.kept()) == count
        crawl.edit(max_kept=100)
        assert crawl.kept() == everything


def test_the_pages_judged_for_each_one_fetched_do_not_grow_with_the_folder(crawl, monkeypatch):
    judged, verdicts = [], Classifier.verdicts
    monkeypatch.setattr(
        Classifier, "verdicts", lambda *it: judged.append(len(it[2])) or verdicts(*it)
    )
    crawl.routes = magazine(sky=200, bread=200)
    crawl.open(keywords=SKY).run()
    assert 2 * 400 < sum(judged) < 6 * 400
