"""The URLs that `focuscrawl forget` keeps out of a crawl."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from focuscrawl.core.urls.canonical import host_of, url_key
from focuscrawl.core.urls.identity import DIRECTIVE
from focuscrawl.core.urls.patterns import Patterns
from focuscrawl.core.urls.routes import routed

# Each pattern, with the URLs that went with its pages and do not match it themselves.
ForgetRules = Mapping[str, Sequence[str]]

_ONE_URL = re.compile(r"https?://[^/*\\]+/[^*\\]*[^/*\\$]", re.IGNORECASE)
_ONE_INDEX = re.compile(r"https?://[^*\\\[|{+]+/\$", re.IGNORECASE)
_SIGNS = re.compile(r"[*\\^$\[|{]")
# No pattern that means some URLs matches both of a pair.
_ANY_URLS = tuple((f"{scheme}://0.0/", f"{scheme}://x.y/") for scheme in ("http", "https"))


def one_url(pattern: str) -> str | None:
    """Return the URL that a pattern spells out. `--deny` would take /page/1 for /page/10 too."""
    if _ONE_INDEX.fullmatch(pattern):
        return routed(pattern.removesuffix("$"))
    return routed(pattern) if _ONE_URL.fullmatch(pattern) else None


def matches_any_url(pattern: str) -> bool:
    named = ForgottenUrls({pattern: ()})
    return any(all(url in named for url in pair) for pair in _ANY_URLS)


def overreach(pattern: str, matched: Sequence[str]) -> tuple[str, str] | None:
    """Return a URL that a plain pattern names, and one that it matches only as a part.

    Such are /p/1 and /p/10, or a site's home page and any other of its pages.
    """
    if _SIGNS.search(pattern) or one_url(pattern):
        return None
    if "://" in pattern and pattern.endswith("/"):
        index = routed(pattern)
        is_named = [url == index for url in matched]
    else:
        before = r"(?<![\w-])" * pattern[0].isalnum()
        after = r"(?![\w-])" * pattern[-1].isalnum()
        whole = re.compile(before + re.escape(unquote(pattern)) + after, re.IGNORECASE)
        is_named = [bool(whole.search(unquote(url))) for url in matched]
    if all(is_named) or not any(is_named):
        return None
    return matched[is_named.index(True)], matched[is_named.index(False)]


class ForgottenUrls:
    """Matches URLs against the patterns that were forgotten."""

    def __init__(self, rules: ForgetRules) -> None:
        self._keys = {url_key(url): pattern for pattern, urls in rules.items() for url in urls}
        self._keys |= {url_key(url): pattern for pattern in rules if (url := one_url(pattern))}
        self._patterns = Patterns(pattern for pattern in rules if not one_url(pattern))

    def __contains__(self, url: object) -> bool:
        return isinstance(url, str) and self.pattern_of(url) is not None

    def pattern_of(self, url: str) -> str | None:
        if not (self._keys or self._patterns) or url.count("/") < 2:
            return None
        url = url.partition(DIRECTIVE)[0]
        found = self._keys.get(url_key(url)) if self._keys else None
        return found or self._patterns.match(url, host_of(url))
