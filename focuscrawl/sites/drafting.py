"""Write what was learnt from a page as a site file, for a person to read and edit."""

import json
import re
from dataclasses import asdict

from focuscrawl.sites.model import Field, Paging, Rule, Selector


def draft(name: str, seed: str | None, rule: Rule, paging: Paging | None = None) -> str:
    """Return TOML. It covers what `learning` makes, which is not all that a `Rule` can hold."""
    lines = [f"name = {_text(name)}"]
    lines.append(f"seeds = [{_text(seed)}]" if seed else '# seeds = ["https://..."]')
    if paging and paging.value:
        lines.append(f"next_page = {_selector(paging.value.selector)}")
    lines += ["", "[[records]]", f"name = {_text(rule.name)}"]
    if rule.each:
        lines.append(f"each = {_selector(rule.each)}")
    if rule.key:
        lines.append(f"key = {_text(rule.key[0])}")
    lines += ["", "[records.fields]", *map(_field, rule.fields)]
    return "".join(f"{line}\n" for line in lines)


def _field(field: Field) -> str:
    name = field.name if re.fullmatch(r"[\w-]+", field.name, re.ASCII) else _text(field.name)
    keys = ("attribute", "regex", "type", "many", "required")
    return f"{name} = {_table(asdict(field.selector) | {key: getattr(field, key) for key in keys})}"


def _selector(selector: Selector) -> str:
    return _table(asdict(selector))


def _table(entries: dict[str, str | bool | None]) -> str:
    pairs = [f"{k} = {_text(v) if isinstance(v, str) else 'true'}" for k, v in entries.items() if v]
    return f"{{ {', '.join(pairs)} }}" if pairs else "{}"


def _text(text: str) -> str:
    if ("\\" in text or '"' in text) and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
