import csv
import io
import json
from xml.etree import ElementTree


def test_a_json_line_has_its_records_own_fields(crawled):
    first, second, shop = crawled.export("--records")
    assert first["farm"] == {"at": [1, 2.5], "by": None}
    assert [name for name in shop if not name.startswith("_")] == ["name", "@open"]
    assert crawled.export("--records", "--since", second["_cursor"]) == [shop]


def test_csv_has_a_column_for_every_field_and_no_formula(crawled):
    text = crawled.read("export", crawled.out, "--records", "--format", "csv")
    first, second, shop = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (first["name"], first["'@open"], shop["'@open"]) == ("'=1+1", "", "true")
    assert json.loads(second["farm"]) == {"by": "]]>"}


def test_xml_keeps_names_and_values_as_text(crawled):
    text = crawled.read("export", crawled.out, "--records", "--format", "xml")
    root = ElementTree.fromstring(text)
    assert (root.tag, [child.tag for child in root]) == ("records", ["record"] * 3)
    assert root[1].findtext("field[@name='价格 <元>']") == "4.5"
    assert root[1].findtext("farm/entry[@key='by']") == "]]>"
