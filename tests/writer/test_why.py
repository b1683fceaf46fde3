import pytest

from focuscrawl.query.status import shown
from focuscrawl.query.why.explanation import explain
from support.subjects import SKY, article, prose
from support.web import page, redirect
from support.writers import HOME


@pytest.mark.parametrize("dedup", ["exact", "bloom"])
def test_each_fate_has_its_rule_and_its_path(crawl, dedup):
    crawl.routes |= {
        "/sky/7": article("sky", 7, ["/gone", "/old", "/login", "/signs"]),
        "/old": redirect("/new"),
        "/new": article("sky", 99),
        "/signs": page(f"{prose('sky')} Read your horoscope."),
    }
    topic = crawl.topic_file(f'keywords = "{SKY}"\nexclude = "horoscope"')
    crawl.open(topic=topic, deny="login", dedup=dedup, bloom_capacity=1000).run()
    crawl.writer.fold(force=True)
    way = [HOME + path for path in ("/", "/sky/0", "/sky/2", "/sky/7")]
    for steps, state, rule in [
        (["/old", "/new"], "kept", "reaches the threshold of 'sky'"),
        (["/signs"], "dropped", "holds the excluded word horoscope"),
        (["/gone"], "failed", "HTTP 404"),
        (["/login"], "out of scope", "login"),
        (["/old"], "redirected", f"to {HOME}/new"),
    ]:
        story = crawl.why(steps[-1])
        assert (story.state, story.path) == (state, way + [HOME + step for step in steps])
        assert rule in story.rule
    assert crawl.why("/old").leads_to.state == "kept"
    assert "below the threshold" in crawl.why("/rail/1").rule
    assert "comet" in crawl.why("/new").topics[0].reason
    assert (crawl.why("/never").state, crawl.why("/never").path) == ("unknown", [])


@pytest.mark.parametrize(
    ("more", "options", "rule"),
    [
        ("", {"max_pages": 2}, "--max-pages 2 is spent"),
        ("max_pages = 2", {}, "the max_pages of sky is spent"),
        ("", {"max_kept": 1}, "--max-kept 1 is reached"),
        ("", {}, "better URLs go first"),
    ],
)
def test_a_queued_url_says_what_holds_it_and_how_it_ranks(crawl, more, options, rule):
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"\n{more}'), **options).run(2)
    good, poor = crawl.why("/sky/1"), crawl.why("/rail/0")
    assert (good.state, good.rule) == ("queued", rule)
    assert good.priority > poor.priority
    assert good.priority_reasons[0] == "linked from 1 of the fetched pages"


def test_a_label_shows_before_the_page_is_fetched(crawl):
    crawl.open(keywords=SKY).run(1)
    crawl.label("/sky/0", False)
    crawl.label("/never", False)
    assert crawl.why("/sky/0").rule.startswith("labelled no, so it goes last")
    assert crawl.why("/never").labels == {"topic": False}


def test_a_second_fetch_that_fails_is_explained(crawl):
    crawl.open(keywords=SKY, archive="kept").run()
    crawl.lose_dropped_texts()
    del crawl.routes["/rail/7"]
    crawl.label("/rail/7", True)
    crawl.run()
    assert crawl.why("/rail/7").rule == "it was to be fetched again; HTTP 404"
    assert "/rail/7" not in crawl.kept()


def test_examples_seeds_and_labels_are_told_apart(crawl):
    crawl.routes["/hidden"] = article("film")
    examples = 'examples = "HOME/sky/2"\ncounter_examples = "HOME/rail/7"'
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"\n{examples}'))
    crawl.label("/hidden", True)
    crawl.run()
    assert crawl.why("/sky/2").rule == "it is an example of 'sky'"
    assert crawl.why("/rail/7").rule == "it is a counter-example of 'sky'"
    starts = [crawl.why(path).given_as for path in ("/sky/7", "/bread/1", "/hidden")]
    assert starts == ["an example", "a seed", "a label"]
    crawl.label("/sky/2", False)
    assert crawl.why("/sky/2").rule == "labelled no"


@pytest.mark.parametrize("url", ["https://www.site.test/sky/0", "http://site.test/sky/0/?from=x"])
def test_an_unknown_url_names_the_known_one_that_is_spelt_like_it(crawl, url):
    crawl.open(keywords=SKY).run(1)
    assert explain(crawl.writer.view, url).similar == f"{HOME}/sky/0"
    assert crawl.why("/sky").similar is None


def test_a_score_just_below_the_threshold_is_not_shown_as_equal():
    assert [shown(score) for score in (0.4999, 0.5, 0.29, 1)] == ["0.49", "0.50", "0.29", "1.00"]


def test_budgets_that_are_added_up_are_named(crawl):
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"\nmax_pages = 2'), strategy="bfs").run()
    assert crawl.why("/sky/1").rule == "the max_pages of sky is spent"
