"""What a search is asked, and what it answers. `dataclasses.asdict` makes JSON of the answer."""

from dataclasses import dataclass, field
from typing import Any

from focuscrawl.errors import CrawlError

FACETS = ("topic", "site", "language", "year", "kind")
FILTERS = (*FACETS, "after", "before")
KINDS = ("page", "record")


class QueryError(CrawlError):
    """The query or a filter is malformed; nothing is wrong with the crawl."""


@dataclass(frozen=True, slots=True)
class Marked:
    """Plain text on one line, and the [start, end) ranges of its matches, in code points."""

    text: str
    ranges: tuple[tuple[int, int], ...] = ()

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in order, each piece with whether it is a match."""
        edges = [0, *(edge for pair in self.ranges for edge in pair), len(self.text)]
        pieces = ((self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1))
        return [piece for piece in pieces if piece[0]]


@dataclass(frozen=True, slots=True)
class Hit:
    id: str  # as in the export
    kind: str  # page or record
    url: str
    title: Marked
    snippet: Marked
    score: float
    language: str | None
    published: str | None
    topics: list[str]
    duplicates: list[str]
    record: dict[str, Any] | None  # a record's exported row


@dataclass(frozen=True, slots=True)
class Group:
    label: str  # empty for the hits that fit no group
    hits: list[int]  # places in `Results.hits`


@dataclass(frozen=True, slots=True)
class Results:
    total: int
    hits: list[Hit]
    facets: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # commonest first
    groups: list[Group] = field(default_factory=list)
    widened: list[str] = field(default_factory=list)  # the synonyms that were also looked for
    behind: bool = False  # the crawl has changes that are not indexed yet
