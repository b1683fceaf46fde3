"""Reads the parts of a site file that send something: `login` and `search`."""

import json
import re
from dataclasses import replace
from typing import Any

from focuscrawl.config.addresses import seed_url
from focuscrawl.config.keytable import KeyTable
from focuscrawl.config.sitefile import rules
from focuscrawl.core.site import DATA, FIELDS, JSON, Form
from focuscrawl.extract.records.variables import VARIABLE, check_spelling

_PASSWORD = re.compile(
    r"pass(?!port)|pwd|pswd|secret|mima|(?<![a-z])(?:pw|pin)$|密[码碼]|口令", re.I
)


def read_login(table: KeyTable) -> Form:
    table.only(("url", FIELDS, "expect"), rules.SITE_KEYS)
    login, fields = _form(table, FIELDS), table.table(FIELDS)
    if not fields.data:
        raise table.error("needs `fields`, with the user name and the password")
    stated = [name for name, value in fields.data.items() if not VARIABLE.search(str(value))]
    exposed = [name for name in stated if _PASSWORD.search(name) and _may_be_secret(fields, name)]
    if exposed or len(stated) == len(fields.data):
        advice = 'write "${SITE_PASSWORD}", and set that variable in the environment'
        problem = f"a password written here would be saved with the crawl; {advice}"
        raise fields.error(problem, *exposed[:1])
    if "expect" not in table:
        return login
    return replace(login, expect=rules.element_selector(table, "expect"))


def _may_be_secret(fields: KeyTable, name: str) -> bool:
    """A box such as "remember my password" is not."""
    return str(fields.data[name]).lower() not in ("", "0", "1", "on", "yes", "true", "false")


def read_search(table: KeyTable) -> Form:
    table.only(("url", FIELDS, DATA, JSON), rules.SITE_KEYS)
    kinds = [kind for kind in (FIELDS, DATA, JSON) if kind in table]
    if len(kinds) != 1:
        raise table.error("needs one of: `fields` for the form at `url`, `data` or `json` to POST")
    return _form(table, kinds[0])


def _form(table: KeyTable, kind: str) -> Form:
    url = table.value("url", _address)
    if url is None:
        raise table.error("needs a `url`")
    values = _json(table) if kind == JSON else _pairs(table.table(kind))
    return Form(url, kind, json.dumps(values, ensure_ascii=False, default=str))


def _address(text: str) -> str:
    url = seed_url(text)
    if url is None:
        raise ValueError("expected a whole http or https URL")
    return url.partition("#")[0]


def _pairs(table: KeyTable) -> dict[str, str | list[str]]:
    found: dict[str, str | list[str]] = {}
    for name, value in table.data.items():
        if isinstance(value, dict):
            raise table.error('expected a text or a list; a name with a dot needs "quotes"', name)
        texts = table.values(name, check_spelling)
        found[name] = list(texts) if isinstance(value, list) else texts[0]
    return found


def _json(table: KeyTable) -> Any:
    """A table, or JSON as text: TOML has no null, and XML no numbers."""
    if isinstance(values := table.data[JSON], str):
        try:
            values = json.loads(values)
        except ValueError as error:
            raise table.error(f"broken JSON: {error}", JSON) from None
    if not isinstance(values, dict):
        raise table.error("expected a table, or a JSON object as text", JSON)
    try:
        check_spelling(json.dumps(values, default=str, allow_nan=False))
    except ValueError as error:
        raise table.error(str(error), JSON) from None
    return values
