"""Search in one crawl folder: the way in for the command and the console."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from tantivy import Query, Searcher

from focuscrawl.config.given import from_json
from focuscrawl.config.options import Options
from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.search.files import FOLDER_NAME, DamageError, damage_noticed
from focuscrawl.search.groups import group_hits
from focuscrawl.search.matching import Matcher
from focuscrawl.search.model import FACETS, FILTERS, Hit, QueryError, Results
from focuscrawl.search.query import And, Filter, Node, Or, parse
from focuscrawl.search.reader import Reader
from focuscrawl.search.snippets import Highlighter, wanted_texts
from focuscrawl.search.sources import Entry, current_entry, last_cursors
from focuscrawl.search.widening import Thesaurus, Widener, thesaurus_of
from focuscrawl.store.folder import Folder, read_meta

Filters = Mapping[str, str | Iterable[str]]

_FACET_VALUES = 20


class SearchIndex:
    """Keep one open for each folder. Threads may share it."""

    def __init__(
        self,
        folder: Folder | str | Path,
        patience: float | None = None,
        on_indexing: Callable[[int], None] | None = None,
    ) -> None:
        """A search first indexes what is missing: all of it, or for about `patience` seconds.

        `on_indexing` is told before each batch how many changes are left.
        """
        self._folder = folder if isinstance(folder, Folder) else Folder(folder)
        self._reader = Reader(self._folder, patience, on_indexing)
        self._vocabulary: tuple[object, list[str], Thesaurus] = (None, [], {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def search(
        self,
        query: str,
        filters: Filters | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        facets: bool = False,
        groups: bool = False,
    ) -> Results:
        """Raise QueryError for a malformed query, and CrawlError for trouble with the folder.

        A hit has to pass each of the `filters`, with any one of that filter's values.
        """
        if limit < 0 or offset < 0:
            raise QueryError("the limit and the offset cannot be negative")
        asked, narrowing = parse(query), _filter_nodes(filters or {})
        with self._folder.explained():
            try:
                return self._answer(asked, narrowing, limit, offset, facets, groups)
            except DamageError:
                self._reader.distrust()
            try:
                return self._answer(asked, narrowing, limit, offset, facets, groups)
            except DamageError as error:
                place = self._folder.path / FOLDER_NAME
                raise CrawlError(f"{place}: cannot be read, even built anew: {error}") from error

    def _answer(
        self, asked: Node, filters: list[Node], limit: int, offset: int, facets: bool, groups: bool
    ) -> Results:
        with self._folder.reading() as db:
            goal = last_cursors(db)
            db.execute("COMMIT")  # the hits must be read from a view as new as the index
            searcher, behind = self._reader.searcher(goal)
            db.execute("BEGIN")
            topics, thesaurus = self._topics_and_synonyms(db)
            widener = Widener(thesaurus)
            node = widener.widen(asked)
            words = [word.text for word in wanted_texts(node)]
            with damage_noticed(), _refusal_explained():
                query = Matcher(searcher, topics).query(And((node, *filters)) if filters else node)
                total, found = _best(searcher, query, limit, offset, by_score=bool(words))
                counts = _facets(searcher, query) if facets else {}
            marker = Highlighter(node)
            hits = [
                _hit(entry, score, marker)
                for key, score in found
                if (entry := current_entry(db, key))
            ]
        with damage_noticed():
            grouped = group_hits(hits, words, searcher) if groups else []
        return Results(total, hits, counts, grouped, list(widener.added), behind)

    def _topics_and_synonyms(self, db: sqlite3.Connection) -> tuple[list[str], Thesaurus]:
        saved = read_meta(db, "options", {})
        saved = {name: saved[name] for name in ("topic", "keywords") if name in saved}
        if saved != self._vocabulary[0]:
            topics = Options(**from_json(saved)).topics
            synonyms = thesaurus_of(group for topic in topics for group in topic.synonyms)
            self._vocabulary = saved, [topic.name for topic in topics], synonyms
        return self._vocabulary[1:]


@contextmanager
def _refusal_explained() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "max expansions" not in str(error):
            raise
        raise QueryError("a phrase has too many lone Chinese characters; split it") from error


def _filter_nodes(filters: Filters) -> list[Node]:
    nodes: list[Node] = []
    for name, values in filters.items():
        if name not in FILTERS:
            raise QueryError(f"there is no filter {name!r}{suggestion(name, FILTERS)}")
        listed = [values] if isinstance(values, str) else values
        if any_of := tuple(Filter(name, value) for value in listed):
            nodes.append(Or(any_of))
    return nodes


def _best(
    searcher: Searcher, query: Query, limit: int, offset: int, by_score: bool
) -> tuple[int, list[tuple[str, float]]]:
    """The number of matches, and keys with scores. With no word to score by, the newest first."""
    most = searcher.num_docs  # tantivy reserves room for all that it is asked for
    result = searcher.search(
        query,
        max(1, min(limit, most)),
        order_by_field=None if by_score else "cursor",
        offset=min(offset, most),
    )
    found = [
        (searcher.doc(address)["key"][0], score if by_score else 0.0)
        for score, address in result.hits[:limit]
    ]
    return result.count, found  # type: ignore[attr-defined]


def _facets(searcher: Searcher, query: Query) -> dict[str, list[tuple[str, int]]]:
    terms = {"size": _FACET_VALUES, "segment_size": 50 * _FACET_VALUES}
    found = searcher.aggregate(query, {name: {"terms": terms | {"field": name}} for name in FACETS})
    return {
        name: sorted(
            ((str(bucket["key"]), bucket["doc_count"]) for bucket in found[name]["buckets"]),
            key=lambda pair: (-pair[1], pair[0]),
        )
        for name in FACETS
    }


def _hit(entry: Entry, score: float, marker: Highlighter) -> Hit:
    return Hit(
        id=entry.id,
        kind=entry.kind,
        url=entry.url,
        title=marker.title(entry.title),
        snippet=marker.snippet(entry.text),
        score=round(score, 4),
        language=entry.language,
        published=entry.published,
        topics=entry.topics,
        duplicates=entry.duplicates,
        record=entry.record,
    )
