import pytest

from focuscrawl.errors import CrawlError
from support.subjects import SKY, article, home, magazine, paths
from support.web import redirect
from support.writers import HOME


def test_no_unkeeps_a_page_and_its_like_and_yes_undoes_that(crawl):
    films = [f"/film/{number}" for number in range(4)]
    crawl.routes["/"] = home(["/sky/0", "/bread/0", "/rail/0", *films])
    crawl.routes |= {path: article("film", path) for path in films}
    crawl.open(keywords=f"{SKY},premiere,studio,trailer").run()
    assert crawl.kept() == paths("sky", 8) | set(films)

    cursor = crawl.cursor
    crawl.label("/film/0", False)
    assert crawl.kept() == paths("sky", 8)
    assert crawl.changes(cursor) == dict.fromkeys(films, "unkept")
    assert crawl.why("/film/0").rule == "labelled no"
    assert "like a page labelled no" in crawl.why("/film/1").topics[0].reason

    cursor, fetched = crawl.cursor, len(crawl.fetched)
    crawl.label("/film/0", True)
    crawl.run()
    assert crawl.changes(cursor) == dict.fromkeys(films, "new")
    assert len(crawl.fetched) == fetched


def test_yes_brings_a_page_and_its_like_back_from_the_archive(crawl):
    crawl.open(keywords=SKY, archive="all").run()
    cursor = crawl.cursor
    crawl.label("/bread/2", True)
    assert crawl.kept() == paths("sky", 8) | paths("bread", 8)
    assert crawl.changes(cursor) == dict.fromkeys(paths("bread", 8), "new")
    assert crawl.status.queued == 0


@pytest.mark.parametrize("dedup", ["exact", "bloom"])
@pytest.mark.parametrize("strategy", ["learned", "bfs"])
def test_yes_needs_neither_the_archive_nor_a_second_download(crawl, dedup, strategy):
    options = {"dedup": dedup, "bloom_capacity": 1000, "strategy": strategy, "archive": "kept"}
    crawl.open(keywords=SKY, **options).run()
    crawl.writer.fold(force=True)
    crawl.label("/bread/2", True)
    assert crawl.kept() == paths("sky", 8) | paths("bread", 8)
    crawl.open().run()
    assert (crawl.status.fetched, len(crawl.fetched)) == (25, 25)
    assert crawl.why("/bread/2").path == [f"{HOME}/", f"{HOME}/bread/0", f"{HOME}/bread/2"]


def test_a_second_fetch_keeps_to_max_depth_under_bloom(crawl):
    crawl.open(keywords=SKY, dedup="bloom", bloom_capacity=1000, max_depth=2, archive="kept").run()
    crawl.writer.fold(force=True)
    crawl.lose_dropped_texts()
    crawl.label("/bread/1", True)
    assert crawl.why("/bread/1").state == "queued"
    crawl.run()
    assert crawl.kept() == paths("sky", 4) | paths("bread", 4)


def test_a_second_fetch_does_not_wait_for_a_spent_topic_budget(crawl):
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"\nmax_pages = 3'), archive="kept").run()
    crawl.lose_dropped_texts()
    crawl.label("/", True)
    crawl.run()
    assert "/" in crawl.kept()
    assert crawl.status.fetched == 3


def test_yes_puts_a_queued_url_first_and_keeps_its_path(crawl):
    crawl.open(keywords=SKY).run(2)
    crawl.label("/rail/0", True)
    crawl.run(1)
    assert crawl.fetched[-1] == "/rail/0"
    assert "/rail/0" in crawl.kept()
    assert crawl.why("/rail/0").path == [f"{HOME}/", f"{HOME}/rail/0"]


@pytest.mark.parametrize("strategy", ["learned", "best-first", "bfs"])
@pytest.mark.parametrize("path", ["/sky/0", "/sky/7"])
def test_no_puts_a_url_last_whatever_links_to_it_later(crawl, strategy, path):
    crawl.routes["/bread/1"] = article("bread", 1, [(path, "comet"), "/bread/4", "/bread/5"])
    crawl.open(keywords=SKY, strategy=strategy).run(1)
    crawl.label(path, False)
    crawl.open().run()
    assert {"/bread/5", "/rail/7"} < set(crawl.fetched[: crawl.fetched.index(path)])
    assert path not in crawl.kept()


def test_yes_fetches_an_unknown_url_even_out_of_scope(crawl):
    crawl.routes["/hidden"] = article("film")
    crawl.open(keywords=SKY, deny="hidden").run()
    crawl.label("/hidden", True)
    crawl.run()
    assert "/hidden" in crawl.kept()


@pytest.mark.parametrize("dedup", ["exact", "bloom"])
def test_a_label_follows_a_known_redirect(crawl, dedup):
    crawl.routes["/old"] = redirect("/")
    crawl.open(keywords=SKY, seeds="/old", dedup=dedup, bloom_capacity=1000, archive="all").run()
    crawl.writer.fold(force=True)
    crawl.label("/old", True)
    assert "/" in crawl.kept()


def test_a_label_follows_a_later_redirect_to_a_stored_page(crawl):
    crawl.routes["/old"] = redirect("/rail/1")
    crawl.open(keywords=SKY, archive="all").run()
    crawl.label("/old", True)
    crawl.run()
    assert "/rail/1" in crawl.kept()


def test_labels_outlast_an_edit_of_the_topic(crawl):
    crawl.open(keywords=SKY).run()
    crawl.label("/sky/3", False)
    crawl.open(keywords=f"{SKY},galaxy").run()
    assert crawl.why("/sky/3").rule == "labelled no"


def test_a_label_for_another_topic_is_refused(crawl):
    with pytest.raises(CrawlError, match="no topic named 'other'"):
        crawl.open(keywords=SKY).label("/", True, "other")


@pytest.mark.parametrize("yes", [True, False])
def test_a_label_hardly_moves_the_scores_of_unlike_pages(crawl, yes):
    crawl.open(keywords=SKY, archive="all").run()
    before = {path: crawl.why(path).topics[0].score for path in paths("sky", 8) | paths("rail", 8)}
    crawl.label("/bread/2", yes)
    assert {path: crawl.why(path).topics[0].score for path in before} == pytest.approx(
        before, abs=0.1
    )


def test_a_label_and_its_undoing_survive_a_kill_while_the_pages_are_judged(crawl):
    crawl.routes = magazine(rail=60, sky=8, bread=8)
    writer = crawl.open(keywords=SKY, archive="all").writer
    crawl.run()
    with writer.transaction():
        writer.label("topic", {f"{HOME}/rail/2": True})
        writer.collection.judge_some()
    assert writer.collection.is_judging
    crawl.kill()
    crawl.open().run()
    assert crawl.kept() == paths("sky", 8) | paths("rail", 60)
    crawl.label("/rail/2", False)
    assert crawl.kept() == paths("sky", 8)


@pytest.mark.parametrize(("path", "yes"), [("/bread/2", True), ("/sky/2", False)])
def test_a_cleared_label_leaves_no_trace(crawl, path, yes):
    crawl.open(keywords=SKY).run()
    before = crawl.verdicts()
    crawl.label(path, yes)
    assert crawl.kept() != paths("sky", 8)
    crawl.label(path, None)
    assert (crawl.verdicts(), crawl.kept()) == (before, paths("sky", 8))


def test_no_to_an_original_does_not_bring_out_its_copy(crawl):
    crawl.routes["/sky/7"] = article("sky", 7, ["/copy"])
    crawl.routes["/copy"] = crawl.routes["/sky/7"]
    crawl.open(keywords=SKY).run()
    assert crawl.why("/copy").rule == f"it is exported as a copy of {HOME}/sky/7"
    crawl.label("/sky/7", False)
    assert crawl.kept().isdisjoint({"/sky/7", "/copy"})


@pytest.mark.parametrize("path", ["/rail/0", "/hidden"])
def test_yes_does_not_wait_for_a_spent_topic_budget(crawl, path):
    crawl.routes["/hidden"] = article("film")
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"\nmax_pages = 3')).run()
    crawl.label(path, True)
    crawl.run()
    assert crawl.fetched[3:] == [path]
    assert path in crawl.kept()


def test_a_label_that_came_before_its_page_moves_the_stored_pages_too(crawl):
    crawl.routes["/hidden"] = article("bread", 99)
    crawl.open(keywords=SKY, archive="all").run()
    crawl.label("/hidden", True)
    crawl.run()
    assert crawl.kept() == paths("sky", 8) | paths("bread", 8) | {"/hidden"}


def test_labels_on_queued_urls_outlast_a_change_of_options(crawl):
    crawl.routes["/hidden"] = article("film")
    crawl.open(keywords=SKY).run(1)
    crawl.label("/hidden", True)
    crawl.label("/sky/0", False)
    crawl.open(deny="hidden", strategy="bfs").run()
    assert crawl.fetched[1] == "/hidden"
    assert crawl.fetched.index("/sky/0") > crawl.fetched.index("/rail/7")
