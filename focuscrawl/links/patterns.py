"""The patterns of `--allow` and `--deny`: domain suffixes, wildcards and regular expressions."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_DOMAIN = re.compile(r"(?:\*?\.)([\w-]+(?:\.[\w-]+)*)|([\w-]+(?:\.[\w-]+)+)")
_FILE_NAME = re.compile(r".*\.(s?html?|php|aspx?|jsp|cgi|pdf|docx?|xlsx?|xml|txt|zip|jpe?g|png)")
_REGEX_SIGN = re.compile(r"[\\^$\[(|+{]|\.\*")
# A comma inside braces or brackets belongs to a regular expression.
_SEPARATOR = re.compile(r"[,，、](?![^{\[]*[}\]])")


def checked_patterns(value: str) -> tuple[str, ...]:
    patterns = tuple(filter(None, (part.strip() for part in _SEPARATOR.split(value))))
    try:
        Patterns(patterns)
    except re.error as error:
        raise ValueError(f"not a domain, a wildcard or a regular expression ({error})") from None
    return patterns


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._domains: dict[str, str] = {}
        self._expressions: list[tuple[re.Pattern[str], str]] = []
        for pattern in patterns:
            if domain := _domain(pattern):
                self._domains[domain] = pattern
            else:
                self._expressions.append((_expression(pattern), pattern))

    def __bool__(self) -> bool:
        return bool(self._domains or self._expressions)

    def match(self, url: str, host: str) -> str | None:
        """Return the first pattern that the URL matches."""
        while host and self._domains:
            if host in self._domains:
                return self._domains[host]
            host = host.partition(".")[2]
        if not self._expressions:
            return None
        spellings = (url, unquote(url)) if "%" in url else (url,)
        for expression, pattern in self._expressions:
            if any(map(expression.search, spellings)):
                return pattern
        return None


def _domain(pattern: str) -> str | None:
    match = _DOMAIN.fullmatch(pattern.lower())
    if match is None or _FILE_NAME.fullmatch(pattern.lower()):
        return None
    return (match[1] or match[2]).encode("idna").decode()


def _expression(pattern: str) -> re.Pattern[str]:
    if _REGEX_SIGN.search(pattern):
        return re.compile(pattern)
    return re.compile(".*".join(map(re.escape, pattern.strip("*").split("*"))))
