import io
import json
from datetime import datetime

import duckdb
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow.parquet import ParquetFile

from focuscrawl.query.export import parquet
from focuscrawl.query.export.parquet import page_shapes, record_shapes
from focuscrawl.storage.pages import FIELDS


def select(path, columns="*"):
    """Return the columns' types by name, and the rows, as DuckDB sees them."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        found = db.read_parquet(str(path)).select(columns)
        types = dict(zip(found.columns, map(str, found.types), strict=True))
        return types, found.to_arrow_table().to_pylist(maps_as_pydicts="strict")


def written(rows, shapes):
    output = io.BytesIO()
    parquet.write_parquet(rows, shapes, output)
    return ParquetFile(output)


def test_duckdb_reads_the_pages_that_jsonl_holds(crawled, tmp_path):
    crawled.read("export", crawled.out, "--output", tmp_path / "all.parquet")
    types, rows = select(tmp_path / "all.parquet")
    assert tuple(types) == FIELDS
    assert [types[name] for name in ("published", "fetched_at", "topics", "cursor")] == [
        "VARCHAR",
        "TIMESTAMP WITH TIME ZONE",
        "MAP(VARCHAR, DOUBLE)",
        "BIGINT",
    ]
    pages = crawled.export()
    moments = [datetime.fromisoformat(page["fetched_at"]) for page in pages]
    assert len(pages) == 2 and pages[1]["media"] and pages[1]["duplicates"]
    assert rows == [page | {"fetched_at": at} for page, at in zip(pages, moments, strict=True)]

    crawled.read("export", crawled.out, "--since", 99, "--output", tmp_path / "none.parquet")
    assert select(tmp_path / "none.parquet") == (types, [])


def test_records_get_their_types_from_their_values(crawled, age, tmp_path):
    sealed, plain = tmp_path / "records.parquet.age", tmp_path / "records.parquet"
    flags = ("--records", "--encrypt-to", age.recipient, "--output", sealed)
    crawled.read("export", crawled.out, *flags)
    plain.write_bytes(age.decrypt(sealed.read_bytes()))
    types, rows = select(plain, 'name, "价格 <元>", tags, "@open", farm.at, _sources[1].url')
    assert list(types.values()) == [
        "VARCHAR", "DOUBLE", "VARCHAR[]", "BOOLEAN", "DOUBLE[]", "VARCHAR",
    ]  # fmt: skip
    assert [list(row.values())[:-1] for row in rows] == [
        ["=1+1", 3.0, ["b", "c"], None, [1.0, 2.5]],
        ["龙井", 4.5, ["a"], None, None],
        ["7", None, None, True, None],
    ]


def test_values_that_no_one_type_holds_become_json():
    values = [2**70, {"a": [1]}, [None], "\ud800"]
    rows = [{"x": value} for value in values]
    cells = written(rows, record_shapes(["x"], rows)).read()["x"].to_pylist()
    assert [*map(json.loads, cells[:3]), cells[3]] == [*values[:3], "\ufffd"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["", "a"]), inner),
    max_leaves=6,
)


@settings(deadline=None)
@given(st.lists(JSON, max_size=4))
def test_any_records_can_be_written(values):
    rows = [{"x": value} for value in values]
    cells = written(rows, record_shapes(["x"], rows)).read()["x"].to_pylist()
    assert [cell is None for cell in cells] == [value is None for value in values]


def test_rows_go_out_in_groups_and_a_failure_leaves_no_footer(monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_SIZE", 1000)
    rows, shapes = [{"text": f"page {number}" * 10} for number in range(200)], page_shapes(["text"])
    whole = written(rows, shapes)
    assert whole.num_row_groups > 1 and whole.read().to_pylist() == rows

    def failing():
        yield from rows
        raise KeyError

    output = io.BytesIO()
    with pytest.raises(KeyError):
        parquet.write_parquet(failing(), shapes, output)
    assert output.tell() > 100
    with pytest.raises(pyarrow.ArrowInvalid):
        ParquetFile(output)
