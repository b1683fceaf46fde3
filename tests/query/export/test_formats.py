import codecs
import csv
import gzip
import io
import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from xml.etree import ElementTree

import pytest
from scrapy.extensions.postprocessing import GzipPlugin, PostProcessingManager

from focuscrawl.addon.exporters import CsvFeed, XmlFeed
from focuscrawl.query.export.formats import CELL_LIMIT, CUT_MARK, WRITERS

ROW = {
    "id": 7,
    "title": '线程, "互斥" <b>&',
    "text": "one\r\ntwo\u2028three\u2029four\x85five ]]> 🙂",
    "published": None,
    "topics": {'1 并发 <"x">': 0.5},
    "duplicates": ["http://a.test/?x=1,2", "http://b.test/"],
    "kept": True,
}


def export(kind, rows, fields=None):
    output = io.BytesIO()
    WRITERS[kind](iter(rows), fields or list(rows[0]), output)
    return output.getvalue()


def run(exporter, rows):
    exporter.start_exporting()
    for row in rows:
        exporter.export_item(row)
    exporter.finish_exporting()


def feed(kind, rows, fields=None, **options):
    output = io.BytesIO()
    run({"csv": CsvFeed, "xml": XmlFeed}[kind](output, fields_to_export=fields, **options), rows)
    return output.getvalue()


def table(data, encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(data.decode(encoding), newline="")))


@pytest.fixture(params=[export, feed])
def write(request):
    return request.param


def test_jsonl_keeps_one_readable_row_a_line():
    text = export("jsonl", [ROW, ROW]).decode()
    assert [json.loads(line) for line in text.splitlines()] == [ROW, ROW]
    assert "线程" in text


def test_jsonl_is_strict_json_with_the_fields_asked_for():
    row = {"a": "\ud800", "b": [float("nan")], "unwanted": 1}
    assert export("jsonl", [row], ["b", "a", "c"]).decode() == (
        '{"b": [null], "a": "\ufffd", "c": null}\n'
    )


def test_csv_round_trip(write):
    data = write("csv", [ROW])
    assert data.startswith(codecs.BOM_UTF8)
    header, cells = table(data)
    assert header == list(ROW)
    assert cells[:4] == ["7", ROW["title"], ROW["text"], ""]
    assert [json.loads(cell) for cell in cells[4:]] == [ROW["topics"], ROW["duplicates"], True]


def test_csv_has_a_header_without_rows(write):
    assert table(write("csv", [], ["url", "title"])) == [["url", "title"]]


@pytest.mark.parametrize("lead", ["", "  ", "\t", "\r", "\n", "\u3000", "\xa0", "\u200b", "\ufeff"])
def test_csv_defuses_formulas_in_cells_and_headers(write, lead):
    row = {f"{lead}{sign}1+1": f"{lead}{sign}1+1" for sign in "=+-@＝＋－＠"}
    assert table(write("csv", [row])) == [[f"'{text}" for text in row]] * 2


def test_csv_leaves_numbers_and_plain_text_alone(write):
    row = {"a": -3, "b": -0.25, "c": "-12.5", "d": "a;=b", "e": float("-inf"), "f": "\0\udc00"}
    line = write("csv", [row]).decode().splitlines()[1]
    assert line == '-3,-0.25,"-12.5","a;=b","","\ufffd\ufffd"'


def test_csv_keeps_a_cell_that_just_fits(write):
    text = "字" * CELL_LIMIT
    assert table(write("csv", [{"text": text}]))[1] == [text]


@pytest.mark.parametrize(("start", "filler"), [("ab", "字"), ("=", "x"), ("", "🙂"), ("a", "🙂")])
def test_csv_marks_the_cut_in_a_cell_too_long_for_excel(write, start, filler):
    text = start + filler * (CELL_LIMIT - 1)
    (cell,) = table(write("csv", [{"text": text}]))[1]
    assert CELL_LIMIT - 1 <= len(cell.encode("utf-16-le")) // 2 <= CELL_LIMIT
    assert cell.endswith(CUT_MARK)
    assert text.startswith(cell.removesuffix(CUT_MARK).removeprefix("'"))


def test_csv_export_reports_its_cuts_once(caplog):
    export("csv", [{"text": "x" * 40_000}, {"text": "short"}, {"text": "y" * 40_000}])
    (message,) = caplog.messages
    assert message.startswith("2 cell(s) were cut")


def test_xml_round_trip(write):
    (page,) = ElementTree.fromstring(write("xml", [ROW]))
    assert [child.tag for child in page] == list(ROW)
    assert (page.findtext("title"), page.findtext("text")) == (ROW["title"], ROW["text"])
    assert (page.findtext("id"), page.findtext("kept")) == ("7", "true")
    assert page.find("published").attrib == {"null": "true"}
    assert {e.get("key"): float(e.text) for e in page.findall("topics/entry")} == ROW["topics"]
    assert [value.text for value in page.findall("duplicates/value")] == ROW["duplicates"]


def test_xml_is_well_formed_whatever_the_text(write):
    text = "".join(map(chr, [*range(0x100), 0xD800, 0xDFFF, 0xFFFE, 0xFFFF, 0x10FFFF]))
    row = {"text": text, "topics": {text: [{"": text}]}, "2 价格": 1}
    (page,) = ElementTree.fromstring(write("xml", [row]))
    assert len(page.findtext("text")) == len(text)
    assert page.find("topics/entry").get("key") == page.findtext("text")
    assert page.find("field").attrib == {"name": "2 价格"}


@pytest.mark.parametrize("count", [0, 2])
def test_xml_export_has_a_page_for_each_row(count):
    root = ElementTree.fromstring(export("xml", [ROW] * count, ["id"]))
    assert (root.tag, [page.tag for page in root]) == ("pages", ["page"] * count)


@pytest.mark.parametrize("kind", WRITERS)
def test_rows_are_written_as_they_come(kind):
    output = io.BytesIO()

    def rows():
        for done in range(50):
            assert output.tell() >= (done - 2) * 10_000
            yield {"text": "x" * 10_000}

    WRITERS[kind](rows(), ["text"], output)
    assert not output.closed


def test_importing_the_formats_is_cheap():
    code = (
        "import sys, focuscrawl.query.export.formats; print({'lxml', 'scrapy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


@pytest.mark.parametrize("encoding", [None, "UTF8", "utf-8-sig", "utf-16", "gb18030"])
def test_csv_feed_appends_without_a_second_mark_or_header(tmp_path, encoding):
    path = tmp_path / "feed.csv"
    for rows in ([{"a": "甲", "b": 1}], [{"a": "乙", "b": 2}, {"b": 3, "a": "丙"}]):
        with path.open("ab") as file:
            run(CsvFeed(file, encoding=encoding), rows)
    read_as = encoding if encoding in ("utf-16", "gb18030") else "utf-8-sig"
    assert table(path.read_bytes(), read_as) == [["a", "b"], ["甲", "1"], ["乙", "2"], ["丙", "3"]]


def test_csv_feed_appends_through_gzip(tmp_path):
    path = tmp_path / "feed.csv.gz"
    for text in "甲乙":
        with path.open("ab") as file, PostProcessingManager([GzipPlugin], file, {}) as packed:
            run(CsvFeed(packed), [{"a": text}])
    assert gzip.decompress(path.read_bytes()).decode() == '\ufeff"a"\r\n"甲"\r\n"乙"\r\n'


def test_csv_feed_honours_its_options():
    data = feed("csv", [{"a": ["=x", "y"], "b": 1}], {"a": "列"}, join_multivalued="|")
    assert table(data) == [["列"], ["'=x|y"]]


def test_feeds_take_the_values_that_pipelines_add():
    @dataclass
    class Note:
        day: date

    row = {"raw": b"=1", "tags": {"x"}, "note": Note(date(2025, 1, 2))}
    assert table(feed("csv", [row]))[1] == ["'=1", '["x"]', '{"day": "2025-01-02"}']
    assert list(ElementTree.fromstring(feed("xml", [row]))[0].itertext()) == [
        "=1",
        "x",
        "2025-01-02",
    ]


def test_xml_feed_honours_its_options():
    data = feed("xml", [ROW], {"title": "name"}, encoding="ascii", indent=2, item_element="doc")
    assert data.isascii() and b"\n    <name>" in data
    assert [(e.tag, e.text) for e in ElementTree.fromstring(data).find("doc")] == [
        ("name", ROW["title"])
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_feed_stays_one_document_over_finished_and_killed_runs(tmp_path, encoding):
    path = tmp_path / "feed.xml"
    with path.open("ab") as file:
        run(XmlFeed(file, encoding=encoding), [{"a": "甲"}])
    with path.open("ab") as file:
        killed = XmlFeed(file, encoding=encoding)
        killed.start_exporting()
        killed.export_item({"a": "乙"})
        left_on_disk = path.read_bytes()
    path.write_bytes(left_on_disk)
    with path.open("ab") as file:
        run(XmlFeed(file, encoding=encoding), [{"a": "丙"}])
    assert [item.findtext("a") for item in ElementTree.parse(path).getroot()] == list("甲乙丙")


def test_csv_feed_warns_once_of_a_field_that_has_no_column(caplog):
    data = feed("csv", [{"=a": 1}, {"=a": 2, "b": 3}, {"b": 4}], None)
    assert table(data) == [["'=a"], ["1"], ["2"], [""]]
    assert caplog.messages == ["The CSV feed has no column for ['b']; set FEED_EXPORT_FIELDS"]
