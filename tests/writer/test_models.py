import random
from itertools import pairwise

import numpy as np
import pytest

from focuscrawl.errors import CrawlError
from support.subjects import SKY, WORDS, article, home, magazine, paths


def test_a_kill_loses_no_training(crawl):
    crawl.open(keywords=SKY).run(20)
    before = crawl.model()
    crawl.kill()
    after = crawl.open().model()
    assert after.lexicon.pages == 20
    assert np.allclose(after.weights, before.weights, atol=0.5)
    assert after.mean_reward == pytest.approx(before.mean_reward, rel=0.2)


def test_a_kill_right_after_a_label_loses_no_training(crawl):
    crawl.open(keywords=SKY).run()
    writer = crawl.open().writer
    with writer.transaction():
        writer.label("topic", {crawl.why("/sky/1").url: False})
    before = crawl.model().lexicon.positives
    crawl.kill()
    assert crawl.open().model().lexicon.positives == pytest.approx(before)


def test_a_failed_download_is_not_trained_on(crawl):
    crawl.routes["/"] = article("sky", links=[(f"/gone/{n}", "comet") for n in range(5)])
    crawl.open(keywords=SKY).run(1)
    crawl.writer.finish_judging()
    before = crawl.model().to_bytes()
    crawl.run()
    assert crawl.status.failed == 5
    assert crawl.model().to_bytes() == before


def test_a_saved_model_gives_a_later_crawl_a_better_start(crawl):
    crawl.routes = magazine(sky=40, bread=40, rail=40)
    crawl.open(keywords=SKY, out="first").run()
    # No anchor is a keyword, so only learned words can tell the links apart.
    links = [
        (f"/{subject}/{20 + number}", word)
        for subject in ("sky", "bread", "rail")
        for number, word in enumerate(WORDS[subject].split()[3:])
    ]
    random.Random(1).shuffle(links)
    crawl.routes = {f"/new{path}": crawl.routes[path] for path, _ in links}
    crawl.routes["/index"] = home([(f"/new{path}", word) for path, word in links])
    leads = []
    for out, more in ("cold", {}), ("warm", {"model": crawl.home / "first"}):
        crawl.open(out, "/index", keywords=SKY, **more).run(1)
        priorities = {path: crawl.why(f"/new{path}").priority for path, _ in links}
        on_topic = [priorities.pop(path) for path in list(priorities) if "sky" in path]
        leads.append(np.mean(on_topic) - np.mean([*priorities.values()]))
    assert leads[1] > max(leads[0], 0)
    assert crawl.model().lexicon.pages == 121


def test_a_model_that_does_not_fit_is_reported(crawl, caplog):
    crawl.open(out="bare").run(1)
    with pytest.raises(CrawlError, match="no model for the topic 'topic'; it has no topic"):
        crawl.open(keywords=SKY, model=crawl.home / "bare")
    crawl.open(keywords=SKY).run(1)
    crawl.open(model=crawl.home / "bare")
    assert "--model is not used" in caplog.text


def test_the_strategy_can_change_at_each_resume(crawl):
    crawl.routes = magazine(sky=40, bread=40, rail=40)
    ends = [0]
    for strategy in ("bfs", "learned", "best-first", "bfs", "learned"):
        crawl.open(keywords=SKY, strategy=strategy).run(8)
        ends.append(len(crawl.fetched))
    on_topic = [sum("sky" in path for path in crawl.fetched[a:b]) for a, b in pairwise(ends)]
    assert on_topic[1] + on_topic[2] > on_topic[0] + on_topic[3]
    crawl.run()
    assert sorted(crawl.fetched) == sorted(crawl.routes)
    assert crawl.kept() == paths("sky", 40)


def test_a_saved_model_outlasts_the_coming_of_the_examples(crawl):
    crawl.routes = magazine(sky=8, bread=8, rail=40)
    crawl.open(keywords=SKY, out="first").run()
    crawl.routes = magazine(sky=8, bread=8, rail=8)
    topic = crawl.topic_file('examples = ["HOME/sky/1", "HOME/sky/2"]')
    crawl.open(topic=topic, model=crawl.home / "first").run()
    assert crawl.model("sky").lexicon.pages == 57
    crawl.edit(topic=crawl.topic_file(f'keywords = "{SKY}"'))
    assert crawl.model("sky").lexicon.pages == 25


def test_a_topic_that_finds_no_saved_model_is_named(crawl, caplog):
    crawl.open(keywords=SKY, out="first").run(1)
    crawl.writer.finish_judging()
    topics = [crawl.topic_file(f'keywords = "{SKY}"', name) for name in ("topic", "stars")]
    crawl.open(topic=topics, model=crawl.home / "first")
    assert "no model for the topic 'stars'; it has topic" in caplog.text
    assert crawl.model().lexicon.pages == 1
