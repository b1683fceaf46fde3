"""The budgets that end traps and spam, and what each page costs them.

A URL draws on the budgets of its pattern, its path, its host and its domain. A page with something
new pays into them, so a run of real pages never ends, however long. A page with nothing new costs
only if the page that led to it had nothing new either, since that is how a trap feeds itself.
"""

import re
from enum import Enum, auto

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, origin_of
from focuscrawl.core.urls.domains import domain_of

ALLOWANCES = {"pattern": 40.0, "path": 200.0, "host": 1000.0, "domain": 2000.0}
VOUCHED = 0.1  # the share of its allowance that a budget gains for each domain that links to it

_EARNED = 2.0
_OFF_TOPIC = 0.02
_CHAIN = 15  # pages in a row with nothing new; a finite tree is seldom so deep
_IN_A_TREE = 0.004
_NEW_SUBDOMAIN, _CHAINED_SUBDOMAIN, _SUBDOMAIN_CHAIN = 5.0, 40.0, 3

_NUMBERED = re.compile(r"[^/]*\d[^/]*")
_TOKEN = re.compile(r"=(?=[a-zA-Z_-]*\d)[\w.%-]{8,}")
_DATED = re.compile(
    r"(?<!\d)(?:19|2\d)\d\d(?:[-/_.][01]?\d|[01]\d[0-3]\d)(?!\d)"
    r"|=(?:19|2\d)\d\d&\w+=[01]?\d(?!\d)|[?&](?:m|mo|mon)=[01]?\d&\w+=(?:19|2\d)\d\d(?!\d)"
    r"|calend|[?&;_](?:year|month|week|day|date)=",
    re.IGNORECASE,
)


class Content(Enum):
    """How much a page adds to those before it."""

    NEW = auto()
    OFF_TOPIC = auto()  # but new
    THIN = auto()  # it differs from earlier pages in a few words or numbers
    SAME_TEXT = auto()
    SAME_PAGE = auto()  # its links too, as when a site answers every address with one page

    @property
    def is_stale(self) -> bool:
        return self not in (Content.NEW, Content.OFF_TOPIC)


def budgets_of(url: str) -> list[str]:
    """Return the budgets' names, narrowest first. A name begins with its kind."""
    origin = origin_of(url)
    path, has_query, query = url[len(origin) :].partition("?")
    *folders, file = _NUMBERED.sub("#", path).split("/")
    if len(folders) > 3:  # a path that grows must stay one pattern
        shape = "/".join((*folders[:3], "**"))
    else:
        shape = "/".join((*folders, file if has_query or file == "#" else "*"))
    names = [f"host {origin}", f"domain {domain_of(host_of(url))}"]
    if not has_query:
        return [f"pattern {origin}{shape}", *names]
    keys = sorted({_NUMBERED.sub("#", part.partition("=")[0]) for part in query.split("&")})
    return [f"pattern {origin}{shape}?{'&'.join(keys)}", f"path {origin}{shape}", *names]


def allowance_of(budget: str) -> float:
    return ALLOWANCES[budget.partition(" ")[0]]


def end_of(url: str) -> str:
    """Return the last segment without tokens or times: what a trap's links have in common."""
    return _TOKEN.sub("=", url.rstrip("/").rpartition("/")[2])


def cost_of(url: str, content: Content, gap: int) -> float:
    """`gap` counts the pages in a row with nothing new that led to this one."""
    if content is Content.NEW:
        return -_EARNED - gap  # refunds the stale pages that led here
    if content is Content.OFF_TOPIC:
        return _OFF_TOPIC
    if not gap:
        return 0.0
    address = url[len(origin_of(url)) :]
    if content is Content.SAME_PAGE or _repeats_itself(address):
        return 4.0
    if gap + 1 >= _CHAIN or _DATED.search(address):
        return 1.0
    return 0.25 if content is Content.SAME_TEXT else _IN_A_TREE


def _repeats_itself(address: str) -> bool:
    """As `/help/help/help/` does. A short or numbered part may well recur in a real tree."""
    parts = [part for part in re.split("[/?&;]", address) if len(part) > 2 and not part.isdigit()]
    return len(parts) - len(set(parts)) >= 2


def cost_of_subdomain(run: int) -> float:
    """What a domain pays for a new host of its own, which is the `run`th in a row."""
    return _CHAINED_SUBDOMAIN if run >= _SUBDOMAIN_CHAIN else _NEW_SUBDOMAIN


def mirror_suppression(url: str) -> str:
    return f"mirror {origin_of(url)}"


def reason_for(suppression: str) -> Reason:
    kind, _, name = suppression.partition(" ")
    if kind == "mirror":
        return Reason(Code.MIRROR, name)
    if kind == "shape":
        return Reason(Code.BARREN_SHAPE, name)
    return Reason(Code.TRAP, kind, name)
