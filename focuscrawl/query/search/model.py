"""The types of a search's results. `dataclasses.asdict` makes JSON of them."""

from dataclasses import asdict, dataclass, field
from itertools import pairwise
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
        spans = enumerate(pairwise(edges))
        return [(self.text[start:end], n % 2 == 1) for n, (start, end) in spans if start < end]


@dataclass(frozen=True, slots=True)
class Hit:
    """A page or a record that matches."""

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

    def as_row(self) -> dict[str, Any]:
        """Return it with plain texts, and their matches apart as `highlights`."""
        row = asdict(self) | {"title": self.title.text, "snippet": self.snippet.text}
        return row | {"highlights": {"title": self.title.ranges, "snippet": self.snippet.ranges}}


@dataclass(frozen=True, slots=True)
class Group:
    """The hits that share a subtopic."""

    label: str  # empty for the hits that fit no group
    hits: list[int]  # places in `Results.hits`


@dataclass(frozen=True, slots=True)
class Results:
    """One page of hits, with what is known of all matches."""

    total: int
    hits: list[Hit]
    facets: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # commonest first
    groups: list[Group] = field(default_factory=list)
    widened: list[str] = field(default_factory=list)  # the synonyms that were also looked for
    behind: bool = False  # the crawl has changes that are not indexed yet
