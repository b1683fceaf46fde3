"""The patterns of `--allow` and `--deny`: domain suffixes, wildcards and regular expressions."""

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

from focuscrawl.core.urls.canonical import host_of, normalize
from focuscrawl.core.urls.domains import suffix_list

_NAME = re.compile(r"(?:\*?\.)([\w-]+(?:\.[\w-]+)*)|([\w-]+(?:\.[\w-]+)+)")
_SITE = re.compile(r"(https?://)?(\*\.)?([\w-]+(?:\.[\w-]+)+)(:\d+)?(/.*)?", re.IGNORECASE)
# Plain brackets and plus signs are common in URLs: /wiki/C++, /wiki/Thread_(computing).
_REGEX_SIGN = re.compile(r"[\\^$\[|{]|\.[*+]|\(\?|\)[?+]")
# A comma inside braces or brackets belongs to a regular expression.
_SEPARATOR = re.compile(r"[,，、；\n](?![^{\[]*[}\]])")
_PRIVATE_ENDINGS = {"corp", "example", "home", "internal", "lan", "local", "localhost", "test"}
_FILE_ENDINGS = {"java", "md", "mov", "py", "sh", "zip"}  # top-level domains as well


def checked_patterns(value: str) -> tuple[str, ...]:
    patterns: list[str] = []
    for part in filter(None, map(str.strip, _SEPARATOR.split(value))):
        words = part.replace(";", " ").split()
        patterns += words if all(map(_NAME.fullmatch, words)) else [part]
    try:
        Patterns(patterns)
    except re.error as error:
        raise ValueError(f"not a domain, a wildcard or a regular expression ({error})") from None
    return tuple(patterns)


def checked_domains(value: str) -> tuple[str, ...]:
    """Read domains or endings such as `gov`. A URL stands for its host."""
    names = re.split(r"[\s,，、;；]+", value.strip())
    urls = [normalize(name if "://" in name else f"http://{name.lstrip('*.')}") for name in names]
    if None in urls:
        raise ValueError("expected domains with commas between them, such as gov.cn,example.org")
    return tuple(dict.fromkeys(host_of(url) for url in urls if url))


class Patterns:
    """Matches URLs against a list of patterns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._domains: dict[str, str] = {}
        self._expressions: list[tuple[re.Pattern[str], str]] = []
        for pattern in patterns:
            name = _NAME.fullmatch(pattern)
            if name is None:
                self._expressions.append((_expression(pattern), pattern))
                continue
            domain = _as_host(name[1] or name[2])
            self._domains[domain] = pattern
            if not is_surely_host(domain):  # *.js, index.php, or a host on a private network
                file = re.escape(pattern.lstrip("*"))
                ending = re.compile(rf"^[^/]*//[^/]*/[^?]*{file}(?:$|[?;/])", re.IGNORECASE)
                self._expressions.append((ending, pattern))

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


def is_surely_host(name: str) -> bool:
    """Tell a host such as `gov.cn` from a file name or a title, such as `Node.js`."""
    if name.lower().startswith("www.") or re.fullmatch(r"\d+(\.\d+){3}", name):
        return True
    ending = _as_host(name.rpartition(".")[2])
    return ending in _PRIVATE_ENDINGS or (ending not in _FILE_ENDINGS and ending in _top_domains())


@cache
def _top_domains() -> frozenset[str]:
    return frozenset(map(_as_host, {suffix.rpartition(".")[2] for suffix in suffix_list().tlds}))


def _as_host(name: str) -> str:
    url = None if name.isascii() else normalize(f"http://{name}/")
    return host_of(url) if url else name.lower()


def _expression(pattern: str) -> re.Pattern[str]:
    if _REGEX_SIGN.search(pattern) and not pattern.startswith("*"):
        return re.compile(pattern)
    site = _SITE.fullmatch(pattern)
    if site is None or not (site[1] or site[4] or is_surely_host(site[3])):
        return re.compile("^" + _wildcard(f"*{pattern}"))
    # What begins with a host means that host, not its name somewhere in another site's URL.
    scheme, any_subdomain, host, port, path = site.groups("")
    start = scheme.lower() or "https?://"
    subdomains = r"(?:[^/]*\.)?" if any_subdomain or not scheme else ""
    if (scheme.lower(), port) in (("http://", ":80"), ("https://", ":443")):
        port = "(?=/)"
    authority = subdomains + re.escape(_as_host(host)) + (port or r"(?::\d+)?")
    return re.compile(f"^{start}{authority}{_wildcard(path or '/')}")


def _wildcard(pattern: str) -> str:
    # Atomic groups never go back, so many stars cost no more than one.
    first, *rest = map(re.escape, pattern.split("*"))
    return first + "".join(f"(?>.*?{part})" for part in rest if part)
