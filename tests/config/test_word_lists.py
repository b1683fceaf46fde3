import re
from pathlib import Path

import pytest

from focuscrawl.config.keywords import read_keywords
from focuscrawl.config.options import SPECS
from focuscrawl.config.thesaurus import read_thesaurus
from focuscrawl.errors import CrawlError

keywords_in = SPECS["keywords"].read
WORDS = ("线程", "condition variable", "C#")
CAR = ("car", "汽车", "轿车")


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text, name="words.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return name

    return save


@pytest.mark.parametrize(
    "value", ["线程、condition  variable，C#,", '["线程", "condition variable", "C#"]']
)
def test_typed_keywords_are_split_at_any_comma(value, caplog):
    assert keywords_in(value) == WORDS
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.txt", "# Threads, old\n\n线程\ncondition variable  # a note\nC#\n线程"),
        ("w.txt", "关键词：线程、condition variable；C#"),
        ("w.txt", "Keywords\n线程，condition variable\nC#"),
        ("w.txt", "1. 线程\n2、condition variable\n3) C#"),
        ("w.txt", '- 线程\n- "condition variable\n- C#'),
        ("w.txt", "序号\t关键词\n1\t线程\n2\tcondition variable\n3\tC#"),
        ("w.csv", "My list;;\n\nadded;keyword;note\n1;线程;a, b\n;;\n2;condition variable\n3;C#;x"),
        ("w.csv", "中文关键词,English keyword\n线程,condition variable\n,C#"),
    ],
)
def test_a_list_gives_its_keywords_alone(saved, name, text, caplog):
    assert keywords_in(saved(text, name)) == WORDS
    assert not caplog.text


@pytest.mark.parametrize("words", [("996", "加班"), ("keyword", "ranking"), ("802.11", "wifi")])
def test_keywords_that_look_like_numbering_or_a_header_stay(saved, words):
    assert keywords_in(saved("、".join(words) + "\nmore")) == (*words, "more")
    assert keywords_in(saved(",".join(words) + "\nmore")) == (*words, "more")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("线程,2\nmutex,1", r"w\.csv:1: 2 looks like a weight or a row number"),
        ("keyword,note\na,b,c", r"w\.csv:2: has more cells than the header"),
        ("# nothing\n", "holds no keyword"),
        ("keywords\n", "holds no keyword"),
    ],
)
def test_an_ambiguous_or_empty_list_is_refused(saved, text, message):
    with pytest.raises(CrawlError, match=message):
        keywords_in(saved(text, "w.csv"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cars\ncar AND policy", "w.csv:2: 'car AND policy' is taken as written"),
        ("word,weight\ncar,2", "w.csv:1: weights are not read here"),
        ("seo\nkeyword\nranking", "w.csv:2: took this for the header"),
    ],
)
def test_an_ambiguous_list_is_reported(saved, text, message, caplog):
    assert keywords_in(saved(text, "w.csv"))
    assert message in caplog.text


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [
        ("新能源汽车 补贴", ("新能源汽车", "补贴")),
        ("绿茶\u3000红茶  乌龙茶。", ("绿茶", "红茶", "乌龙茶")),
        ("“绿茶”“红茶”", ("绿茶", "红茶")),
        ('"green tea" "oolong".', ("green tea", "oolong")),
        ("“绿茶” 红茶。", ("绿茶", "红茶")),
        ('《绿茶》《红茶》和"白茶"', ("绿茶", "红茶", "白茶")),
        ('"green tea" coffee. cocoa.', ("green tea", "coffee", "cocoa")),
        ("绿茶. 红茶., St. Louis", ("绿茶", "红茶", "St. Louis")),
        ("汽车 EV 电池", ("汽车", "EV 电池")),
        ("green tea, 'oolong'.", ("green tea", "oolong")),
        ("C++ 线程, .NET, women's rights", ("C++ 线程", ".NET", "women's rights")),
    ],
)
def test_keywords_are_read_as_people_type_them(saved, typed, keywords):
    assert keywords_in(typed) == keywords_in(saved(typed, "w.txt")) == keywords


@pytest.mark.parametrize(
    ("text", "line"),
    [("mutex\n状态", 2), ("mutex,状态", 1), ("keyword,note\nmutex,a\n状态,b", 3), ("mutex\n芦", 2)],
)
def test_a_gbk_keyword_that_is_misread_as_utf_8_is_reported(tmp_path, text, line, caplog):
    (tmp_path / "w.csv").write_bytes(text.encode("gbk"))
    assert keywords_in(str(tmp_path / "w.csv")) == ("mutex",)
    (message,) = caplog.messages
    assert message.startswith(f"{tmp_path}/w.csv:{line}: skipped ")
    assert message.endswith("save the file as UTF-8")


def test_a_list_of_misread_keywords_alone_is_refused_with_the_cause(tmp_path, caplog):
    (tmp_path / "w.txt").write_bytes("状态\n".encode("gbk"))
    with pytest.raises(CrawlError, match=r"w\.txt: holds no keyword"):
        keywords_in(str(tmp_path / "w.txt"))
    assert re.search(r"w\.txt:1: .* save the file as UTF-8", caplog.text)


def test_a_misread_synonym_is_reported(tmp_path, caplog):
    (tmp_path / "s.txt").write_bytes("state,status,状态\n".encode("gbk"))
    assert read_thesaurus(tmp_path / "s.txt", ["state"]) == [("state", "status")]
    assert re.search(r"s\.txt: .* save the file as UTF-8", caplog.text)


def test_a_missing_list_is_never_silently_a_keyword(saved, caplog):
    with pytest.raises(CrawlError, match=r"words\.txt: cannot read it"):
        keywords_in("words.txt")
    assert keywords_in("robots.txt,TCP/IP") == ("robots.txt", "TCP/IP")
    assert "no file is named 'robots.txt'" in caplog.text
    with pytest.raises(CrawlError, match="give topic files to --topic"):
        keywords_in(saved('name = "t"', "t.toml"))


def test_a_file_that_has_a_keywords_name_is_left_alone(saved):
    assert keywords_in(saved("other", "python")) == ("python",)


@pytest.mark.parametrize(
    "text",
    [
        "# Cars, too\ncar, 汽车, 轿车  # a note\nbus, 公交",
        "car：汽车、轿车",
        "car => 汽车 轿车",
        '"car"\t"汽车"\t"轿车"',
        "Bo21A01= car 汽车 轿车\nBo21A02# car 卡车",
        "Title,\nword,synonyms\ncar,汽车,轿车",
    ],
)
def test_a_thesaurus_gives_the_groups_of_the_wanted_words(saved, text, caplog):
    assert read_thesaurus(Path(saved(text)), ["Cars"]) == [CAR]
    assert not caplog.text


def test_a_thesaurus_column_of_notes_is_passed_over(saved, caplog):
    path = Path(saved('status,word,synonyms\nchecked,car,"汽车,轿车"'))
    assert read_thesaurus(path, ["car"]) == [CAR]
    assert "words.txt:1: passed over the columns status" in caplog.text


def test_a_thesaurus_that_is_of_no_use_is_reported(saved, caplog):
    assert read_thesaurus(Path(saved("std::mutex, lock")), ["mutex"]) == []
    assert "none of its lines holds a word of the topic" in caplog.text
    with pytest.raises(CrawlError, match="has no line of synonyms"):
        read_thesaurus(Path(saved("car automobile")), ["car"])


def test_a_header_with_no_rows_is_not_taken_for_keywords(tmp_path):
    (tmp_path / "w.csv").write_text("keyword,note\n")
    with pytest.raises(CrawlError, match="holds no keyword"):
        read_keywords([str(tmp_path / "w.csv")], "--keywords")
    (tmp_path / "w.txt").write_text("ranking\nkeyword\n")
    assert "ranking" in read_keywords([str(tmp_path / "w.txt")], "--keywords")
