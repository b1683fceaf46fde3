"""robots.txt by RFC 9309, with Crawl-delay."""

import math
import re
from functools import lru_cache

from protego import Protego

from focuscrawl import __version__
from focuscrawl.frontier.contract import Robots
from focuscrawl.pages.decoding import decode
from focuscrawl.pages.urls import Resolver, normalize

AGENT = "focuscrawl"
MAX_SIZE = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_REDIRECTS = 5
MAX_SITEMAPS = 1_000
LIFETIME = 24 * 3600.0

NO_RULES = Robots(lifetime=LIFETIME)

_BROKEN_BOM = re.compile(rb"\A\xef\xbb?(?=[\0-\x7f])")
_SITEMAP_LINE = re.compile(r"\s*+site-?map\s*+[:：]\s*+([^\s#]+)", re.IGNORECASE)
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([^\s/#;(]+)", re.IGNORECASE)


def user_agent(contact: str | None) -> str:
    return f"{AGENT}/{__version__} " + (f"(+{contact})" if contact else "(focused web crawler)")


def agent_token(header: str) -> str:
    """Return the name that robots.txt knows a User-Agent by."""
    words = header.replace(";", " ").replace("(", " ").split()
    if "compatible" in words[:-1]:  # Mozilla/5.0 (compatible; SomeBot/1.0)
        words = words[words.index("compatible") + 1 :]
    return words[0].partition("/")[0].rstrip(")") if words else AGENT


def read_rules(body: bytes, agent: str) -> Robots:
    rules = _text(body)
    delay = _parsed(rules, agent).crawl_delay(agent) or 0.0
    return Robots(rules, delay if 0 < delay < math.inf else 0.0, LIFETIME)


def sitemaps_in(body: bytes, url: str) -> list[str]:
    """Return the sitemaps that the robots.txt at `url` names, whichever group they stand in."""
    lines = filter(None, map(_SITEMAP_LINE.match, _text(body).splitlines()))
    resolver = Resolver(normalize(url))
    found = filter(None, (resolver.resolve(line[1]) for line in lines))
    return list(dict.fromkeys(found))[:MAX_SITEMAPS]


def allows(rules: str, url: str, agent: str) -> bool:
    return not rules or _parsed(rules, agent).can_fetch(url.partition("#")[0], agent)


def _text(body: bytes) -> str:
    if len(body) >= MAX_SIZE:  # half a line could allow or forbid too much
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    return decode(_BROKEN_BOM.sub(b"", body), "text/plain")[0]


@lru_cache(maxsize=512)
def _parsed(rules: str, agent: str) -> Protego:
    return Protego.parse("\n".join(_settled(line, agent) for line in rules.splitlines()))


def _settled(line: str, agent: str) -> str:
    """Protego would take a group for "focus" as ours, and miss one for "focuscrawl/1.0"."""
    found = _AGENT_LINE.match(line)
    if found is None or found[1] == "*":
        return line
    ours = found[1].strip("*").lower() == agent.lower()
    return f"User-agent: {agent}" if ours else "User-agent: (another)"
