import pytest

from focuscrawl.config.topicfile import read_topics
from focuscrawl.errors import CrawlError
from focuscrawl.topics.model import Topic

HEAD = 'name = "t"\nkeywords = ["线程", "mutex"]\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "t.toml").write_bytes(text.encode(encoding))
        return read_topics(str(tmp_path / "t.toml"))[0]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_a_topic_is_read_whichever_editor_saved_it(read, encoding):
    text = f'{HEAD}seeds = ["example.org"]\nthreshold = 0.2\n'.replace("\n", "\r\n")
    assert read(text, encoding) == Topic("t", ("线程", "mutex"), ("http://example.org/",), 0.2)


@pytest.mark.parametrize(
    ("word", "encoding"), [("状态", "gbk"), ("да", "utf-8"), ("café", "utf-8"), ("線程", "gbk")]
)
def test_bytes_that_fit_two_encodings_get_the_likely_one(read, word, encoding):
    assert read(f'name = "t"\nkeywords = ["{word}"]', encoding).keywords == (word,)


def test_a_western_code_page_is_not_taken_for_gbk(read):
    with pytest.raises(CrawlError, match="save it as UTF-8"):
        read('name = "t"\nkeywords = ["Müller"]', "cp1252")


def test_a_name_may_hold_any_visible_text(read):
    assert read('name = "👩\u200d💻 a\u3000b"\nkeywords = "a"').name == "👩\u200d💻 a\u3000b"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}seed = []", ":3: unknown key 'seed'; did you mean seeds"),
        (f"{HEAD}\n[other]", ":4: unknown key 'other'"),
        (f"{HEAD}threshold = 30", ":3: threshold: expected a number from 0 to 1"),
        (f"{HEAD}seeds = [1]", ":3: seeds: expected a list of texts"),
        (f"{HEAD}seeds = [\n", ":3: broken TOML"),
        (f"{HEAD}seeds = [“a”]", ":3: broken TOML.*full-width"),
        (f"{HEAD}seeds =\u00a0[]", ":3: broken TOML.*plain spaces"),
        (f"```toml\n{HEAD}```", ":1: broken TOML.*Markdown"),
        ('name = "t"\nkeywords = []', ":2: a topic needs keywords"),
        ("", ": a topic needs a name"),
    ],
)
def test_an_error_names_the_file_and_line(read, text, message):
    with pytest.raises(CrawlError, match=rf"t\.toml{message}"):
        read(text)


def test_a_bad_seed_is_reported_and_skipped(read, caplog):
    topic = read(f'{HEAD}seeds = ["seeds.txt", "http://a.test/x, http://b.test/"]')
    assert topic.seeds == ("http://a.test/x", "http://b.test/")
    assert "t.toml:3: skipped the seed 'seeds.txt'" in caplog.text


def test_one_value_can_name_several_files(read, tmp_path):
    topic = read(HEAD)
    assert read_topics(f"{tmp_path}/t.toml，{tmp_path}/t.toml,")[0] == topic
