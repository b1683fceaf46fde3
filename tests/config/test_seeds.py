import pytest

from focuscrawl.config.seeds import read_seeds
from focuscrawl.errors import CrawlError

A, B = "http://a.org/", "http://b.org/x"
ODD = "http://a.org/x,y;z=1?q=b.org,c.org"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_seeds(name)

    return read


@pytest.mark.parametrize(
    ("value", "urls"),
    [
        ("HTTP://A.org#top", [A]),
        *((f"{A}{gap}{B}", [A, B]) for gap in (",", "，", "; ", " ", "\n")),
        ("a.org,b.org/x", [A, B]),
        ("b.org/x a.org", [B, A]),
        ("http://a.org,b.org/x", [A, B]),
        (f"{B},", [B]),
        (ODD, [ODD]),
        (f"{A};jsessionid=1", [f"{A};jsessionid=1"]),
        (f"{A}my file.html", [f"{A}my%20file.html"]),
        (f"{A}list.txt", [f"{A}list.txt"]),
        ("http：//a.org", [A]),
        ("localhost:8000", ["http://localhost:8000/"]),
        ("[::1]:81/x", ["http://[::1]:81/x"]),
        ("例子.中国", ["http://xn--fsqu00a.xn--fiqs8s/"]),
        (A + "x" * 300, [A + "x" * 300]),
    ],
)
def test_a_value_gives_its_urls(value, urls, caplog):
    assert list(read_seeds(value)) == urls
    assert not caplog.text


@pytest.mark.parametrize(
    "text", ["ftp://a.org/", "me@a.org", "seeds.dat", "README.md", "Node.js", "政策.通知", "1.2"]
)
def test_what_is_no_url_is_reported_and_skipped(read, text, caplog):
    assert read_seeds(text) == ()
    assert read("s.txt", f"{A}\n{text}\n") == (A,)
    assert f"s.txt:2: skipped the seed {text!r}" in caplog.text


@pytest.mark.parametrize("name", ["seeds.txt", "my seeds.csv", "./seeds", "~nobody-here/seeds"])
def test_a_missing_file_is_not_taken_for_a_host(name):
    with pytest.raises(CrawlError, match="cannot read it"):
        read_seeds(name)


def test_files_and_urls_mix_in_one_value(read):
    read("my list.txt", A)
    assert read_seeds(f"my list.txt,{B},my list.txt") == (A, B, A)


@pytest.mark.parametrize("name", ["s.txt", "s.csv"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_a_list_is_read_whichever_editor_saved_it(read, name, end, encoding, caplog):
    lines = ['# 种子, "old', "网址", "", f" {ODD} ", "b.org/x  # 注释", f"#{A}", f"{A}新"]
    assert read(name, end.join(lines), encoding) == (ODD, B, f"{A}%E6%96%B0")
    assert not caplog.text


@pytest.mark.parametrize(
    "line",
    [
        f"{B} The title",
        f"{B}\tASP.NET",
        f"{B}, a note",
        f"ASP.NET {B}",
        f"1. {B}",
        f"- [The title]({B})",
        f'  "{B}",',
        f"官网：{B}。",
        f"Example,{B}",
        "- b.org/x",
        "b.org/x\tThe title",
    ],
)
def test_a_line_gives_its_url_without_the_words_around_it(read, line):
    assert read("s.txt", line) == (B,)


def test_a_title_is_never_silently_taken_for_a_host(read, caplog):
    assert read("s.txt", "Amazon.com reviews\nASP.NET\n") == ("http://asp.net/",)
    assert "s.txt:1: skipped" in caplog.text
    assert "s.txt:2: took 'ASP.NET' for the seed" in caplog.text


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "，"])
@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("s.csv", ""),
        ("s.csv", "name,url,note\n"),
        ("s.csv", "甲,乙,丙\n"),
        ("s.csv", "Amazon.com,,\nLinks\n\n名称,网址,备注\n"),
        ("s.txt", "name,url,note\n"),
    ],
)
def test_a_table_gives_its_column_of_urls(read, name, head, delimiter, caplog):
    rows = f'ASP.NET,a.org,"two\nlines"\n,,\nC #1,{B},\n'.replace(",", delimiter)
    quoted = delimiter.join(["Odd", f'"{ODD}"', "x"])
    assert read(name, head.replace(",", delimiter) + rows + quoted) == (A, B, ODD)
    assert not caplog.text


def test_a_header_says_which_of_two_columns_holds_the_seeds(read):
    assert read("s.csv", f"Source: {B}\nfound on,URL\n{B},a.org\n") == (A,)


def test_a_row_whose_url_is_missing_or_cut_is_reported(read, caplog):
    assert read("s.csv", f"name,url\nASP.NET,\nOdd,{ODD}\nB,{B}\n") == (B,)
    assert "s.csv:2: skipped" in caplog.text
    assert "s.csv:3: skipped a row with too many cells" in caplog.text


def test_a_broken_file_is_refused(read):
    with pytest.raises(CrawlError, match=r"s\.csv:2: a quote"):
        read("s.csv", f'name,url\n"A,{A}\nB,{B}\n')
    with pytest.raises(CrawlError, match="not a text file"):
        read("s.xlsx", "PK\3\4\0\0\0\0")


@pytest.mark.parametrize("name", ["s.txt", "s.csv"])
def test_a_table_with_no_header_never_cuts_a_url_in_silence(read, name, caplog):
    assert read(name, f"A,{A},news\nOdd,{B}?ids=1,2,blog\nB,{B},a note\n") == (A, B)
    assert f"{name}:2: skipped a row with too many cells" in caplog.text


@pytest.mark.parametrize("text", [f"{B}?ids=1,2", f"B,{B},y\nC,{B}/c,d"])
def test_a_table_in_which_no_url_plainly_ends_is_reported(read, text, caplog):
    read("s.csv", text)
    assert "s.csv:1: with no header, ',' is taken to end the URL" in caplog.text


def test_one_column_with_no_header_keeps_the_commas_in_its_urls(read, caplog):
    urls = (f"{B}?ids=1,2", f"{B}/Paris,_Texas", A)
    assert read("s.csv", "\n".join(urls)) == urls
    assert not caplog.text


@pytest.mark.parametrize("name", ["s.txt", "s.csv"])
@pytest.mark.parametrize("note", [",备注", "，备注", ",The title"])
def test_a_note_that_may_be_part_of_the_url_is_reported(read, name, note, caplog):
    read(name, f"{A}\n{A}a.html\n{B}{note}\n")
    assert f"{name}:3: took '{note.split()[0]}' for a part of the URL" in caplog.text
