"""Checks CSS selectors, XPaths and JSON paths, and runs them on pages."""

import re
from functools import lru_cache
from typing import Any

import jmespath
from cssselect import SelectorError
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from lxml import etree
from parsel.csstranslator import HTMLTranslator, XPathExpr

from focuscrawl.core.site import Selector
from focuscrawl.extract.records.document import Document, read_json, text_of

_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"|`[^`]*`")
_CALL = re.compile(r"([^\W\d][\w-]*(?::[\w-]+)?)\s*\(")
_XPATH_CALLS = {
    "and", "or", "div", "mod", "text", "node", "comment", "processing-instruction", "last",
    "position", "count", "id", "local-name", "namespace-uri", "name", "string", "concat",
    "starts-with", "contains", "substring-before", "substring-after", "substring", "string-length",
    "normalize-space", "translate", "boolean", "not", "true", "false", "lang", "number", "sum",
    "floor", "ceiling", "round", "re:test", "re:match", "re:replace",
}  # fmt: skip


def looks_like_xpath(text: str) -> bool:
    return text.startswith(("/", "./", "../", "(", "@")) or text in (".", "..")


def check(kind: str, text: str) -> None:
    """Raise ValueError, with the reason, unless `text` is a valid css, xpath or json selector."""
    calls = set(_CALL.findall(_QUOTED.sub("", text)))
    try:
        if kind == "json":
            _json_path(text)
            unknown = calls - set(Functions.FUNCTION_TABLE)
        else:
            (_css if kind == "css" else _xpath)(text)(etree.Element("html"))
            # libxml2 finds a wrong function only when a page makes it call one.
            unknown = calls - _XPATH_CALLS if kind == "xpath" else set()
    except (SelectorError, etree.XPathError, JMESPathError, ValueError, RecursionError) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        if kind == "css" and looks_like_xpath(text):
            reason = "it looks like XPath, so write xpath = ..."
        elif kind == "json" and not text.isascii():
            reason = 'a key that is not ASCII needs double quotes, as in data."标题"'
        raise ValueError(reason) from None
    if unknown:
        raise ValueError(f"there is no function {min(unknown)}()")


def select(selector: Selector, row: Any) -> list[Any]:
    """Return the elements, texts or JSON values that are found in a page or in one of its rows."""
    found = [row]
    if selector.css or selector.xpath:
        found = _in_markup(selector, row.root if isinstance(row, Document) else row)
    if selector.json:
        return [value for item in found for value in _in_json(selector.json, item)]
    return found


def holders(selector: Selector, row: Any) -> list[Any]:
    """Return the elements that are selected, or whose texts or attributes are."""
    element = row.root if isinstance(row, Document) else row
    if not etree.iselement(element):
        return []
    try:
        found = element.xpath(as_xpath(selector), namespaces=_NAMESPACES)
    except (etree.XPathError, re.error):
        return []
    return [_holder(item) for item in found] if isinstance(found, list) else []


def _holder(item: Any) -> Any:
    if not hasattr(item, "is_tail"):
        return item
    return item.getparent().getparent() if item.is_tail else item.getparent()


def as_xpath(selector: Selector) -> str:
    return _Translator().css_to_xpath(selector.css) if selector.css else selector.xpath or "."


def _in_markup(selector: Selector, element: Any) -> list[Any]:
    if not etree.iselement(element):
        return []
    try:
        found = (_css(selector.css) if selector.css else _xpath(selector.xpath))(element)
    except (etree.XPathError, re.error):
        return []
    if isinstance(found, float):
        return [int(found) if found.is_integer() else found] if abs(found) < 1e18 else []
    return found if isinstance(found, list) else [found]


def _in_json(path: str, data: Any) -> list[Any]:
    if isinstance(data, Document):
        data = data.data
    elif etree.iselement(data):
        data = read_json(text_of(data))
    elif isinstance(data, str):
        data = read_json(data) or data
    try:
        found = None if data is None else _json_path(path).search(data)
    except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError):
        return []  # a function or a comparison met a value of another type
    return [item for item in (found if isinstance(found, list) else [found]) if item is not None]


@lru_cache(maxsize=4096)
def _css(text: str) -> Any:
    return _xpath(_Translator().css_to_xpath(text))


@lru_cache(maxsize=4096)
def _xpath(text: str) -> Any:
    return etree.XPath(text, namespaces=_NAMESPACES, smart_strings=False)


@lru_cache(maxsize=4096)
def _json_path(text: str) -> Any:
    return jmespath.compile(re.sub(r"^\$\.?", "", text) or "@")  # `$.` is a habit from JSONPath


class _Translator(HTMLTranslator):
    def xpath_element(self, selector: Any) -> Any:
        """Match a name as it is written too, since XML has names such as `pubDate`."""
        name = selector.element
        if name and name != name.lower() and not selector.namespace:
            either = (f"name() = {self.xpath_literal(n)}" for n in (name, name.lower()))
            return XPathExpr().add_condition(" or ".join(either))
        return super().xpath_element(selector)
