"""Puts a page's number or token into a site file's `search`."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from focuscrawl.core.site import JSON, Form, Site
from focuscrawl.core.urls.searches import page_of
from focuscrawl.extract.records.variables import filled_values


def values_for(site: Site, search: Form, url: str, environment: Mapping[str, str]) -> Any:
    """Return the values to send for one page. A token that the site gave is never a variable."""
    values = filled_values(json.loads(search.values), environment, site.name)
    paging, page = site.next_page, page_of(url)
    if page is None or not (paging and paging.parameter) or is_in_query(search, paging.parameter):
        return values
    table, key = _place(search, values, paging.parameter)
    stated = table.get(key)
    is_number = isinstance(stated, int) or (stated is None and paging.value is None)
    is_number = is_number and search.kind == JSON and bool(re.fullmatch(r"-?[0-9]{1,30}", page))
    table[key] = int(page) if is_number else page
    return values


def stated_page(search: Form, parameter: str) -> str:
    """Return the parameter's value on the first page, or nothing if the file leaves it out."""
    table, key = _place(search, json.loads(search.values), parameter)
    value = table.get(key, _query(search).get(parameter))
    return "" if value is None else str(value)


def is_in_query(search: Form, parameter: str) -> bool:
    """Some lists take their filters in the body, and the page number in the address."""
    return parameter in _query(search) and parameter not in json.loads(search.values)


def _query(search: Form) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(search.url).query, keep_blank_values=True))


def _place(search: Form, values: dict[str, Any], parameter: str) -> tuple[dict[str, Any], str]:
    """In JSON, `page.number` leads into a nested table."""
    is_path = search.kind == JSON and parameter not in values
    *steps, key = parameter.split(".") if is_path else [parameter]
    for step in steps:
        if not isinstance(values.get(step), dict):
            values[step] = {}
        values = values[step]
    return values, key
