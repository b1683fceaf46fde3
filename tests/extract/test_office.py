from contextlib import suppress
from io import BytesIO
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.page import UnreadableError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.documents import office
from focuscrawl.extract.markdown.download import to_markdown
from focuscrawl.extract.mediatypes import is_readable
from support.documents import docx, office_files, paragraph, zipped
from support.web import Reply, page

URL = "http://site.test/get.pdf"
FILES = office_files()


def sheet(rows, more=""):
    with ZipFile(BytesIO(FILES["list.xlsx"])) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    xml = f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData>{more}</worksheet>'
    return zipped(members | {"xl/worksheets/sheet1.xml": xml})


@pytest.mark.parametrize("kind", ["doc", "docx", "rtf", "odt"])
def test_a_notice_is_known_by_its_bytes(kind):
    body = FILES[f"notice.{kind}"]
    read = analyze(body, URL, "text/html")
    assert (read.kind, read.title, read.language) == (kind, "河道管理办法", "zh")
    assert "\n单位 | 上午 | 下午\n城东所 | | 值班\n城东所 | 值班" in read.text
    assert [link[:2] for link in read.links] == [("http://port.test/tides", "潮汐表")]
    if kind != "rtf":
        assert (read.author, read.published[:10]) == ("林海", "2021-05-04")
    markdown = to_markdown(read, body)
    assert markdown.startswith("# 河道管理办法\n\n为规范河道管理")
    assert (
        "见[潮汐表](http://port.test/tides)。\\<b>不是标记\\</b>\n\n## 值班\n\n1. 巡查\n"
        in markdown
    )
    assert "\n   - 每日一次\n2. " in markdown
    assert markdown.endswith("| --- | --- | --- |\n| 城东所 |  | 值班 |\n| 城东所 | 值班 |  |")


@pytest.mark.parametrize("kind", ["xls", "xlsx"])
def test_a_workbook_keeps_its_sheets_columns_and_dates(kind):
    body = FILES[f"list.{kind}"]
    read = analyze(body, URL, "application/msword")
    assert (read.kind, read.title) == (kind, "补贴名单")
    rows = ["单位 | 金额 | 日期", "青石合作社 | 1200.5 |", "青石合作社 | | 2024-03-05"]
    assert read.text.splitlines() == ["名单", "补贴名单", *rows, "说明", "公示七天"]
    assert to_markdown(read, body) == (
        "## 名单\n\n补贴名单\n\n| 单位 | 金额 | 日期 |\n| --- | --- | --- |\n"
        "| 青石合作社 | 1200.5 |  |\n| 青石合作社 |  | 2024-03-05 |\n\n## 说明\n\n公示七天"
    )


def test_a_talk_has_a_heading_for_each_slide():
    read = analyze(FILES["talk.pptx"], URL)
    assert (read.kind, read.text) == ("pptx", "Dredging plan\nSurvey the channel\nCosts")
    markdown = to_markdown(read, FILES["talk.pptx"])
    assert markdown == "## Dredging plan\n\n- Survey the channel\n\n## Costs"


def test_an_exponent_is_no_further_digit():
    def run(text, shift="baseline"):
        return f'<w:r><w:rPr><w:vertAlign w:val="{shift}"/></w:rPr><w:t>{text}</w:t></w:r>'

    empty = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:r>'
    runs = [run("10"), run("1", "superscript"), run("2", "superscript"), empty, run(" CO")]
    body = docx(f"<w:p>{''.join(runs)}{run('2', 'subscript')}</w:p>")
    read = analyze(body, URL)
    assert read.text == "10^12 CO2"
    assert to_markdown(read, body) == "10<sup>12</sup> CO<sub>2</sub>"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (sheet('<row r="2000"><c r="ZZ2000"><v>1</v></c></row>'), "too many cells"),
        (sheet("", '<mergeCells><mergeCell ref="A1:ZZ2000"/></mergeCells>'), "too many cells"),
        (docx(paragraph(" ")), "no text"),
        (FILES["notice.doc"][:600], "Office file"),
    ],
    ids=["far cell", "merged", "empty", "cut short"],
)
def test_what_cannot_be_read_gives_a_reason(body, reason):
    with pytest.raises(UnreadableError, match=reason):
        analyze(body, URL)


def test_an_old_workbook_has_the_same_limit(monkeypatch):
    monkeypatch.setattr(office, "MAX_CELLS", 10)
    with pytest.raises(UnreadableError, match="too many cells"):
        analyze(FILES["list.xls"], URL)


def test_formatting_far_from_the_data_is_no_cell():
    rows = '<row r="1"><c r="A1"><v>7</v></c></row><row r="9000"><c r="ZZ9000" s="0"/></row>'
    assert analyze(sheet(rows), URL).text == "名单\n7\n说明\n公示七天"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 6_000), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(name, at, damage):
    body = FILES[name][:at] + damage + FILES[name][at + len(damage) :]
    with suppress(UnreadableError):
        read = analyze(body, URL)
        assert bool(to_markdown(read, body)) == bool(read.text)


def test_their_usual_types_are_worth_downloading():
    names = """vnd.ms-excel vnd.ms-powerpoint vnd.ms-works kswps wps-office.wps x-xls msword rtf zip
        x-zip-compressed vnd.openxmlformats-officedocument.presentationml.presentation"""
    assert [name for name in names.split() if not is_readable(f"application/{name}")] == []


def test_a_crawl_follows_and_stores_them(serve, product):
    served = {"/a.wps": "notice.doc", "/b.xls": "list.xlsx", "/c.pptx": "talk.pptx"}
    routes = {path: Reply(FILES[name], type="application/zip") for path, name in served.items()}
    site = serve(routes | {"/": page(links=served)})
    product.crawl("--seeds", site.url(), "--scope", "seeds", "--processes", 0)
    rows = {row["url"]: row for row in product.export("--markdown")}
    files = [rows[site.url(path)] for path in served]
    assert [row["kind"] for row in files] == ["doc", "xlsx", "pptx"]
    assert {row["parent"] for row in files} == {site.url()}
    assert "| 青石合作社 | 1200.5 |  |" in files[1]["markdown"]
