"""Lists a crawl's URLs by state, host and reason, in a folder of any format."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from focuscrawl.config.values import suggestion
from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.probes import is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, normalize, origin_of
from focuscrawl.core.urls.forgotten import ForgottenUrls
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.queries import UrlRow, find_url, urls_after
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.forgetting import forget_rules

# Named as in `status --json`.
STATES = {
    "queued": State.QUEUED,
    "in_progress": State.LEASED,
    "to_retry": State.WAITING,
    "done": State.DONE,
    "failed": State.FAILED,
    "refused": State.REFUSED,
    "out_of_scope": State.OUT_OF_SCOPE,
}
STATE_NAMES = {state: name for name, state in STATES.items()}

_AS_IN_WHY = {"waiting": "to_retry"}
# A Bloom filter takes finished URLs from the frontier. These tables follow it in the listing.
_FOLDED = {
    2**45: "SELECT id, key, url, depth, NULL FROM pages WHERE id > ? ORDER BY id",
    2**46: """SELECT rowid, key, url, depth, target FROM redirects
        WHERE rowid > ? AND key NOT IN (SELECT key FROM pages) ORDER BY rowid""",
}


@dataclass(frozen=True, slots=True)
class UrlFilter:
    """Which URLs are meant. What is empty stands for any."""

    states: tuple[str, ...] = ()
    host: str = ""  # with its subdomains
    port: str = ""
    reason: str = ""  # a code, or a part of the English wording

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Read `state`, `host` and `reason` as a user typed them."""
        names = (name for text in given.get("state") or () for name in re.split("[,，]", text))
        host = port = ""
        if (typed := given.get("host")) is not None:
            text = typed.strip().lstrip("*.")
            if not (url := normalize(text if "://" in text else f"http://{text}")):
                raise CrawlError(Reason(Code.BAD_HOST, repr(typed[:200])))
            host, port = host_of(url), _port_of(url)
        return cls(tuple(map(_state, names)), host, port, (given.get("reason") or "").strip())

    def takes(self, row: UrlRow) -> bool:
        if self.states and STATE_NAMES[row.state] not in self.states:
            return False
        if self.host and not f".{host_of(row.url)}".endswith(f".{self.host}"):
            return False
        if self.port and _port_of(row.url) != self.port:
            return False
        wanted = self.reason.casefold()
        return not wanted or wanted == row.reason.code or wanted in str(row.reason).casefold()


def _state(text: str) -> str:
    name = re.sub("[ -]", "_", text.strip().lower())
    if (name := _AS_IN_WHY.get(name, name)) not in STATES:
        hint = suggestion(name, STATES) or f"; there are {', '.join(STATES)}"
        raise CrawlError(f"no state is named {text[:100]!r}{hint}")
    return name


def _port_of(url: str) -> str:
    return found[1] if (found := re.search(r":(\d+)$", origin_of(url))) else ""


def list_urls(
    db: sqlite3.Connection, wanted: UrlFilter, after: int = 0
) -> Iterator[tuple[int, UrlRow]]:
    """Yield the URLs in order of discovery, each with the `after` that goes on from it."""
    forgotten = ForgottenUrls(forget_rules(db))
    for place, row in _rows(db, wanted, after):
        if row.state is State.DONE and (pattern := forgotten.pattern_of(row.url)):
            row = row._replace(reason=Reason(Code.FORGOTTEN, pattern))
        if wanted.takes(row) and not is_probe(row.url):
            yield place, row


def _rows(db: sqlite3.Connection, wanted: UrlFilter, after: int) -> Iterator[tuple[int, UrlRow]]:
    states = [STATES[name] for name in wanted.states or STATES]
    yield from urls_after(db, after, states, wanted.host)
    if State.DONE not in states or not read_meta(db, "bloom"):
        return
    for start, query in _FOLDED.items():
        for number, key, url, depth, target in db.execute(query, (after - start,)):
            if find_url(db, key) is None:
                why = Reason(Code.REDIRECTED, target) if target else Reason(Code.DOWNLOADED)
                unknown = (0.0, depth, "", 0, None, None, not target)
                yield start + number, UrlRow(url, State.DONE, why, *unknown)
