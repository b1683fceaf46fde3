import pytest

from focuscrawl.config.topicfile import read_topics
from focuscrawl.core.topic import Topic
from focuscrawl.errors import CrawlError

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
    ("word", "encoding"), [("绿茶", "gbk"), ("да", "utf-8"), ("café", "utf-8"), ("線程", "gbk")]
)
def test_bytes_that_fit_two_encodings_get_the_likely_one(read, word, encoding):
    assert read(f'name = "t"\nkeywords = ["{word}"]', encoding).keywords == (word,)


@pytest.mark.parametrize(
    "line",
    [
        'keywords = ["a", "状态"]',
        'exclude = "状态"',
        'require = [["a", "状态"]]',
        'synonyms = [["a", "b", "状态"]]',
        'weights = { "状态" = 2 }',
    ],
)
def test_a_gbk_word_that_is_misread_as_utf_8_is_reported(read, line, caplog):
    read(f'name = "t"\n{line}\n' + ("" if "keywords" in line else 'keywords = "a"'), "gbk")
    (message,) = caplog.messages
    assert "t.toml:2: skipped" in message
    assert message.endswith("save the file as UTF-8")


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
        (f"{HEAD}seeds = [“a]", ":3: broken TOML.*full-width"),
        (f'{HEAD}examples = ["C:\\Users"]', ":3: broken TOML.*backslash"),
        ("name = threads", ":1: broken TOML.*a text needs quotes"),
        ("name: threads", ":1: broken TOML.*= after a key"),
        (f'{HEAD}exclude = "a", "b"', ":3: broken TOML.*a list needs"),
        (f"{HEAD}[weights]\nread lock = 2", ":4: broken TOML.*space in it needs quotes"),
        (f"{HEAD}[weights]\nnode.js = 2", ":3: put quotes around the word that begins 'node'"),
        (f"{HEAD}[weights]\na = 1\nb = -1", ":5: the weight of 'b'.*`exclude` rules"),
        (f"{HEAD}[weights]\na = 1\nthreshold = 0.3", ":5: threshold stands under"),
        (f'{HEAD}exclude = ["MUTEX"]', ":3: 'mutex' is both a keyword and excluded"),
        (f'{HEAD}require = "a, b"', ":3: require: one text with commas is ambiguous"),
        (f"{HEAD}require = [[]]", ":3: require: expected groups"),
        (f'{HEAD}synonyms = ["car", "auto"]', ":3: synonyms: 'car' is no thesaurus file"),
        (f'{HEAD}languages = ["Klingon"]', ":3: 'Klingon' is not a language code"),
        (f'{HEAD}published_after = "01/02/2024"', ":3: published_after: expected a date"),
        (
            f"{HEAD}published_after = 2024-01-02\npublished_before = 2024-01-01",
            ":4: .* lies before",
        ),
        (f'{HEAD}examples = [\n"a.html"]', ":4: examples: 'a.html': no such file, and no URL"),
        (f'{HEAD}examples = "a.org"\ncounter_examples = "a.org"', ":4: .* is an example too"),
        (f"```toml\n{HEAD}```", ":1: broken TOML.*Markdown"),
        ('name = "t"\nkeywords = []', ":2: a topic needs keywords"),
        ("", ": a topic needs a name"),
    ],
)
def test_an_error_names_the_file_and_line(read, text, message):
    with pytest.raises(CrawlError, match=rf"t\.toml{message}"):
        read(text)


def test_a_bad_seed_is_reported_and_skipped(read, caplog):
    topic = read(f'{HEAD}seeds = ["ftp://c.test/", "http://a.test/x, http://b.test/"]')
    assert topic.seeds == ("http://a.test/x", "http://b.test/")
    assert "t.toml:3: skipped the seed 'ftp://c.test/'" in caplog.text


def test_one_value_can_name_several_files(read, tmp_path):
    topic = read(HEAD)
    assert read_topics(f"{tmp_path}/t.toml，{tmp_path}/t.toml,")[0] == topic


@pytest.mark.parametrize(
    "line",
    [
        'keywords = ["线程"，"mutex"]',
        'keywords = ["线程"、"mutex"]',
        'keywords = "线程、mutex"',
        'keywords = ["线程，mutex"]',
        "keywords\u3000＝\u00a0【“线程”，‘mutex’】  # it's “fine",
    ],
)
def test_a_chinese_keyboard_gives_the_same_topic(read, line):
    assert read(f'name = "t"\n{line}') == read(HEAD)


def test_full_width_marks_inside_a_text_stay(read):
    assert read('name = "“甲”，乙＝【丙】"\nkeywords = "a"').name == "“甲”，乙＝【丙】"


def test_every_key_is_read(read):
    topic = read(f"""{HEAD}
        exclude = "广告、招聘"
        require = [["C++", "Rust"], "锁，lock"]
        synonyms = {{ 线程 = ["thread"] }}
        languages = ["中文", "en-GB"]
        published_after = 2024-03-05
        published_before = "2024年4月1日"
        max_pages = 2_000
        examples = ["example.org/a"]
        counter_examples = "http://example.org/b#top"
        [weights]
        线程 = 3
        "read lock" = "0.5"
    """)
    assert topic == Topic(
        name="t",
        keywords=("线程", "read lock", "mutex"),
        max_pages=2000,
        weights=(("线程", 3), ("read lock", 0.5)),
        synonyms=(("线程", "thread"),),
        require=(("C++", "Rust"), ("锁", "lock")),
        exclude=("广告", "招聘"),
        languages=("zh", "en"),
        published_after="2024-03-05",
        published_before="2024-04-01",
        examples=("http://example.org/a",),
        counter_examples=("http://example.org/b",),
    )


def test_the_files_that_a_topic_names_lie_beside_it(read, tmp_path):
    (tmp_path / "pages").mkdir()
    files = {
        "my words.txt": "线程\nmutex",
        "no.txt": "广告",
        "seeds.csv": "名称,网址\n甲,a.org",
        "pages/1.txt": "互斥锁保护共享数据",
        "pages/2.html": "<meta charset=gbk><title>条件变量</title><p>等待通知",
        "pages/.hidden": "\0",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "gbk")
    names = 'keywords = ["my words.txt", "lock"]\nexclude = "no.txt"\nseeds = ["seeds.csv"]'
    topic = read(f'name = "t"\n{names}\nexamples = "pages"')
    assert (topic.keywords, topic.exclude) == (("线程", "mutex", "lock"), ("广告",))
    assert topic.seeds == ("http://a.org/",)
    assert topic.example_texts == ("互斥锁保护共享数据", "条件变量\n等待通知")


def test_synonyms_that_touch_no_word_of_the_topic_are_reported(read, caplog):
    read(f'{HEAD}synonyms = [["Mutexes", "lock"],\n["car", "auto"]]')
    assert "t.toml:4: the synonyms car, auto do nothing" in caplog.text
    assert "Mutexes" not in caplog.text


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        ('keywords = "comet"\nexclude = "comets"', "comet"),
        ('keywords = "新能源汽车"\nexclude = "汽车"', "新能源汽车"),
        ('require = "tax policy"\nexclude = "tax"', "tax policy"),
        ('keywords = "car"\nexclude = "auto"\nsynonyms = [["car", "auto"]]', "car"),
        ('keywords = "car"\nexclude = "car review"', None),
    ],
)
def test_a_keyword_that_an_exclusion_rules_out_gets_a_warning(read, caplog, lines, word):
    read(f'name = "t"\n{lines}')
    problems = [message.split(": ", 1)[1].partition(",")[0] for message in caplog.messages]
    assert problems == [f"every page with {word!r} is dropped"] * bool(word)


def test_a_countrys_code_stands_for_its_language(read):
    assert read(f'{HEAD}languages = ["CN", "jp", "us"]').languages == ("zh", "ja", "en")
