"""`${NAME}` in a site file, which stands for a secret in the environment. No error shows one."""

import re
from collections.abc import Mapping
from typing import Any

from focuscrawl.errors import CrawlError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(\??)\}")


def check_spelling(text: str) -> str:
    """Raise ValueError if `text` has what was meant for a variable, but is none."""
    if re.search(r"\$\{|(?:^|\s)\$[A-Z_]{2}\w*$", VARIABLE.sub("", text)):
        raise ValueError("write a variable as ${NAME}, or as ${NAME?} if it may be unset")
    return text


def filled_values(values: Any, environment: Mapping[str, str], site: str, name: str = "") -> Any:
    """Fill in the variables of a form's or a JSON body's values, at any depth."""
    if isinstance(values, dict):
        return {key: filled_values(it, environment, site, key) for key, it in values.items()}
    if isinstance(values, list):
        return [filled_values(it, environment, site, name) for it in values]

    def value_of(found: re.Match[str]) -> str:
        value = environment.get(found[1], "").strip("\r\n")  # spaces may be part of a password
        if not (value or found[2]):
            raise CrawlError(f"site {site}: {name} needs ${found[1]}, which is not set")
        if value != value.encode(errors="replace").decode():
            raise CrawlError(f"site {site}: ${found[1]} is not UTF-8 text")
        return value

    return VARIABLE.sub(value_of, values) if isinstance(values, str) else values
