import pytest

from support.subjects import SKY, paths, prose
from support.web import redirect


def test_example_files_give_keywords_and_are_not_needed_again(crawl, tmp_path):
    (tmp_path / "a.txt").write_text(prose("bread"))
    (tmp_path / "words.txt").write_text("dough, 面团")
    topic = crawl.topic_file('examples = ["a.txt"]')
    crawl.open(topic=topic).run(4)
    topics = crawl.writer.config.topics
    for path in tmp_path.glob("*.t*"):
        path.unlink()
    crawl.open().run()
    assert crawl.writer.config.topics == topics
    assert crawl.kept() == paths("bread", 8)


@pytest.mark.parametrize("examples", [["/sky/7"], ["/moved"], ["/gone", "/moved", "/sky/6"]])
def test_example_urls_give_keywords(crawl, examples):
    crawl.routes |= {"/moved": redirect("/again"), "/again": redirect("/sky/7")}
    topic = crawl.topic_file(f"examples = {['HOME' + path for path in examples]}")
    crawl.open(topic=topic).run()
    assert crawl.kept() == paths("sky", 8)
    assert "comet" in crawl.open().writer.config.topics[0].keywords
    cursor = crawl.cursor
    crawl.judge()
    assert crawl.cursor == cursor


def test_an_example_that_fails_is_reported(crawl, caplog):
    crawl.open(topic=crawl.topic_file('examples = ["HOME/gone"]')).run()
    assert crawl.kept() == set()
    assert "/gone of the topic 'sky' gave no page (HTTP 404); with no other" in caplog.text


@pytest.mark.parametrize("archive", ["kept", "all"])
@pytest.mark.parametrize("example", ["/rail/3", "/moved"])
def test_a_page_that_was_dropped_can_become_the_example(crawl, example, archive):
    crawl.routes["/moved"] = redirect("/rail/3")
    crawl.open(topic=crawl.topic_file(f'keywords = "{SKY}"'), archive=archive).run()
    crawl.open(topic=crawl.topic_file(f'examples = ["HOME{example}"]')).run()
    assert crawl.kept() == paths("rail", 8)


def test_a_counter_example_keeps_its_like_out_while_it_is_in_the_file(crawl):
    crawl.routes["/moved"] = redirect("/bread/7")
    words = f'keywords = "{SKY},dough,yeast,flour"'
    crawl.open(topic=crawl.topic_file(f'{words}\ncounter_examples = ["HOME/moved"]')).run()
    assert crawl.kept() == paths("sky", 8)
    crawl.open(topic=crawl.topic_file(words)).run()
    assert crawl.kept() == paths("sky", 8) | paths("bread", 8)
