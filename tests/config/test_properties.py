"""What must hold for any file that a user could write. The examples are the same in every run."""

import csv
import io
import json
import logging
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from focuscrawl.config.options import SPECS
from focuscrawl.config.overrides import from_json, read_overrides, to_json
from focuscrawl.config.seeds import read_seeds
from focuscrawl.config.textfile import read_text
from focuscrawl.config.thesaurus import read_thesaurus
from focuscrawl.config.tomlfile import read_toml
from focuscrawl.config.topicfile import KEYS, read_topics
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.errors import CrawlError

seeded = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
editors = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
commas = st.sampled_from([",", ", ", "，", "、", "；"])
chinese = st.sampled_from(["线程", "互斥锁", "状态", "一带一路", "上海", "繁體中文"])
words = chinese | st.sampled_from(["mutex", "read lock", "C++", "C#", "5G", "café", "a::b", "R&D"])
word_lists = st.lists(words, min_size=1, max_size=6, unique=True)
addresses = st.builds(
    "{}/{}".format,
    st.sampled_from(["a.org", "www.b.gov.cn", "例子.中国", "127.0.0.1:81"]),
    st.builds(
        "{}{}{}".format,
        st.sampled_from(["", "x", "新闻", "a.html", "a/"]),
        st.sampled_from(["", "", "p,2", "p;b", "Paris,_Texas"]),
        st.sampled_from(["", "?q=1", "?q=1,2"]),
    ),
)
notes = st.sampled_from(["news", "2024", "The title", "备注", "ASP.NET", 'a "b", c', "x\ny", ""])
fragments = st.sampled_from(
    [
        *KEYS,
        *"\n\n\t ,;|#\"'=[]{}./\\~：，、“”\0",
        "http://",
        "a.org",
        "url",
        "keyword",
        "synonym",
        "1",
    ]
)
jumbles = st.lists(fragments | words | st.characters(codec="utf-8"), max_size=25).map("".join)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, text, editor=("utf-8", "\n")):
        encoding, end = editor
        text = text.replace("\n", end)
        data = text.encode(encoding)
        if encoding == "gbk":
            with suppress(UnicodeDecodeError):  # see "Your own files" in docs/reference/limits.md
                assume(data.decode("utf-8") == text)
        (tmp_path / name).write_bytes(data)
        return name

    return save


def full(address):
    return normalize(f"http://{address}")


@seeded
@given(word_lists, commas | st.just("\n"), st.sampled_from(["", "# 词表\n\n", "关键词\n"]), editors)
def test_a_keyword_list_gives_its_keywords(save, keywords, comma, head, editor):
    name = save("w.txt", f"{head}{comma.join(keywords)}\n", editor)
    assert SPECS["keywords"].read(name) == tuple(keywords)


@seeded
@given(word_lists, commas, st.booleans(), editors)
def test_a_topic_gives_its_keywords_and_can_be_saved(save, keywords, comma, as_list, editor):
    inner = f'"{comma.replace("；", ",")}"' if as_list else comma
    name = save("t.toml", f'name = "题"\nkeywords = ["{inner.join(keywords)}"]\n', editor)
    options = read_overrides({"topic": name})
    assert options["topic"][0].keywords == tuple(keywords)
    assert from_json(json.loads(json.dumps(to_json(options)))) == options


@seeded
@given(st.lists(words, min_size=2, max_size=4, unique=True), commas | st.just("\t"), editors)
def test_a_thesaurus_gives_its_group(save, tmp_path, group, comma, editor):
    name = save("s.txt", f"bus{comma}coach\n\n{comma.join(group)}\n", editor)
    assert read_thesaurus(tmp_path / name, group[-1:]) == [tuple(group)]


@seeded
@given(st.lists(addresses, min_size=1), st.sampled_from(["", "http://"]), editors)
def test_a_seed_list_gives_its_urls(save, listed, scheme, editor):
    text = "# 种子\n" + "\n\n".join(scheme + address for address in listed)
    assert read_seeds(save("s.txt", text, editor)) == tuple(map(full, listed))


@seeded
@given(
    st.lists(st.tuples(notes, addresses, notes), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([[], [["名称", "网址", "备注"]], [["My sites"], [], ["name", "URL", "note"]]]),
    editors,
)
def test_a_table_from_a_spreadsheet_gives_its_urls(save, rows, delimiter, head, editor):
    text = io.StringIO()
    table = [*head, *((name, f"http://{address}", note) for name, address, note in rows)]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(table)
    urls = tuple(full(address) for _, address, _ in rows)
    assert read_seeds(save("s.csv", text.getvalue(), editor)) == urls


@seeded
@given(
    st.lists(addresses, min_size=1, max_size=4),
    st.sampled_from(["{}", "甲,{}", "{},news", "B,{},The title", "B;{};2024"]),
    st.booleans(),
)
def test_a_table_with_no_quotes_is_read_right_or_reported(save, caplog, listed, row, has_header):
    header = row.format("url") + "\n" if has_header else ""
    caplog.clear()
    urls = read_seeds(save("s.csv", header + "\n".join(row.format(f"http://{a}") for a in listed)))
    assert urls == tuple(map(full, listed)) or "s.csv:" in caplog.text


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), jumbles | st.lists(jumbles, max_size=2), max_size=3))
def test_sound_toml_is_read_as_it_stands(save, tmp_path, data):
    plain = {key: json.dumps(value, ensure_ascii=False) for key, value in data.items()}
    text = "".join(f"{key} = {value}\n" for key, value in plain.items()).replace("\x7f", "\\u007f")
    path = tmp_path / save("t.toml", text, ("utf-8-sig", "\n"))
    assert read_toml(path, read_text(path)).data == data


@settings(seeded, max_examples=200)
@given(jumbles.map(str.encode) | st.binary(max_size=30), st.sampled_from(["f.txt", "f.csv"]))
def test_any_file_gives_a_result_or_an_error_that_names_it(save, tmp_path, data, name):
    (tmp_path / name).write_bytes(data)
    readers = (
        read_seeds,
        SPECS["keywords"].read,
        read_topics,
        lambda _: read_thesaurus(tmp_path / _, []),
    )
    for read in readers:
        try:
            read(name)
        except CrawlError as error:
            assert name in str(error)


toml_values = st.recursive(
    jumbles.map(lambda text: json.dumps(text, ensure_ascii=False))
    | st.sampled_from(["0", "-1", "0.5", "1e400", "nan", "true", "2024-02-29", "07:00:00"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda parts: f"[{', '.join(parts)}]")
        | inner.map("{{ word = {} }}".format)
    ),
    max_leaves=4,
)


@settings(seeded, max_examples=300)
@given(st.sampled_from(KEYS), toml_values)
def test_any_value_gives_a_topic_or_an_error_with_a_place(save, key, value):
    lines = {"name": '"t"', "keywords": '"a"', key: value}
    name = save("t.toml", "".join(f"{key} = {value}\n" for key, value in lines.items()))
    try:
        (topic,) = read_topics(name)
    except CrawlError as error:
        assert ": " in str(error)
    else:
        assert topic.keywords
        assert all(normalize(url) == url for url in topic.all_seeds)
        assert 0 <= topic.least_score <= 1


@settings(seeded, max_examples=400)
@given(st.sampled_from(sorted(SPECS)), jumbles | st.text("-0159.e²٣MB", max_size=20))
def test_any_option_is_refused_or_can_be_saved(save, caplog, name, text):
    caplog.set_level(logging.ERROR)
    with suppress(CrawlError):
        options = read_overrides({name: text})
        assert from_json(json.loads(json.dumps(to_json(options), allow_nan=False))) == options
