"""Exponents, subscripts and tables mean in plain text what they meant on the page."""

import pytest

from focuscrawl.extract.analyze import analyze
from focuscrawl.query.search.tokens import pieces_of
from focuscrawl.relevance.text.folding import fold_case

INTRODUCTION = "The harbour board has published the figures that its members asked for in May."


def text(html):
    return analyze(html.encode(), "http://site.test/").text


def rows(table):
    first, *rest = text(f"<div><p>{INTRODUCTION}</p><table>{table}</table></div>").split("\n")
    assert first == INTRODUCTION
    return rest


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("3×10<sup>6</sup> cells", "3×10^6 cells"),
        ("10<sup>−3 </sup>mol", "10^−3 mol"),
        ("<b>10</b><sup><span class=big>3</span></sup>", "10^3"),
        ("2<sup>2<sup>n</sup></sup>", "2^(2^n)"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1¹/₂ cups"),
        ("e<sup>x+1</sup>", "e^(x+1)"),
        ("12 km<sup>2</sup>, Ca<sup>2+</sup>, <sup>14</sup>C", "12 km², Ca²⁺, ¹⁴C"),
        ("面积120m<span style='vertical-align:super'>2</span>", "面积120m²"),
        ("H<sub>2</sub>O, PM<sub>2.5</sub>, a<sub>n+1</sub>", "H₂O, PM₂.₅, aₙ₊₁"),
        ("101<sub>2</sub>, k<sub>B</sub>", "101_2, k_B"),
        ("in 1998<sup><a href=#n>2</a></sup> and on", "in 1998^2 and on"),
        ("1<sup>st</sup> Acme<sup>®</sup> oak<sup>[3]</sup><sup> </sup>", "1st Acme® oak[3]"),
        ("<math><msup><mn>10</mn> <mn>3</mn></msup></math>", "10^3"),
        ("<math><msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup></math>", "xᵢ²"),
        ("<math><mn>1</mn><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><mn>2</mn>", "1 1/(n+2)"),
    ],
)
def test_notation(html, expected):
    assert text(f"<p>{html}</p>") == expected


@pytest.mark.parametrize(
    ("html", "found", "not_found"),
    [
        ("CO<sub>2</sub>", "CO2", "CO"),
        ("5 m<sup>2</sup>", "m2", "m"),
        ("HbA<sub>1c</sub>", "HbA1c", "HbA"),
        ("comets<sup>1</sup>", "comets", "comets1"),
        ("10<sup>6</sup>", "10", "106"),
    ],
)
def test_search_and_keywords_read_it_as_people_type_it(html, found, not_found):
    written = text(f"<p>{html}</p>")
    assert pieces_of(found)[0] in pieces_of(written)
    assert pieces_of(not_found)[0] not in pieces_of(written)
    assert found.lower() in fold_case(written).replace("^", " ").split()


@pytest.mark.parametrize(
    "cell", ["<td>{}", "<td><p><span>{}&nbsp;</span></p>", "<td class=text>{}"]
)
def test_an_empty_cell_keeps_its_column(cell):
    table = [
        ("单位", "上午", "下午"),
        ("城东所", "", "值班"),
        ("城西所", "值班", ""),
        ("", "1", "2"),
    ]
    html = "".join("<tr>" + "".join(map(cell.format, row)) for row in table)
    assert rows(html) == ["单位 | 上午 | 下午", "城东所 | | 值班", "城西所 | 值班 |", "| 1 | 2"]


def test_a_merged_cell_stands_in_each_row_and_column_that_it_covers():
    html = """<thead><tr><th colspan=3>Crossings<tr><th>Pier<th>Day<th>Night</thead>
        <tr><td rowspan=2>North<td colspan=2>closed<tr hidden><td>a<td>b<tr><td>South<td>4
        <td>a | b"""
    assert rows(html) == [
        *("Crossings", "Pier | Day | Night", "North | closed | closed", r"South | 4 | a \| b")
    ]
    assert rows("<tr><td rowspan=2>North<td>3<tr><td>5") == ["North | 3", "North | 5"]


def test_a_long_merged_cell_is_written_once():
    note = "Closed for the winter. " * 5 + "Ask at the office."
    assert rows(f"<tr><td>A<td rowspan=2>{note}<tr><td>B") == [f"A | {note}", "B | 〃"]


def test_columns_that_only_make_space_are_left_out():
    assert rows("<tr><td><img><td>a<td><td>b<tr><td><td>c<td>&nbsp;<td>d") == ["a | b", "c | d"]


def test_a_table_that_lays_a_page_out_keeps_its_paragraphs():
    column = f"<p>{INTRODUCTION}</p>" * 9
    assert rows(f"<tr><td>{column}<td>{column}<tr><td>a<td>b") == [INTRODUCTION] * 18 + ["a | b"]


def test_huge_spans_do_not_swell_the_text():
    assert rows("<tr><td colspan=9999 rowspan=0>a<td>b" * 50) == ["a b"] * 50
