import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.config.overrides import read_overrides
from focuscrawl.errors import CrawlError
from focuscrawl.relevance.text import terms
from focuscrawl.relevance.text.terms import Tokenizer

CHINESE = [
    "工信部今天发布了新能源汽车产业发展规划，补贴政策将延长至2030年。",
    "多个线程同时访问共享数据时，应当用互斥锁（std::mutex）或条件变量来同步。",
    "小明硕士毕业于中国科学院计算所，后在日本京都大学深造。",
    "他来到了网易杭研大厦，研究5G网络和C++编译器。",
    "颱風過後，臺北捷運恢復營運，氣象署提醒民眾注意山區落石。",
    "南京市长江大桥上，结婚的和尚未结婚的都在看风景。",
]


def count(keyword, text):
    tokenizer = Tokenizer([keyword])
    return tokenizer.terms(text).count(tokenizer.term_for(keyword))


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("die", "It was DYING out"),
        ("visibility", "what is visible"),
        ("e-mail", "by Email"),
        ("write-ahead log", "Write ahead logs"),
        ("C++", "in Ｃ＋＋"),
        ("线程", "多個線程同時"),
        ("软件", "這個軟體"),
        ("5G网络", "研究5G網絡"),
    ],
)
def test_the_quick_test_passes_each_text_that_has_a_keyword(keyword, text):
    assert count(keyword, text)
    assert Tokenizer([keyword]).may_mention(text)
    assert not Tokenizer([keyword]).may_mention("quiz 天气")


def test_english_is_stemmed_and_loses_its_stop_words():
    assert Tokenizer().terms("The Birds were nesting in 2 trees") == ["bird", "nest", "tree"]


def test_chinese_is_segmented_and_loses_its_stop_words():
    assert Tokenizer().terms("我们的太阳系有行星。") == ["太阳系", "行星"]


def test_width_case_and_script_are_folded():
    tokenizer = Tokenizer()
    assert tokenizer.terms("ＧＰＵ與經濟發展") == tokenizer.terms("gpu与经济发展")


@pytest.mark.parametrize(
    ("keyword", "text", "times"),
    [
        ("C++", "C++11 is not C or C#, but c++ is", 2),
        ("C#", "C#, C++ and C", 1),
        ("C", "C, C++ and C#", 1),
        ("5G", "５Ｇ网络 and 5g, not 5 g or 25G", 2),
        ("COVID-19", "Covid-19, COVID 19, covid19, but not covid-20", 3),
        ("Node.js", "We use Node.js. A node is not it", 1),
        ("solar system", "Solar Systems; the solar-system", 2),
        ("solar system", "a system that is solar. System two", 0),
        ("state of the art", "State of the art, state art", 1),
        ("St. Louis", "In St. Louis. Louis left", 1),
        ("comet", "“comet”—a comet’s tail", 2),
        ("WHO", "the WHO said", 1),
        ("1984", "in 1984, not 1985", 1),
        ("star", "stars start", 1),
        ("mutex", "std::recursive_mutex", 1),
        ("café", "two CAFE\u0301S", 1),
        ("条件变量", "等待条件变量。条件，变量", 1),
        ("杭研", "他来到了网易杭研大厦", 1),
        ("锁", "死锁与锁定", 2),
        ("汽车", "汽车站的公共汽车", 2),
        ("和服", "产品和服务", 0),
        ("A股", "A股市场与港股", 1),
        ("5G网络", "建设 5G 网络和5G网络", 2),
        ("经济", "經濟", 1),
        ("經濟", "经济", 1),
        ("条件变量", "條件變量", 1),
        ("线程", "多個執行緒", 1),
        ("軟體", "软件和軟體", 2),
        ("程序", "法律程序與規則", 1),
        ("数据", "学习资料", 0),
    ],
)
def test_keywords_are_counted(keyword, text, times):
    assert count(keyword, text) == times


def test_overlapping_keywords_do_not_hide_each_other():
    keywords = ["新能源汽车", "汽车产业", "能源"]
    assert set(keywords) <= set(Tokenizer(keywords).terms("新能源汽车产业"))


def test_a_repeated_keyword_counts_once():
    tokenizer = Tokenizer(["solar system", "Solar Systems", "锁", "鎖"])
    found = tokenizer.terms("solar system 死锁")
    assert (found.count("solar system"), found.count("锁")) == (1, 1)


def test_user_words_stay_with_their_tokenizer():
    assert "条件变量" in Tokenizer(["条件变量"]).terms("条件变量")
    assert Tokenizer().terms("条件变量") == ["条件", "变量"]


def test_a_full_cache_changes_nothing(monkeypatch):
    text = " ".join(CHINESE) + " nesting birds and nesting bees"
    expected = Tokenizer().terms(text)
    monkeypatch.setattr(terms, "_MEMO_SIZE", 2)
    assert Tokenizer().terms(text) == expected


@settings(deadline=None)
@given(st.text(), st.text(st.characters(exclude_categories=())))
def test_any_keyword_and_text_are_accepted(keyword, text):
    assert all(Tokenizer([keyword]).terms(text + keyword))


def test_both_segmenters_give_the_same_terms():
    keywords = ["新能源汽车", "锁", "条件变量", "5G"]
    fast, original = Tokenizer(keywords), Tokenizer(keywords, segmenter="jieba")
    for text in CHINESE:
        assert fast.terms(text) == original.terms(text) != []


def test_jieba_is_quiet_and_leaves_no_cache(tmp_path):
    code = (
        "from focuscrawl.relevance.text.terms import *; assert Tokenizer((), 'jieba').terms('行星')"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_segmenter_is_refused():
    with pytest.raises(CrawlError, match="one of rjieba, jieba"):
        read_overrides({"segmenter": "other"})
