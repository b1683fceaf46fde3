import gzip
import sys
from contextlib import suppress

import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.limits import MAX_PDF_STREAM, MAX_UNPACKED, MAX_XML_TAGS, MAX_ZIP_PARTS
from focuscrawl.core.page import UnreadableError
from focuscrawl.extract.analyze import analyze
from focuscrawl.extract.directives import robots_directives
from focuscrawl.extract.documents import pdf as pdf_reader
from focuscrawl.extract.mediatypes import is_readable
from support.documents import docx, paragraph, pdf, zipped

URL = "http://site.test/files/get?id=1"
FULL = "The harbour board has agreed to dredge the channel so that larger ferries can"


def test_plain_text():
    text = "港口通告\n作者：林海 发布日期：2021年5月4日\n\n详见 http://port.test/a?b=1。(http://port.test/c)"
    page = analyze(text.encode("gbk"), URL, "text/plain")
    assert (page.kind, page.title, page.language) == ("text", "港口通告", "zh")
    assert (page.author, page.published) == ("林海", "2021-05-04")
    assert [link.url for link in page.links] == ["http://port.test/a?b=1", "http://port.test/c"]


@pytest.mark.parametrize("declared", ["application/pdf", "text/html", "application/octet-stream"])
def test_a_pdf_under_any_type(declared):
    info = "/Title(Dredging)/Author(Ann Reed)/CreationDate(D:20210504083000Z)"
    body = pdf([["Tide tables", FULL, "dock."], ["Second page"]], info, link="/tides")
    page = analyze(body, URL, declared)
    assert (page.kind, page.title, page.author) == ("pdf", "Dredging", "Ann Reed")
    assert page.text == f"Tide tables\n{FULL} dock.\nSecond page"
    assert page.published == "2021-05-04"
    assert [link[:2] for link in page.links] == [("http://site.test/tides", "Tide tables")]


def test_an_editors_placeholders_are_no_title_or_author():
    page = analyze(pdf([["Tides"]], "/Title(Microsoft Word - a.doc)/Author(Administrator)"), URL)
    assert (page.title, page.author, page.published) == ("Tides", None, None)


def test_a_long_pdf_is_cut(monkeypatch):
    monkeypatch.setattr(pdf_reader, "MAX_PDF_PAGES", 2)
    page = analyze(pdf([["one"], ["two"], ["three"]]), URL)
    assert (page.text, page.cut) == ("one\ntwo", "more than 2 pages")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(UnreadableError, match=r"pip install -e '\.\[documents\]'"):
        analyze(pdf([["one"]]), URL)


def test_docx():
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("潮位", "3 &lt; 4"))
    body = docx(
        f"{paragraph('疏浚通告')}<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
        "<w:p><w:r><w:t>详见</w:t></w:r><w:del><w:r><w:delText>旧</w:delText></w:r></w:del>"
        '<w:hyperlink r:id="r1"><w:r><w:t>潮汐</w:t></w:r><w:r><w:t>表</w:t></w:r>'
        "</w:hyperlink></w:p>",
        "<dc:creator>林海</dc:creator><dcterms:created>2021-05-04T08:30:00Z</dcterms:created>",
        '<Relationship Id="r1" TargetMode="External" Target="http://port.test/?a=1&amp;b=2"/>',
    )
    page = analyze(body, URL, "application/msword")
    assert (page.kind, page.title, page.author) == ("docx", "疏浚通告", "林海")
    assert page.text == "疏浚通告\n潮位 | 3 < 4\n详见潮汐表"
    assert page.published == "2021-05-04T08:30:00+00:00"
    assert page.links == (("http://port.test/?a=1&b=2", "潮汐表", "详见潮汐表", True),)


def test_docx_notes_insertions_text_boxes_and_fields():
    box = f"<w:pict><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:pict>"
    note = f'<w:footnote w:id="2">{paragraph("Note")}</w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    body = docx(
        "<w:sdt><w:sdtContent><w:p><w:ins><w:r><w:t>Added</w:t><w:tab/></w:r></w:ins>"
        f'{begin}<w:r><w:instrText>HYPERLINK "http://port.test/"</w:instrText></w:r>{separate}'
        f"<w:smartTag><w:r><w:t>later</w:t></w:r></w:smartTag>{end}"
        '<w:r><w:footnoteReference w:id="2"/></w:r></w:p></w:sdtContent></w:sdt>'
        '<w:p><w:r xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f'<mc:AlternateContent><mc:Choice Requires="w">{box}</mc:Choice>'
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>",
        relationships=f'<Relationship Id="n" Type="{RELATIONSHIP_TYPE.FOOTNOTES}" Target="n.xml"/>',
        parts={"word/n.xml": notes},
    )
    page = analyze(body, URL)
    assert page.text == "Added later\nBoxed\nNote"
    assert [link.url for link in page.links] == ["http://port.test/"]


def test_pictures_do_not_count_towards_the_size_of_a_docx():
    body = docx(paragraph("Tides"), parts={"docProps/thumbnail.jpeg": bytes(MAX_UNPACKED + 1)})
    assert analyze(body, URL).text == "Tides"


def test_docx_entities_are_not_fetched(tmp_path):
    (tmp_path / "word").write_text("secret")
    document = (
        f'<!DOCTYPE d [<!ENTITY file SYSTEM "{tmp_path}/word">]>'
        f"<w:document {nsdecls('w')}><w:body>{paragraph('Tides&file;')}</w:body></w:document>"
    )
    assert analyze(docx("", parts={"word/document.xml": document}), URL).text == "Tides&file;"


@pytest.mark.parametrize(
    ("make", "declared", "reason"),
    [
        (lambda: b"%PDF-1.4 and no more", "", "damaged PDF"),
        (lambda: pdf([[]]), "", "no text"),
        (lambda: pdf([b" " * (MAX_PDF_STREAM + 1)]), "", "too large"),
        (lambda: docx(" " * MAX_UNPACKED), "", "when unpacked"),
        (lambda: docx("<w:p/>" * MAX_XML_TAGS), "", "tags"),
        (lambda: docx("", parts={f"{n}": "" for n in range(MAX_ZIP_PARTS)}), "", "no Word"),
        (lambda: docx("<w:p>"), "", "no text"),
        (lambda: docx("")[:-30], "", "damaged zip"),
        (lambda: zipped({"xl/workbook.xml": ""}), "", "no Word document"),
        (lambda: gzip.compress(bytes(100_000)), "application/gzip", "no sitemap"),
        (lambda: b"\xd0\xcf\x11\xe0", "application/msword", "Office"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "text/html", "binary"),
        (lambda: b"<project><name>x</name></project>", "text/xml", "no sitemap or feed"),
        (lambda: b"{}", "application/json", "application/json"),
    ],
)
def test_what_cannot_be_read_gives_a_reason(make, declared, reason):
    with pytest.raises(UnreadableError, match=reason):
        analyze(make(), URL, declared)


@pytest.mark.parametrize("declared", ["application/pdf", "text/plain", "application/xml", ""])
def test_html_under_another_type_is_html(declared):
    assert analyze(b"<!DOCTYPE html><title>Tides</title>", URL, declared).title == "Tides"


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from(
        [pdf([["Tides"]], link="/a"), docx(paragraph("Tides")), gzip.compress(b"<rss>")]
    ),
    st.integers(0, 900),
    st.binary(min_size=1, max_size=4),
)
def test_a_damaged_file_is_read_or_refused(body, at, damage):
    with suppress(UnreadableError):
        page = analyze(body[:at] + damage + body[at + len(damage) :], URL)
        assert page.text.encode().decode() == page.text


def test_types_worth_downloading():
    wanted = ["", "Text/HTML; charset=gbk", "application/rss+xml", "text/xml", "application/pdf"]
    assert all(map(is_readable, wanted))
    assert not any(
        map(is_readable, ["image/svg+xml", "video/mp4", "text/css", "application/x-tar"])
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NoIndex"], (True, False)),
        (["noarchive", "none"], (True, True)),
        (["otherbot: noindex, nofollow"], (False, False)),
        (["otherbot: noindex", "nofollow"], (False, True)),
        (["otherbot: nofollow, FocusCrawl: noindex"], (True, False)),
        (["max-image-preview: none, nofollow"], (False, True)),
        (["unavailable_after: 25 Jun 2010 15:00:00 PST, noindex"], (True, False)),
    ],
)
def test_x_robots_tag(values, expected):
    assert robots_directives(values, "focuscrawl") == expected
