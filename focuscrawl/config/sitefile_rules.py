"""The parts of a site file that select things in a page: records, fields, paging and actions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from focuscrawl.config import values
from focuscrawl.config.sitefile_table import Table
from focuscrawl.config.sitefile_values import (
    LANGUAGES,
    SITE_KEYS,
    default_for,
    expression,
    field_among,
    name,
    numbered_url,
    pattern,
    scrolls,
    selector_in,
    switch,
)
from focuscrawl.sites import selectors
from focuscrawl.sites.model import TYPES, Action, Field, Paging, Rule, Selector

_RULE_KEYS = ("name", "urls", "each", "key", "fields", "follow", "detail_urls", "detail")
_SOURCE_KEYS = (*LANGUAGES, "attribute", "regex")
_FIELD_KEYS = (*_SOURCE_KEYS, "page_url", "type", "many", "required", "default", "fields")
_REPEATS = 50  # scrolls or clicks, unless the action says otherwise


def read_rule(table: Table, site_name: str) -> Rule:
    table.only(_RULE_KEYS, SITE_KEYS)
    in_json = any("json" in f for f in table.table("fields").data.values() if isinstance(f, dict))
    each = _selector_at(table, "each", in_json) if "each" in table else None
    in_json = bool(each and each.json)
    fields = _fields(table.table("fields"), in_json, rows_are_json=in_json)
    if not fields:
        raise table.error("a record needs `fields`")
    detail = _fields(table.table("detail"), in_json)
    key = table.values("key", field_among([field.name for field in (*fields, *detail)]))
    many = [field for field in (*fields, *detail) if field.many and field.name in key]
    if len(many) > 1 or any(field in detail for field in many):
        raise table.error("only one field of a key can have `many`, and not a detail field", "key")
    follow = table.value("follow", field_among([field.name for field in fields]))
    for needy in ("detail", "detail_urls"):
        if needy in table and not follow:
            raise table.error("needs `follow`, the name of the field that holds the link", needy)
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


def read_paging(site: Table, in_json: bool) -> Paging:
    if not site.is_table("next_page"):
        return Paging(
            Field("next", _selector_at(site, "next_page", in_json), type="url", many=True)
        )
    table = site.table("next_page")
    table.only((*_SOURCE_KEYS, "parameter", "url", "start", "step", "total"), SITE_KEYS)
    parameter = table.value("parameter", name)
    if any(key in table for key in _SOURCE_KEYS):
        table.only((*_SOURCE_KEYS, "parameter"))
        value = replace(_source(table, "next"), type="text" if parameter else "url")
        return Paging(replace(value, many=not parameter), parameter)
    url = table.value("url", numbered_url)
    if (parameter is None) == (url is None):
        raise table.error("needs one of: the selector of a link, a query `parameter`, a `url`")
    start = table.value("start", values.whole(0))
    step, total = (_amount(table, key, in_json) for key in ("step", "total"))
    return Paging(None, parameter, 1 if start is None else start, step, total, url)


def read_action(table: Table) -> Action:
    table.only(("wait", "scroll", "click", "times"), SITE_KEYS)
    kinds = [kind for kind in ("wait", "scroll", "click") if kind in table]
    if len(kinds) != 1:
        raise table.error("an action is one of wait, scroll and click")
    kind = kinds[0]
    times = table.value("times", values.whole(1, 1000))
    if kind == "scroll":
        return Action(kind, times=table.value(kind, scrolls) or times or _REPEATS)
    if kind == "wait":
        table.only(("wait",))
        if re.fullmatch(r"-?[\d.]+", str(table.data[kind])):
            return Action(kind, seconds=table.value(kind, values.delay) or 0.0)
    selector = _selector_at(table, kind, in_json=False)
    if selector.json:
        raise table.error("expected a CSS selector or an XPath", kind)
    return Action(kind, selector, times=1 if kind == "wait" else times or _REPEATS)


def _fields(table: Table, in_json: bool, *, rows_are_json: bool = False) -> tuple[Field, ...]:
    return tuple(_each_field(table, in_json, rows_are_json))


def _each_field(table: Table, in_json: bool, rows_are_json: bool) -> Iterator[Field]:
    for key, given in table.data.items():
        if not key.strip() or key.startswith("_"):
            raise table.error("a field's name cannot be empty or begin with _", key)
        if given == "" or table.is_table(key):
            field = _field(table.table(key), key)
        else:
            field = Field(key, _selector_at(table, key, in_json))
        if rows_are_json and (field.selector.css or field.selector.xpath):
            raise table.error("its rows are JSON, so it needs `json`, not css or xpath", key)
        yield field


def _field(table: Table, key: str) -> Field:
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
        table.only((*LANGUAGES, "many", "required", "fields"))
    if field.page_url:
        table.only(("page_url", "regex", "type", "many", "required", "default"))
    if "default" not in table:
        return field
    read = default_for(field.type, table.data["default"])
    default = table.values("default", read) if field.many else table.value("default", read)
    return replace(field, default=default)


def _source(table: Table, key: str) -> Field:
    attribute, regex = table.value("attribute", name), table.value("regex", expression)
    if attribute and "json" in table:
        raise table.error("a JSON value has no attributes", "attribute")
    # Spaces at the ends of an expression count.
    return Field(key, _selector(table), attribute, regex=regex and str(table.data["regex"]))


def _selector(table: Table) -> Selector:
    if "css" in table and "xpath" in table:
        raise table.error("give css or xpath, not both", "xpath")
    return Selector(**{kind: table.value(kind, selector_in(kind)) for kind in LANGUAGES})


def _selector_at(table: Table, key: str, in_json: bool) -> Selector:
    """Read a table such as `{ xpath = ... }`, or a bare text, whose language is then inferred."""
    if table.is_table(key):
        table.table(key).only(tuple(LANGUAGES))
        if not table.data[key]:
            raise table.error("needs css, xpath or json", key)
        return _selector(table.table(key))
    text = table.value(key, str) or ""
    kind = "xpath" if selectors.looks_like_xpath(text) else "css"
    if text.startswith("$") or (in_json and not text.startswith("/")):
        kind = "json"
    return Selector(**{kind: table.value(key, selector_in(kind))})


def _amount(table: Table, key: str, in_json: bool) -> Field | None:
    if key not in table:
        return None
    if table.is_table(key):
        table.table(key).only(_SOURCE_KEYS)
        return replace(_source(table.table(key), key), type="int")
    if re.fullmatch(r"-?[\d.]+", str(table.data[key])):
        return Field(key, default=table.value(key, values.whole(1)))
    return Field(key, _selector_at(table, key, in_json), type="int")
