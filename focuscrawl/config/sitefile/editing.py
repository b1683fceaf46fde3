"""Changes a site file's text, leaving its comments, order and other keys as they were written."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AbstractTable, InlineTable, Table

from focuscrawl.config.tomlfile import strict_toml
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Field, Rule, Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.drafting import (
    Entries,
    draft_rule,
    field_entries,
    rule_entries,
    site_entries,
    spelt,
)


def revised(text: str, before: Site, after: Site, renamed: Mapping[str, str], place: int) -> str:
    """Rewrite the keys in which `after` differs from `before`, which is what `text` says.

    Of the rules only the one at `place` may differ, or be new. `renamed` maps its fields' names.
    """
    if before == after:
        return text
    try:
        document = tomlkit.parse(strict_toml(text))
        _update(document, site_entries(before), site_entries(after))
        if place == len(before.records) < len(after.records):
            return document.as_string().rstrip("\n") + "\n" + draft_rule(after.records[place])
        if before.records != after.records:
            document = _with_names(document, place, renamed)
            _revise_rule(
                _rule_at(document, place), before.records[place], after.records[place], renamed
            )
        return document.as_string()
    except (TOMLKitError, LookupError, ValueError):  # it is XML, say, or has its keys in pieces
        raise CrawlError(Reason(Code.EDIT_AS_TEXT)) from None


def _rule_at(document: Any, place: int) -> Any:
    records = document["records"]
    return records[place] if isinstance(records, list) else records


def _with_names(document: Any, place: int, renamed: Mapping[str, str]) -> Any:
    """Rename each key where it stands. One that was removed and added would leave its comments."""
    rule = _rule_at(document, place)
    for table in (rule.get("fields"), rule.get("detail")):
        body = table.value.body if isinstance(table, AbstractTable) else []
        for at, (key, item) in enumerate(body):
            if key is not None and key.key in renamed:
                name = tomlkit.key(renamed[key.key])
                if isinstance(item, Table):
                    item.invalidate_display_name()
                body[at] = name, item
    return tomlkit.parse(document.as_string())


def _revise_rule(table: Any, before: Rule, after: Rule, renamed: Mapping[str, str]) -> None:
    _update(table, rule_entries(before), rule_entries(after))
    for heading in ("fields", "detail"):
        old = {renamed.get(it.name, it.name): it for it in getattr(before, heading)}
        new: tuple[Field, ...] = getattr(after, heading)
        if not new:
            for key in (heading, f"{heading}_urls"):
                table.pop(key, None)
            continue
        fields = table.setdefault(heading, tomlkit.table())
        for name in old.keys() - {field.name for field in new}:
            del fields[name]
        for field in new:
            was = field_entries(old[field.name]) if field.name in old else None
            if was != field_entries(field):
                _revise_field(fields, field, was or {})


def _revise_field(fields: Any, field: Field, was: Entries) -> None:
    written, wanted = fields.get(field.name), field_entries(field)
    if isinstance(written, Table):
        _update(written, was, wanted)
        return
    given = written.unwrap() if isinstance(written, InlineTable) else {}
    others = {key: value for key, value in given.items() if key not in was and key not in wanted}
    fields[field.name] = tomlkit.value(spelt(wanted | others))


def _update(table: Any, before: Entries, after: Entries) -> None:
    for key in before.keys() - after.keys():
        table.pop(key, None)
    for key, value in after.items():
        if value != before.get(key):
            table[key] = tomlkit.value(spelt(value))
