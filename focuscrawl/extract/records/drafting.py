"""Writes a learnt rule as a site file, for a person to read and edit."""

import json
import re
from dataclasses import asdict
from typing import Any

from focuscrawl.core.site import ONE_PAGE, Action, Field, Paging, Rule, Site

Entries = dict[str, Any]  # TOML's keys and values


def draft(site: Site) -> str:
    """Return TOML. It covers what is learnt, which is not all that a `Site` can hold."""
    top = _lines(site_entries(site))
    if not site.seeds:
        top.insert(1, '# seeds = ["https://..."]')
    return "".join(f"{line}\n" for line in top) + "".join(map(draft_rule, site.records))


def draft_rule(rule: Rule) -> str:
    lines = ["", "[[records]]", *_lines(rule_entries(rule))]
    for heading, fields in (("fields", rule.fields), ("detail", rule.detail)):
        if fields:
            entries = {field.name: field_entries(field) for field in fields}
            lines += ["", f"[records.{heading}]", *_lines(entries)]
    return "".join(f"{line}\n" for line in lines)


def site_entries(site: Site) -> Entries:
    entries = _stated(name=site.name, seeds=site.seeds)
    if site.next_page:
        entries["next_page"] = site.next_page != ONE_PAGE and _paging_entries(site.next_page)
    actions = [*map(_action_entries, site.actions)]
    return entries | _stated(render=site.render and not actions, actions=actions)


def rule_entries(rule: Rule) -> Entries:
    each = rule.each and _stated(**asdict(rule.each))
    key = rule.key[0] if len(rule.key) == 1 else rule.key
    return _stated(name=rule.name, urls=rule.urls, each=each, key=key, follow=rule.follow)


def field_entries(field: Field) -> Entries:
    keys = ("attribute", "regex", "type", "many", "required")
    return _stated(**asdict(field.selector), **{key: getattr(field, key) for key in keys})


def _paging_entries(paging: Paging) -> Entries:
    if paging.value:
        return _stated(**asdict(paging.value.selector), parameter=paging.parameter)
    count = {"start": paging.start} | _stated(step=paging.step and paging.step.default)
    return _stated(parameter=paging.parameter, url=paging.url) | count


def _action_entries(action: Action) -> Entries:
    selector = action.selector and _stated(**asdict(action.selector))
    if action.kind == "click":
        return {"click": selector, "times": action.times}
    return {action.kind: action.times if action.kind == "scroll" else selector or action.seconds}


def _stated(**entries: Any) -> Entries:
    return {key: value for key, value in entries.items() if value}


def _lines(entries: Entries) -> list[str]:
    return [f"{spelt_key(key)} = {spelt(value)}" for key, value in entries.items()]


def spelt_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else spelt(key)


def spelt(value: Any) -> str:
    """Return a value on one line, with expressions in single quotes, where they need no escapes."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_lines(value))} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelt, value))}]"
    has_escapes = isinstance(value, str) and re.search(r'[\\"]', value)
    if has_escapes and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
