"""What a hit shows."""

import pytest

from support.subjects import prose


def lit(marked):
    return [piece for piece, is_match in marked.pieces() if is_match]


@pytest.mark.parametrize(
    ("query", "text", "marks"),
    [
        ("lock", "Locking a block with two LOCKS.", ["Locking", "LOCKS"]),
        ("条件变量", "😀 等待條件變量。", ["條件變量"]),
        ("mutax~1", "A mutex, not a mute.", ["mutex"]),
        ("office", "Straße, ﬁne oﬃce here", ["oﬃce"]),
        ("fine mutex", "\u200e…ß a\xadb ﬁne\u200e mu\xadtex.", ["ﬁne", "mu\xadtex"]),
        ('"shared data" -cat', "Data that is shared, data too", ["shared, data"]),
        ("kiwi plum", "kiwi " + "filler " * 100 + "plum and kiwi", ["plum", "kiwi"]),
        ("needle", "hay " * 5000 + "needle " + "hay " * 5000, ["needle"]),
    ],
    ids=range(8),
)
def test_a_snippet_marks_the_matches_as_written(library, query, text, marks):
    library.add("a", text)
    snippet = library.index.search(query).hits[0].snippet
    assert lit(snippet) == marks
    assert len(snippet.text) < 210
    assert snippet.text.strip("…") in text


def test_markup_stays_text_and_controls_are_left_out(library):
    library.add("a", "<b>kiwi</b>\x1b[2J\x9b\u202e\nend", "\x07<i>Kiwi</i>")
    (hit,) = library.index.search("kiwi").hits
    assert (hit.snippet.text, hit.title.text) == ("<b>kiwi</b> [2J end", "<i>Kiwi</i>")
    assert lit(hit.title) == ["Kiwi"]


def test_hits_are_grouped_by_subtopic(library):
    titles = ["Jaguar engine", "Jaguar in the rainforest", "Engine of a Jaguar"]
    titles += ["Rainforest jaguar", "美洲豹 jaguar 的栖息地", "保护栖息地 jaguar", "Jaguar guitar"]
    for number, title in enumerate(titles):
        library.add(str(number), title, title)
    results = library.index.search("jaguar", groups=True)
    groups = {g.label.lower(): {results.hits[n].url[-1] for n in g.hits} for g in results.groups}
    assert groups == {"engine": {*"02"}, "rainforest": {*"13"}, "栖息地": {*"45"}, "": {"6"}}


def test_records_are_found_changed_and_removed(library):
    flaw = {"cve": "CVE-2024-17", "title": "缓冲区溢出", "date": "2024-03-05", "tags": ["kernel"]}
    library.add("page", "About the kernel.")
    library.set_records("http://list.test/1", flaw, {"cve": "CVE-2020-1", "title": None})
    (hit,) = library.index.search("溢出 kernel after:2024 site:list.test").hits
    assert (hit.kind, hit.url, hit.title.text) == ("record", "http://list.test/1", "缓冲区溢出")
    assert hit.record.items() >= flaw.items()
    assert library.found("kernel") == "1 page"
    assert library.index.search("CVE-2020-1").hits[0].title.text == "CVE-2020-1"

    library.set_records("http://list.test/1", flaw | {"tags": ["driver"]})
    assert library.found("kernel") == "page"
    assert library.found("driver") == "1"
    assert library.index.search("kind:record").total == 1


def test_a_near_duplicate_is_folded_into_its_original(library):
    text = prose("sky")
    library.add("first", text)
    library.add("second", prose("bread"), host="b.test")
    assert library.found("") == "first second"
    library.add("second", f"{text} Reprinted.", host="b.test")
    results = library.index.search("comet site:b.test")
    assert (results.total, library.index.search("").total) == (1, 1)
    assert results.hits[0].url == "http://a.test/first"
    assert results.hits[0].duplicates == ["http://b.test/second"]
