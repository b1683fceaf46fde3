"""Reads a site file in XML into the same tables as one in TOML.

A key is an attribute or a child element, and an element that is repeated makes a list.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from focuscrawl.config.keytable import KeyTable, Route
from focuscrawl.errors import CrawlError

# A list may also be wrapped, as in <seeds><seed>...</seed></seeds>.
_LISTS = {"hosts", "seeds", "allow", "deny", "urls", "detail_urls", "key", "default"}
_LISTS_OF_TABLES = {"records": "record", "actions": "action"}
# A name that XML does not allow for an element can be given as <field name="...">.
_NAMED = {
    "fields": "field",
    "detail": "field",
    "headers": "header",
    "cookies": "cookie",
    "data": "field",
}


def read_xml(path: Path, text: str) -> KeyTable:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    # The text is decoded already, so the encoding that it declares no longer holds.
    text = re.sub(r"<\?xml\s[^>]*>", lambda found: "\n" * found[0].count("\n"), text, count=1)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        problem = re.sub(r", line \d+, column \d+$", "", error.msg)
        hint = "; write & as &amp;" if "Entity" in problem else ""
        raise CrawlError(f"{path}:{error.lineno}: broken XML: {problem}{hint}") from None
    if root.getroottree().docinfo.doctype:
        raise CrawlError(f"{path}:1: a site file has no DOCTYPE")
    lines: dict[Route, int] = {}

    def place(route: Route) -> str:
        return f"{path}:{lines[route]}" if route in lines else place(route[:-1])

    data = _value(root, "", (), lines)
    return KeyTable(data if isinstance(data, dict) else {}, place)


def _value(element: Any, key: str, route: Route, lines: dict[Route, int]) -> Any:
    lines[route] = element.sourceline
    # Attributes with a namespace, such as a schema's location, are not keys.
    table = {name: value for name, value in element.attrib.items() if not name.startswith("{")}
    text = (element.text or "").strip()
    if not table and not len(element):
        return text
    groups: dict[str, list[Any]] = {}
    for name, child in _children(element, key):
        groups.setdefault(name, []).append(child)
    for name, children in groups.items():
        own_key = "" if key in _NAMED else name  # a field may be called `records`
        if len(children) == 1 and name not in table:
            table[name] = _value(children[0], own_key, (*route, name), lines)
            continue
        lines[(*route, name)] = children[-1].sourceline
        items = [table[name]] if name in table else []
        for child in children:
            items.append(_value(child, own_key, (*route, name, len(items)), lines))
        table[name] = items
    if text:  # it has no place among keys, and is reported as one that is unknown
        table[text] = ""
    return table


def _children(element: Any, key: str) -> Iterator[tuple[str, Any]]:
    for child in element:
        name = etree.QName(child).localname
        if key in _NAMED:
            if name == _NAMED[key] and "name" in child.attrib:
                name = child.attrib.pop("name")
                child.text = child.attrib.pop("value", child.text)
            yield name, child
            continue
        item = _LISTS_OF_TABLES.get(name)
        wraps = item and all(etree.QName(inner).localname == item for inner in child)
        if len(child) and not child.attrib and (wraps or name in _LISTS):
            yield from ((name, inner) for inner in child)
        else:
            yield (f"{name}s" if name in ("record", "action", "seed", "host") else name), child
