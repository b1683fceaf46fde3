"""What the learned strategy does on sites that are made to need one ingredient each."""

import io
import re

import numpy as np
import pytest

from focuscrawl.relevance.links.features import COVARIANCE, FEATURES
from focuscrawl.relevance.links.model import LinkModel
from support.subjects import SKY, article, home, prose
from support.web import page


def more(*paths):
    return [(path, "more") for path in paths]


def test_a_folder_that_pays_is_preferred_when_anchors_say_nothing(crawl):
    subjects = {"a": "bread", "b": "sky", "c": "rail"}
    routes = {f"/{f}/{n}": article(subjects[f], n) for n in range(20) for f in subjects}
    crawl.routes = {"/": home(more(*routes)), **routes}
    crawl.open(keywords=SKY).run(31)
    assert sum(path.startswith("/b/") for path in crawl.fetched) >= 17


def test_an_anchor_gains_by_ending_like_those_that_paid(crawl):
    stems = [a + b for a in ("bra", "sto", "cle", "mu") for b in ("do", "ki", "va", "ne", "po")]
    names = {
        stem + end: subject
        for stem in stems
        for end, subject in (("wick", "bread"), ("oid", "sky"), ("burg", "rail"))
    }
    crawl.routes = {f"/{n}": article(subject, n) for n, subject in enumerate(names.values())}
    crawl.routes["/"] = home([(f"/{n}", name) for n, name in enumerate(names)])
    crawl.open(keywords=SKY).run(31)
    assert len(crawl.kept()) >= 17


def test_noise_goes_last_but_is_fetched(crawl):
    links = [("/1", "Log in"), ("/share?u=1", "more"), ("/2", "分享到微博"), ("/3", "more")]
    crawl.routes = {path: article("office", path) for path, _ in links}
    crawl.routes["/"] = article("sky", links=links)
    crawl.open(keywords=SKY).run()
    assert crawl.fetched[1] == "/3"
    assert len(crawl.fetched) == 5


def test_a_page_rescores_as_few_urls_however_long_the_queue(crawl, monkeypatch):
    sizes, priorities, most = [], LinkModel.priorities, []
    monkeypatch.setattr(
        LinkModel, "priorities", lambda *it: sizes.append(len(it[1])) or priorities(*it)
    )
    for count in 1000, 3000:
        crawl.routes = {f"/{n}": article("sky", n) for n in range(count)}
        crawl.routes["/"] = home(more(*crawl.routes))
        crawl.open(f"out{count}", keywords=SKY).run(6)
        most.append(max(sizes[-5:]))
    assert max(most) < 600


def test_learned_words_keep_a_page_with_no_keyword_and_do_not_drift_from_it(crawl):
    learned = re.sub(SKY.replace(",", "|"), "nebula", prose("sky", 99))
    routes = {f"/{s}/{n}": article(s, n) for n in range(25) for s in ("sky", "bread", "rail")}
    routes["/unnamed"] = page(learned)
    # Each of these would teach the film words, if learned words alone could make a positive.
    routes |= {f"/mixed/{n}": page(f"{learned} {prose('film', n)}") for n in range(25)}
    routes["/film"] = article("film")
    crawl.routes = {"/": home(more(*routes)), **routes}
    crawl.open(keywords=SKY, strategy="bfs").run()
    assert "/unnamed" in crawl.kept()
    assert "/film" not in crawl.kept()


def variances(model):
    return np.diag(np.load(io.BytesIO(model.to_bytes()))["doubt"])


def test_ageing_raises_the_variance_but_not_above_the_prior(crawl):
    crawl.open(keywords=SKY).run()
    model = crawl.model()
    before = variances(model)
    model.halve()
    after = variances(model)
    assert after[list(FEATURES).index("bias")] > before[0]
    assert (after <= np.diag(COVARIANCE) + 1e-9).all()


def test_a_model_of_another_shape_is_refused():
    model = LinkModel()
    model.weights = model.weights[:-1]
    with pytest.raises(ValueError, match="reshape"):
        LinkModel.from_bytes(model.to_bytes())
