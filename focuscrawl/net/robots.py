"""robots.txt by RFC 9309, with Crawl-delay."""

import math
from functools import lru_cache

from protego import Protego

from focuscrawl import __version__
from focuscrawl.frontier.contract import Robots
from focuscrawl.pages.decoding import decode

AGENT = "focuscrawl"
MAX_SIZE = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_REDIRECTS = 5
LIFETIME = 24 * 3600.0

NO_RULES = Robots(lifetime=LIFETIME)


def user_agent(contact: str | None) -> str:
    return f"{AGENT}/{__version__} " + (f"(+{contact})" if contact else "(focused web crawler)")


def agent_token(header: str) -> str:
    """Return the name that robots.txt knows a User-Agent by."""
    words = header.replace(";", " ").replace("(", " ").split()
    if "compatible" in words[:-1]:  # Mozilla/5.0 (compatible; SomeBot/1.0)
        words = words[words.index("compatible") + 1 :]
    return words[0].partition("/")[0].rstrip(")") if words else AGENT


def read_rules(body: bytes, agent: str) -> Robots:
    if len(body) >= MAX_SIZE:  # half a line could allow or forbid too much
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    rules = decode(body, "text/plain")[0]
    delay = _parsed(rules).crawl_delay(agent) or 0.0
    return Robots(rules, delay if 0 < delay < math.inf else 0.0, LIFETIME)


def allows(rules: str, url: str, agent: str) -> bool:
    return not rules or _parsed(rules).can_fetch(url, agent)


@lru_cache(maxsize=512)
def _parsed(rules: str) -> Protego:
    return Protego.parse(rules)
