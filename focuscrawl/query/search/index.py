"""Answers searches in one crawl folder, for the command line and the console."""

import threading
from collections.abc import Callable, Iterable, Mapping
from math import inf

from focuscrawl.config.values import suggestion
from focuscrawl.errors import CrawlError
from focuscrawl.query.search.expansion import QueryExpander, thesaurus_of
from focuscrawl.query.search.files import CorruptIndexError, detecting_corruption
from focuscrawl.query.search.groups import group_hits
from focuscrawl.query.search.matching import QueryCompiler
from focuscrawl.query.search.merging import Statistics, best_matches, facet_counts
from focuscrawl.query.search.model import FILTERS, Hit, QueryError, Results
from focuscrawl.query.search.opening import ShardIndex
from focuscrawl.query.search.query import And, Filter, Node, Or, parse
from focuscrawl.query.search.snippets import Highlighter, wanted_texts
from focuscrawl.query.search.sources import Searchable, current_entry
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import shards_of

Filters = Mapping[str, str | Iterable[str]]


class SearchIndex:
    """Searches a crawl's pages and records. Keep one open per folder; threads may share it."""

    def __init__(
        self, folder: Folder, timeout: float = inf, on_indexing: Callable[[int], None] | None = None
    ) -> None:
        """A search first indexes what is missing: all of it, or for about `timeout` seconds.

        `on_indexing` is told before each batch how many changes are left.
        """
        self._folder = folder
        self._timeout = timeout
        self._on_indexing = on_indexing
        self._lock = threading.Lock()
        self._indexes: list[ShardIndex] = []

    def close(self) -> None:
        for index in self._indexes:
            index.close()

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
        """Raise QueryError for a malformed query, and CrawlError if the folder is unreadable.

        A hit has to pass each of the `filters`, with any one of that filter's values.
        """
        asked, narrowing = parse(query), _filter_nodes(filters or {})
        with self._folder.explained():
            try:
                return self._answer(asked, narrowing, limit, offset, facets, groups)
            except CorruptIndexError:
                for index in self._indexes:
                    index.mark_corrupt()
            try:
                return self._answer(asked, narrowing, limit, offset, facets, groups)
            except CorruptIndexError as error:
                place = self._folder.index
                raise CrawlError(f"{place}: cannot be read, even built anew: {error}") from error

    def _answer(
        self, asked: Node, filters: list[Node], limit: int, offset: int, facets: bool, groups: bool
    ) -> Results:
        opened = [shard.open() for shard in self._shards()]
        searchers = [searcher for searcher, _ in opened]
        statistics = Statistics(searchers)
        with numbered(self._folder) as view:  # only now, so that it is as new as the indexes
            topics = saved_options(view.crawl.top).topics
            synonyms = tuple(group for topic in topics for group in topic.synonyms)
            expander = QueryExpander(thesaurus_of(synonyms))
            node = expander.expand(asked)
            words = [word.text for word in wanted_texts(node)]
            whole, names = And((node, *filters)) if filters else node, [it.name for it in topics]
            with detecting_corruption():
                searches = [
                    (it, QueryCompiler(it, statistics, names).query(whole)) for it in searchers
                ]
                total, found = best_matches(searches, limit, offset, None if words else view.pages)
                counts = facet_counts(searches) if facets else {}
            highlighter = Highlighter(node)
            hits = [
                _hit(entry, score, highlighter)
                for shard, key, score in found
                if (entry := current_entry(view, shard, key))
            ]
        with detecting_corruption():
            grouped = group_hits(hits, words, statistics) if groups else []
        behind = any(is_behind for _, is_behind in opened)
        return Results(total, hits, counts, grouped, list(expander.added), behind)

    def _shards(self) -> list[ShardIndex]:
        folders = shards_of(self._folder)
        with self._lock:
            if len(self._indexes) != len(folders):
                timeout = self._timeout / len(folders)
                self._indexes = [ShardIndex(it, timeout, self._on_indexing) for it in folders]
            return self._indexes


def _filter_nodes(filters: Filters) -> list[Node]:
    nodes: list[Node] = []
    for name, values in filters.items():
        if name not in FILTERS:
            raise QueryError(f"there is no filter {name!r}{suggestion(name, FILTERS)}")
        listed = [values] if isinstance(values, str) else values
        if any_of := tuple(Filter(name, value) for value in listed):
            nodes.append(Or(any_of))
    return nodes


def _hit(entry: Searchable, score: float, highlighter: Highlighter) -> Hit:
    return Hit(
        id=entry.id,
        kind=entry.kind,
        url=entry.url,
        title=highlighter.title(entry.title),
        snippet=highlighter.snippet(entry.text),
        score=round(score, 4),
        language=entry.language,
        published=entry.published,
        topics=entry.topics,
        duplicates=entry.duplicates,
        record=entry.record,
    )
