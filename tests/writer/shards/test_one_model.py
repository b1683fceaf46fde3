"""The shards of a crawl learn as one."""

import numpy as np
import pytest

from focuscrawl.query.judging import has_judged
from focuscrawl.relevance.reading import slots_of
from focuscrawl.storage.view import viewing
from focuscrawl.writer.learning import sampling
from focuscrawl.writer.learning.questions import questions
from support.dry_shards import SITES
from support.subjects import BREAD, SKY, WORDS, article
from support.writers import DryCrawl


def url_of(subject, number):
    """Nearly every link leads to another shard, and each shard has few pages of a subject."""
    return f"{SITES[number % 4]}/{subject}/{number}"


KEYWORDS = f"keywords = {SKY.split(',')}"
SUBJECTS = ("sky", "bread", "rail")
SEEDS = [url_of(subject, 0) for subject in SUBJECTS]
ROUTES = {
    url_of(subject, number): article(
        subject,
        number,
        [(url_of(subject, it), WORDS[subject].split()[it]) for it in range(number + 1, 8)[:3]],
    )
    for subject in SUBJECTS
    for number in range(8)
}


@pytest.fixture
def crawl(sharded):
    sharded.routes.update(ROUTES)
    return sharded


@pytest.fixture
def alone(tmp_path):
    dry = DryCrawl(tmp_path, ROUTES)
    yield dry.open(
        seeds=None,
        topic=dry.topic_file(f"seeds = {SEEDS}\n{KEYWORDS}"),
        scope="web",
    )
    dry.close()


def open_for_the_sky(crawl, more=KEYWORDS):
    return crawl.open(topic=crawl.top.topic_file(f"seeds = {SEEDS}\n{more}"))


def test_verdicts_are_those_of_one_machine_also_after_a_label_and_an_edit(
    crawl, alone, monkeypatch
):
    monkeypatch.setattr(sampling, "AT_RANDOM", 12)
    monkeypatch.setattr(sampling, "STRONGEST", 5)
    alone.run()
    open_for_the_sky(crawl).run()
    assert len(alone.verdicts()) == 24
    assert crawl.verdicts() == alone.verdicts()
    with viewing(crawl.folder) as view:
        asked = questions(view, "sky", 4, frozenset())
    assert asked == questions(alone.writer.db, "sky", 4, frozenset()) != []

    before = crawl.verdicts()
    for each in (alone, crawl.shards[1]):
        with each.writer.transaction():
            each.writer.label("sky", {url_of("bread", 1): True})
        each.judge()
    assert not has_judged(crawl.folder)
    crawl.settle()
    assert has_judged(crawl.folder)
    assert crawl.verdicts() == alone.verdicts()
    assert all(crawl.verdicts()[it] != before[it] for it in ROUTES if "bread" in it)

    for each in (alone, crawl):
        each.edit(keywords=BREAD)
    assert crawl.verdicts() == alone.verdicts()
    assert all("bread" in url for url in crawl.rows()) and crawl.rows()


def test_only_the_top_fits_as_the_crawl_grows(crawl, monkeypatch):
    open_for_the_sky(crawl).settle()
    fitters = set()

    def fit(sampler, sample, real=sampling.Sampler.fit):
        fitters.add(sampler)
        return real(sampler, sample)

    monkeypatch.setattr(sampling.Sampler, "fit", fit)
    crawl.run(finish=False)
    assert fitters == {crawl.top.writer.collection.sampler}
    sizes = {len(it.writer.config.models["sky"].digests) for it in crawl.all}
    assert len(sizes) == 1 and sizes.pop() >= 20


def test_examples_in_different_shards_give_one_set_of_keywords(crawl):
    open_for_the_sky(crawl, f"examples = {[url_of('sky', 1), url_of('sky', 2)]}").run()
    (keywords,) = {tuple(it.writer.config.topics[0].keywords) for it in crawl.all}
    assert "comet" in keywords
    assert crawl.rows() and all("sky" in url for url in crawl.rows())


def link_model_of(shard):
    model = shard.model("sky")
    return model.weights, model._yields.count, model.fetched_rewards(np.array(slots_of(ROUTES)))


def test_all_have_one_link_model_also_after_a_kill(crawl):
    open_for_the_sky(crawl).run(finish=False)
    crawl.settle()
    crawl.shards[1].kill()
    crawl.restart(crawl.shards[1])
    crawl.settle()
    weights, counts, rewards = link_model_of(crawl.top)
    assert not np.allclose(weights, type(crawl.top.model("sky"))().weights)
    assert (rewards >= 0).all()
    for shard in crawl.shards:
        own = link_model_of(shard)
        assert np.array_equal(own[0], weights) and np.array_equal(own[1], counts)
        assert np.allclose(own[2], rewards, atol=0.25)
