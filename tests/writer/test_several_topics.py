import pytest

from support.subjects import BREAD, SKY, article, magazine, paths


def topics(crawl, sky="", bread=""):
    return [
        crawl.topic_file(f'keywords = "{SKY}"\n{sky}'),
        crawl.topic_file(f'keywords = "{BREAD}"\n{bread}', "bread"),
    ]


def lanes(crawl):
    return crawl.writer.frontier.stats().lanes


@pytest.mark.parametrize("strategy", ["learned", "best-first"])
def test_each_topic_spends_exactly_its_own_budget(crawl, strategy):
    crawl.routes = magazine(sky=40, bread=40, rail=40)
    crawl.open(topic=topics(crawl, "max_pages = 6", "max_pages = 15"), strategy=strategy)
    assert crawl.run() == "topic_pages"
    assert lanes(crawl) == {"sky": 6, "bread": 15}
    assert len(crawl.kept("sky")) >= 4
    assert len(crawl.kept("bread")) >= 12
    assert len(set(crawl.fetched)) == len(crawl.fetched) == 21


@pytest.mark.parametrize("strategy", ["learned", "best-first"])
def test_a_spent_topic_does_not_hold_back_the_others_urls(crawl, strategy):
    crawl.open(topic=topics(crawl, bread="max_pages = 1"), strategy=strategy).run()
    assert crawl.kept("sky") == paths("sky", 8)


@pytest.mark.parametrize("strategy", ["learned"])
def test_a_poor_topic_gets_its_share_beside_a_rich_one(crawl, strategy):
    crawl.routes = magazine(sky=100)
    # The few pages on bread lie behind pages on neither topic.
    crawl.routes["/poor"] = article("rail", links=[f"/rail/{n}" for n in range(10)])
    for n in range(10):
        crawl.routes[f"/rail/{n}"] = article("rail", n, [(f"/bread/{n}", "yeast")] * (n % 2))
        crawl.routes[f"/bread/{n}"] = article("bread", n)
    files = topics(crawl, 'seeds = "HOME/"', 'seeds = "HOME/poor"')
    crawl.open(topic=files, seeds=None, max_pages=36, strategy=strategy).run()
    assert len(crawl.kept("bread")) == 5
    assert len(crawl.kept("sky")) >= 15


@pytest.mark.parametrize("strategy", ["learned", "bfs"])
def test_min_harvest_ends_an_exhausted_topic(crawl, strategy):
    crawl.routes = magazine(sky=8, rail=80)
    crawl.open(keywords=SKY, min_harvest=0.1, harvest_window=15, strategy=strategy)
    assert crawl.run() == "min_harvest"
    assert crawl.kept() == paths("sky", 8)
    assert len(crawl.fetched) < 45
    stories = [crawl.why(path) for path in crawl.routes]
    rules = {story.rule for story in stories if story.state == "queued"}
    assert rules == {"the harvest of topic fell below --min-harvest"}


def test_the_other_topic_goes_on_when_one_is_exhausted(crawl):
    crawl.routes = magazine(sky=60, bread=3, rail=60)
    crawl.open(topic=topics(crawl), min_harvest=0.2, harvest_window=10).run()
    assert crawl.kept("sky") == paths("sky", 60)
    assert len(crawl.fetched) < 100


def test_fifty_topics_take_under_two_kilobytes_for_a_queued_url(crawl):
    topics = [crawl.topic_file(f'keywords = "{SKY},word{n}"', f"t{n}") for n in range(50)]
    crawl.open(topic=topics).run(1)
    sizes = [size for (size,) in crawl.writer.db.execute("SELECT length(records) FROM evidence")]
    assert len(sizes) == 3
    assert max(sizes) < 1100  # so that three fit into a page of the database
