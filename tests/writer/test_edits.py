import pytest

from focuscrawl.config.overrides import read_overrides, to_json
from focuscrawl.storage import inbox
from support.subjects import BREAD, SKY, magazine, paths, prose
from support.web import page


def test_a_threshold_judges_the_stored_pages_again_both_ways(crawl):
    crawl.open(keywords=SKY, archive="all").run()
    cursor, others = crawl.cursor, set(crawl.routes) - paths("sky", 8)
    crawl.edit(threshold=0)
    assert crawl.kept() == set(crawl.routes)
    assert crawl.changes(cursor) == dict.fromkeys(others, "new")
    crawl.open(threshold="none").run()
    assert crawl.kept() == paths("sky", 8)
    assert crawl.changes(cursor) == dict.fromkeys(others, "unkept")
    assert len(crawl.fetched) == 25


@pytest.mark.parametrize("archive", ["all", "kept"])
def test_an_edited_topic_keeps_other_pages_with_no_download(crawl, archive):
    crawl.open(keywords=SKY, archive=archive).run()
    crawl.edit(keywords=BREAD)
    assert crawl.kept() == paths("bread", 8)
    crawl.run()
    assert (crawl.status.fetched, len(crawl.fetched)) == (25, 25)


def test_a_new_exclusion_unkeeps_a_page(crawl):
    crawl.routes["/sky/7"] = page(f"{prose('sky', 7)} Read your horoscope.")
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"')).run()
    cursor = crawl.cursor
    crawl.edit(topic=crawl.topic_file(f'keywords = "{SKY}"\nexclude = "horoscopes"'))
    assert crawl.changes(cursor) == {"/sky/7": "unkept"}


def test_topics_can_be_added_removed_and_brought_back(crawl):
    sky = crawl.topic_file(f'keywords = "{SKY}"')
    both = crawl.topic_file(f'keywords = "{BREAD},galaxy,nebula,planet"', "both")
    crawl.open(topic=sky).run()
    cursor = crawl.cursor
    crawl.open(topic=[sky, both]).run()
    assert crawl.kept("both") == paths("sky", 8) | paths("bread", 8)
    assert crawl.changes(cursor) == {
        **dict.fromkeys(paths("sky", 8), "changed"),
        **dict.fromkeys(paths("bread", 8), "new"),
    }
    crawl.edit(topic=sky)
    assert crawl.kept() == paths("sky", 8)
    crawl.edit(topic=both)
    assert (crawl.kept("sky"), len(crawl.kept("both"))) == (set(), 16)
    assert crawl.model("both").lexicon.pages == 25


def test_a_crawl_can_gain_its_first_topic_and_lose_its_last(crawl):
    crawl.open().run()
    crawl.open(keywords=SKY).run()
    assert crawl.kept() == paths("sky", 8)
    crawl.open(keywords="none").run()
    assert crawl.kept() == set(crawl.routes)


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [(SKY, BREAD, True), (BREAD, SKY, False), ("none", SKY, False), (SKY, "none", True)],
)
def test_a_page_on_its_way_is_judged_by_the_edited_topic(crawl, before, after, kept):
    writer = crawl.open(keywords=before, seeds="/bread/7").writer
    with writer.transaction():
        (lease,) = writer.frontier.lease(1)
        result = crawl.download(lease)
    crawl.edit(keywords=after)
    with writer.transaction():
        writer.complete(lease, *result)
    assert bool(crawl.kept()) == kept


def test_judging_goes_on_after_a_kill_and_the_model_loses_nothing(crawl):
    crawl.routes = magazine(sky=40, bread=40, rail=40)
    crawl.open(keywords=SKY, archive="all").run()
    writer = crawl.open(keywords=BREAD).writer
    with writer.transaction():
        writer.collection.judge_some()
    assert writer.collection.is_judging
    crawl.kept()
    crawl.kill()
    crawl.open().run()
    assert crawl.kept() == paths("bread", 40)
    assert crawl.model().lexicon.pages == 121


def test_a_rejected_edit_changes_nothing(crawl):
    writer = crawl.open(keywords=SKY, strategy="learned").writer
    crawl.run(5)
    config, options = writer.config, crawl.status.options
    edit = to_json(
        read_overrides({"keywords": "none", "threshold": 0, "seeds": "http://other.test/"})
    )
    command = inbox.send(writer.folder.inbox, "edit", edit)
    crawl.run()
    assert inbox.was_rejected(command)
    assert (writer.config, crawl.status.options) == (config, options)
    assert (crawl.kept(), len(crawl.fetched)) == (paths("sky", 8), 25)


def test_an_edit_that_is_undone_before_its_pass_loses_no_training(crawl):
    crawl.open(keywords=SKY).run()
    crawl.open(keywords=BREAD)
    crawl.open(keywords=SKY).run()
    assert crawl.model().lexicon.pages == 25
    assert crawl.kept() == paths("sky", 8)


@pytest.mark.parametrize(
    ("keyword", "sentence"),
    [
        ("state of the railway", "We report on the state of the railway. "),
        ("锁", "如何避免死锁。"),
        ("高铁票价", "高铁票价上涨了。"),
    ],
)
def test_a_new_keyword_finds_a_page_that_was_neither_kept_nor_archived(crawl, keyword, sentence):
    crawl.routes["/rail/7"] = page(sentence * 30)
    crawl.open(keywords=SKY, archive="kept").run()
    crawl.open(keywords=keyword).run()
    assert crawl.kept() == {"/rail/7"}


def test_a_required_word_is_remembered_though_the_outline_lacks_it(crawl):
    filler = " ".join(f"zork{a}{b}" for a in "bcdfghjklmnp" for b in "bcdfghjklmnp")
    crawl.routes["/rail/7"] = page(f"{prose('film') * 3} {filler} It is new.")
    topic = 'require = "new"\nkeywords = "{}"'
    crawl.open(topic=crawl.topic_file(topic.format(SKY)), archive="kept").run()
    crawl.open(topic=crawl.topic_file(topic.format("actor,cinema,studio"))).run()
    assert crawl.kept() == {"/rail/7"}
