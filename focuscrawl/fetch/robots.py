"""Parses and applies robots.txt by RFC 9309, with Crawl-delay."""

import math
import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import unquote

from protego import Protego

from focuscrawl import __version__
from focuscrawl.core.frontier import LONGEST_WAIT, Robots
from focuscrawl.core.urls.canonical import Resolver, normalize

AGENT = "focuscrawl"
MAX_REDIRECTS = 5
MAX_SITEMAPS = 1_000
LIFETIME = 24 * 3600.0

NO_RULES = Robots(lifetime=LIFETIME)

_SITEMAP_LINE = re.compile(r"\s*+site-?map\s*+[:：]\s*+([^\s#]+)", re.IGNORECASE)
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([^\s/#;(]+)", re.IGNORECASE)
_RULE_LINE = re.compile(r"\s*+(?:dis)?allow\s*+:([^#]*)", re.IGNORECASE)
_WORD = re.compile(r"%\w{0,2}|([A-Za-z0-9]+)", re.ASCII)  # an escape gives an empty word
_BROWSERS = re.compile(
    "mozilla|applewebkit|gecko|like|(headless)?chrom(e|ium)|crios|safari|version|mobile|build|"
    "firefox|fxios|edg[ea]?|opr|opera|presto|msie|trident|samsungbrowser|ubuntu",
    re.IGNORECASE,
)
# In characters. Parsed rules take about 30 bytes for each.
_CACHED_TEXT, _LARGEST_CACHED, _ENTRY_OVERHEAD = 2**20, 2**15, 200


def user_agent(contact: str | None) -> str:
    return f"{AGENT}/{__version__} " + (f"(+{contact})" if contact else "(focused web crawler)")


def agent_token(header: str) -> str:
    """Return the name that robots.txt knows a User-Agent by. It may follow a browser's names."""
    words: list[str] = re.findall(r"[^\s;()]+", header)
    if not words:
        return AGENT
    declared = words[words.index("compatible") + 1 :][:1] if "compatible" in words else []
    versioned = [word for word in words if re.fullmatch(r"[\w.-]+/v?\d\S*", word)]
    bare = re.findall(r"(?<!\S)[A-Za-z][\w-]*(?!\S)", re.sub(r"\(.*?\)", " ", header))
    names: list[str] = [word.partition("/")[0] for word in (*declared, words[0], *versioned, *bare)]
    return next((name for name in names if not _BROWSERS.fullmatch(name)), names[0])


def read_rules(rules: str, agent: str) -> Robots:
    delay = _parsed(rules, "", agent).crawl_delay(agent) or 0.0
    return Robots(rules, min(delay, LONGEST_WAIT) if 0 < delay < math.inf else 0.0, LIFETIME)


def sitemaps_in(text: str, url: str) -> list[str]:
    """Return the sitemaps that the robots.txt at `url` names, whichever group they stand in."""
    lines = filter(None, map(_SITEMAP_LINE.match, text.splitlines()))
    resolver = Resolver(normalize(url))
    found = filter(None, (resolver.resolve(line[1]) for line in lines))
    return list(dict.fromkeys(found))[:MAX_SITEMAPS]


def allows(rules: str, url: str, agent: str) -> bool:
    return not rules or _parsed(rules, url, agent).can_fetch(url.partition("#")[0], agent)


class _Cache:
    """Keeps the most recently used rules in parsed form, up to a total length of their texts."""

    def __init__(self) -> None:
        self._parsed: OrderedDict[tuple[str, str], Protego] = OrderedDict()
        self._size = 0

    def get(self, rules: str, agent: str) -> Protego:
        key = rules, agent
        if key not in self._parsed:
            self._parsed[key] = _parse(rules.splitlines(), agent)
            self._size += len(rules) + _ENTRY_OVERHEAD
            while self._size > _CACHED_TEXT:
                self._size -= len(self._parsed.popitem(last=False)[0][0]) + _ENTRY_OVERHEAD
        self._parsed.move_to_end(key)
        return self._parsed[key]


_cache = _Cache()


def _parsed(rules: str, url: str, agent: str) -> Protego:
    """A large file would push the others out of the cache, so only the URL's part is parsed."""
    if len(rules) <= _LARGEST_CACHED:
        return _cache.get(rules, agent)
    return _parse((line for line, _ in groupby(_lines_for(rules, url))), agent)


def _lines_for(rules: str, url: str) -> Iterator[str]:
    """Empty each rule that has a word which `url` lacks. An empty rule still ends its group."""
    text = f"{unquote(url)} index.html"  # to allow a folder's index.html also allows the folder
    for line in rules.splitlines():
        rule = _RULE_LINE.match(line)
        cannot_match = rule and any(word not in text for word in _WORD.findall(rule[1]))
        yield "Disallow:" if cannot_match else line


def _parse(lines: Iterable[str], agent: str) -> Protego:
    return Protego.parse(
        "\n".join(_in_both_spellings(_with_exact_agent(it, agent)) for it in lines)
    )


def _in_both_spellings(line: str) -> str:
    """In a query `/` and `%2F` are the same (RFC 9309, 2.2.2), but not to Protego."""
    if "?" not in line or not (rule := _RULE_LINE.match(line)):
        return line
    path, mark, query = rule[0].partition("?")
    spellings = (query, query.replace("/", "%2F"), re.sub("%2[Ff]", "/", query))
    return "\n".join(path + mark + it for it in dict.fromkeys(spellings))


def _with_exact_agent(line: str, agent: str) -> str:
    """Protego would take a group for "focus" as ours, and miss one for "focuscrawl/1.0"."""
    found = _AGENT_LINE.match(line)
    if found is None or found[1] == "*":
        return line
    ours = found[1].strip("*").lower() == agent.lower()
    return f"User-agent: {agent}" if ours else "User-agent: (another)"
