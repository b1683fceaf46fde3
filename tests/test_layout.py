"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
import re
from collections import Counter

from support.shared import ROOT

SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_text("utf-8"))
    for folder in ("focuscrawl", "middlewares", "pipelines", "spiders")
    for path in (ROOT / folder).rglob("*.py")
}
CLASSES = [
    (path, node)
    for path, tree in SOURCES.items()
    for node in tree.body
    if isinstance(node, ast.ClassDef)
]
TABLES = {
    package: {
        table
        for schema in (ROOT / "focuscrawl" / package).rglob("*.sql")
        for table in re.findall(r"CREATE TABLE (\w+)", schema.read_text("utf-8"))
    }
    for package in ("frontier", "storage")
}


def tables_in(tree):
    strings = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    named = re.findall(r"\b(?:FROM|JOIN|INTO|UPDATE) (\w+)", "\n".join(map(str, strings)))
    return set(named) & set().union(*TABLES.values())


def test_each_table_is_used_only_by_the_package_that_declares_it():
    used = {path: tables_in(tree) for path, tree in SOURCES.items() if path.stem != "migrations"}
    strays = {path: found - TABLES.get(path.parts[1], set()) for path, found in used.items()}
    assert any(used.values())
    assert {path: found for path, found in strays.items() if found} == {}


def test_no_two_classes_share_a_name():
    counts = Counter(node.name for _, node in CLASSES)
    assert [name for name, count in counts.items() if count > 1] == []


def test_each_module_and_public_class_has_a_docstring():
    public = [(f"{path}: {node.name}", node) for path, node in CLASSES if node.name[0] != "_"]
    assert [name for name, node in [*SOURCES.items(), *public] if not ast.get_docstring(node)] == []
