import cProfile
import re
from contextlib import suppress
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.limits import MAX_ATTRIBUTES, MAX_LINKS, TAGS_PER_SLICE
from focuscrawl.core.page import UnreadableError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.html import parsing
from support.shapes import ORDINARY

URL = "http://site.test/"
END = "<p>The end</p><a href=/end>last</a>"
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NAMES = """a b p div td tr table pre h1 title svg math select option script style template textarea
    plaintext xmp frameset iframe noscript body html nav time meta base button"""
FRAGMENTS = [
    *(form.format(name) for name in NAMES.split() for form in ("<{}>", "</{}>", "<{} hidden ")),
    *("<a href=/x>", "<div class=comments>", "<div class=post-body>", "<!--", "-->", "<![CDATA["),
    *(
        "<",
        ">",
        '"',
        "='",
        "&#1;",
        "&#xD800;",
        "\0",
        "\x0c",
        "字",
        "Some words here. ",
        "2021-05-04",
    ),
]


def check(page):
    texts = [page.title, page.text, *(link.anchor + link.context for link in page.links)]
    assert not NOT_XML.search("".join(texts))
    assert len({link.url for link in page.links}) == len(page.links)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40))
def test_any_markup_gives_a_clean_page(fragments):
    check(analyze("".join(fragments).encode(), URL, "text/html"))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.binary(), st.text(), st.text())
def test_any_arguments_give_a_clean_page(body, url, content_type):
    with suppress(UnreadableError):
        check(analyze(body, url, content_type))


@pytest.mark.parametrize("opening", ["<div>", "<a><div>", "<table><tr><td>", "<b>", "<ul><li>"])
def test_nothing_is_lost_to_deep_nesting(opening):
    page = analyze((opening * 12_000 + END).encode(), URL)
    assert "The end" in page.text
    assert [link.url for link in page.links] == [URL + "end"]


@pytest.mark.parametrize(
    "unclosed",
    [
        "".join(f"<b id={n}>" for n in range(500)),
        f"<a href='>{'x' * 9000}'>",
        f"<i id={'x' * 9000}>",
    ],
    ids=["many", "long link", "long formatting"],
)
def test_unclosed_formatting_is_not_copied_into_every_paragraph(unclosed):
    html = f"<p>{unclosed}" + "<p>x" * 2000
    assert sum(map(len, parsing.parse(html).tags)) < 3 * len(html)


@pytest.mark.parametrize("decoy", ["x='>'", 'x=">"', "x='a\">'", 'y="<i" x= \'a" />\''])
def test_a_crowded_tag_is_closed(decoy):
    html = f"<p {decoy} " + " ".join(f"a{n}" for n in range(9000)) + f">{END}"
    assert max(tag.count("=") for tag in parsing.parse(html).tags) == MAX_ATTRIBUTES
    assert "The end" in analyze(html.encode(), URL).text


@pytest.mark.parametrize("slice_size", [7, 10, 23])
def test_slices_give_the_same_page_as_one_parse(monkeypatch, slice_size):
    row = "<tr><td><a href=/{0}>item {0}</a><td>is <!-- <i> <i> --> here<script>1<2<3</script>"
    rows = "".join(map(row.format, range(30)))
    html = f"<title>T</title><nav><a href=/up>up</a></nav><div><table>{rows}</table></div>".encode()
    whole = analyze(html, URL)
    monkeypatch.setattr(parsing, "TAGS_PER_SLICE", slice_size)
    assert analyze(html, URL) == whole


def test_links_past_the_limit_are_left_out_with_a_reason():
    page = analyze("".join(f"<a href=/{n}>x</a>" for n in range(MAX_LINKS + 5)).encode(), URL)
    assert len(page.links) == MAX_LINKS
    assert "links" in page.cut


def test_tags_past_the_limit_are_left_out_with_a_reason(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_TAGS", 2 * TAGS_PER_SLICE)
    page = analyze(("<p>first" + "<br>" * 3 * TAGS_PER_SLICE + END).encode(), URL)
    assert page.text == "first"
    assert "tags" in page.cut
    assert analyze(END.encode(), URL).cut is None


def calls(body):
    """Count calls and not time. What a regular expression costs inside is the benchmark's job."""
    url = f"{URL}{uuid4()}/"  # a new folder, whose links no cache has seen
    with cProfile.Profile() as profile:
        analyze(body, url)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("shape", ORDINARY)
def test_ten_times_the_size_takes_about_ten_times_the_calls(shape):
    make = ORDINARY[shape]
    calls(make(3_000))  # imports and tables that are made once
    assert calls(make(100_000)) < 12 * calls(make(10_000))
