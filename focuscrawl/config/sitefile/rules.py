"""Reads the parts of a site file that select things: records, fields, paging and actions."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from focuscrawl.config import values
from focuscrawl.config.keytable import KeyTable
from focuscrawl.core.site import ONE_PAGE, TYPES, Action, Field, Paging, Rule, Selector, Site
from focuscrawl.core.urls.patterns import Patterns
from focuscrawl.extract.records import selectors

SITE_KEYS = tuple(key for key in Site.__dataclass_fields__ if key != "cookie_file")
_LANGUAGES = {"css": "CSS selector", "xpath": "XPath", "json": "JSON path"}
_RULE_KEYS = ("name", "urls", "each", "key", "fields", "follow", "detail_urls", "detail")
_SOURCE_KEYS = (*_LANGUAGES, "attribute", "regex")
_FIELD_KEYS = (*_SOURCE_KEYS, "page_url", "type", "many", "required", "default", "fields")
_REPEATS = 50  # scrolls or clicks, unless the action says otherwise


def read_rule(table: KeyTable, site_name: str) -> Rule:
    table.only(_RULE_KEYS, SITE_KEYS)
    in_json = any("json" in f for f in table.table("fields").data.values() if isinstance(f, dict))
    each = _selector_at(table, "each", in_json) if "each" in table else None
    in_json = bool(each and each.json)
    fields = _fields(table.table("fields"), in_json, rows_are_json=in_json)
    if not fields:
        raise table.error("a record needs `fields`")
    detail = _fields(table.table("detail"), in_json)
    key = table.values("key", _field_among([field.name for field in (*fields, *detail)]))
    many = [field for field in (*fields, *detail) if field.many and field.name in key]
    if len(many) > 1 or any(field in detail for field in many):
        raise table.error("only one field of a key can have `many`, and not a detail field", "key")
    follow = table.value("follow", _field_among([field.name for field in fields]))
    for option in ("detail", "detail_urls"):
        if option in table and not follow:
            raise table.error("needs `follow`, the name of the field that holds the link", option)
    for field in fields:
        if field.name == follow and (field.many or field.fields or field.type not in (None, "url")):
            raise table.error(f"{follow!r} must be a single field of type url", "follow")
    return Rule(
        name=table.value("name", name) or site_name,
        fields=tuple(replace(f, type="url") if f.name == follow else f for f in fields),
        each=each,
        urls=table.values("urls", pattern),
        key=key,
        follow=follow,
        detail=detail,
        detail_urls=table.values("detail_urls", pattern),
    )


def read_paging(site: KeyTable, in_json: bool) -> Paging:
    if str(site.data["next_page"]).lower() == "false":
        return ONE_PAGE
    if not site.is_table("next_page"):
        link = _selector_at(site, "next_page", in_json)
        return Paging(Field("next", link, type="url", many=True))
    table = site.table("next_page")
    table.only((*_SOURCE_KEYS, "parameter", "url", "start", "step", "total"), SITE_KEYS)
    parameter = table.value("parameter", name)
    if any(key in table for key in _SOURCE_KEYS):
        table.only((*_SOURCE_KEYS, "parameter"))
        value = replace(_source(table, "next"), type="text" if parameter else "url")
        return Paging(replace(value, many=not parameter), parameter)
    url = table.value("url", _numbered_url)
    if (parameter is None) == (url is None):
        raise table.error("needs one of: the selector of a link, a query `parameter`, a `url`")
    start = table.value("start", values.whole(0))
    step, total = (_amount(table, key, in_json) for key in ("step", "total"))
    return Paging(None, parameter, 1 if start is None else start, step, total, url)


def read_action(table: KeyTable) -> Action:
    table.only(("wait", "scroll", "click", "times"), SITE_KEYS)
    kinds = [kind for kind in ("wait", "scroll", "click") if kind in table]
    if len(kinds) != 1:
        raise table.error("an action is one of wait, scroll and click")
    kind = kinds[0]
    count = values.whole(1, 1000)
    times = table.value("times", count) or _REPEATS
    if kind == "scroll":
        if table.value(kind, str) != "true":  # which names no count
            times = table.value(kind, count) or times
        return Action(kind, times=times)
    if kind == "wait":
        table.only(("wait",))
        if re.fullmatch(r"-?[\d.]+", str(table.data[kind])):
            return Action(kind, seconds=table.value(kind, values.delay) or 0.0)
    return Action(kind, element_selector(table, kind), times=1 if kind == "wait" else times)


def element_selector(table: KeyTable, key: str) -> Selector:
    selector = _selector_at(table, key, in_json=False)
    if selector.json:
        raise table.error("expected a CSS selector or an XPath", key)
    return selector


def _fields(table: KeyTable, in_json: bool, *, rows_are_json: bool = False) -> tuple[Field, ...]:
    fields = []
    for key, given in table.data.items():
        if not key.strip() or key.startswith("_"):
            raise table.error("a field's name cannot be empty or begin with _", key)
        if given == "" or table.is_table(key):
            field = _field(table.table(key), key)
        else:
            field = Field(key, _selector_at(table, key, in_json))
        if rows_are_json and (field.selector.css or field.selector.xpath):
            raise table.error("its rows are JSON, so it needs `json`, not css or xpath", key)
        fields.append(field)
    return tuple(fields)


def _field(table: KeyTable, key: str) -> Field:
    table.only(_FIELD_KEYS, SITE_KEYS)
    field = _source(table, key)
    in_json = bool(field.selector.json)
    field = replace(
        field,
        page_url=table.value("page_url", switch) or False,
        type=table.value("type", values.one_of(*TYPES)),
        many=table.value("many", switch) or False,
        required=table.value("required", switch) or False,
        fields=_fields(table.table("fields"), in_json, rows_are_json=in_json),
    )
    if field.fields:
        table.only((*_LANGUAGES, "many", "required", "fields"))
    if field.page_url:
        table.only(("page_url", "regex", "type", "many", "required", "default"))
    if "default" not in table:
        return field
    read = _default_for(field.type, table.data["default"])
    default = table.values("default", read) if field.many else table.value("default", read)
    return replace(field, default=default)


def _source(table: KeyTable, key: str) -> Field:
    attribute, regex = table.value("attribute", name), table.value("regex", _expression)
    if attribute and "json" in table:
        raise table.error("a JSON value has no attributes", "attribute")
    # Spaces at the ends of an expression count.
    return Field(key, _selector(table), attribute, regex=regex and str(table.data["regex"]))


def _selector(table: KeyTable) -> Selector:
    if "css" in table and "xpath" in table:
        raise table.error("give css or xpath, not both", "xpath")
    return Selector(**{kind: table.value(kind, _selector_in(kind)) for kind in _LANGUAGES})


def _selector_at(table: KeyTable, key: str, in_json: bool) -> Selector:
    """Read a table such as `{ xpath = ... }`, or a bare text, whose language is then inferred."""
    if table.is_table(key):
        table.table(key).only(tuple(_LANGUAGES))
        if not table.data[key]:
            raise table.error("needs css, xpath or json", key)
        return _selector(table.table(key))
    text = table.value(key, str) or ""
    kind = "xpath" if selectors.looks_like_xpath(text) else "css"
    if text.startswith("$") or (in_json and not text.startswith("/")):
        kind = "json"
    return Selector(**{kind: table.value(key, _selector_in(kind))})


def _amount(table: KeyTable, key: str, in_json: bool) -> Field | None:
    if key not in table:
        return None
    if table.is_table(key):
        table.table(key).only(_SOURCE_KEYS)
        return replace(_source(table.table(key), key), type="int")
    if re.fullmatch(r"-?[\d.]+", str(table.data[key])):
        return Field(key, default=table.value(key, values.whole(1)))
    return Field(key, _selector_at(table, key, in_json), type="int")


# Readers for `KeyTable.value`. Each raises ValueError with what it expected.
def _selector_in(kind: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        try:
            if not text:
                raise ValueError("it is empty")
            selectors.check(kind, text)
        except ValueError as error:
            raise ValueError(f"{text!r} is not a valid {_LANGUAGES[kind]}: {error}") from None
        return text

    return read


def _default_for(kind: str | None, given: Any) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        as_given = type(given) if kind is None and isinstance(given, int | float) else str
        convert: Any = {"int": int, "float": float}.get(kind or "", as_given)
        try:
            value = switch(text) if convert is bool else convert(text)
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError
        except ValueError:
            raise ValueError(f"expected a value of type {kind or 'float'}") from None
        return value

    return read


def _field_among(names: list[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text not in names:
            hint = values.suggestion(text, names) or f"; the fields are {', '.join(names)}"
            raise ValueError(f"there is no field {text!r}{hint}")
        return text

    return read


def _expression(text: str) -> str:
    if "\b" in text:
        raise ValueError(r"in double quotes \b is a backspace; put the expression in 'single' ones")
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a valid regular expression: {error}") from None
    return text


def _numbered_url(text: str) -> str:
    if text.count("{}") != 1:
        raise ValueError('expected {} in place of the page number, as in "index_{}.html"')
    return name(text)


def pattern(text: str) -> str:
    try:
        Patterns([name(text)])
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a domain, a wildcard or a regular expression ({error})") from None
    return text


def name(text: str) -> str:
    if not text or re.search(r"[\0-\x1f\x7f]", text):
        raise ValueError("expected one line of text")
    return text


def switch(text: str) -> bool:
    return values.one_of("true", "false")(text) == "true"
