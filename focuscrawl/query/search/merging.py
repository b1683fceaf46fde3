"""Searches the shards' indexes as one: a word's weight, the best matches and the facets."""

from collections import Counter
from collections.abc import Sequence
from math import log

from tantivy import Query, Searcher

from focuscrawl.query.search.model import FACETS, KINDS, QueryError
from focuscrawl.storage.cursors import Cursors

Searches = Sequence[tuple[Searcher, Query]]  # one for each shard

_FACET_VALUES, _YEARS = 20, 200
_CANDIDATES = 50  # times as many values are counted, since one may be common only in the sum


class Statistics:
    """How common a term is in the whole crawl."""

    def __init__(self, searchers: Sequence[Searcher]) -> None:
        self._searchers = searchers
        self.num_docs = sum(searcher.num_docs for searcher in searchers)

    def doc_freq(self, field: str, term: str) -> int:
        return sum(searcher.doc_freq(field, term) for searcher in self._searchers)

    def weighted(self, query: Query, searcher: Searcher, field: str, terms: Sequence[str]) -> Query:
        """Give a term or a phrase the IDF that it has in the crawl, for that in one shard.

        A shard has whole sites, so a site's own subject would count for nothing there.
        """
        if len(self._searchers) == 1:
            return query
        return Query.boost_query(query, _idf(self, field, terms) / _idf(searcher, field, terms))


def _idf(index: Searcher | Statistics, field: str, terms: Sequence[str]) -> float:
    """As tantivy's BM25 has it, which counts deleted documents until they are merged away."""
    documents = sum(index.doc_freq("kind", kind) for kind in KINDS)
    holders = (index.doc_freq(field, term) for term in terms)
    return sum(log(1 + (documents - count + 0.5) / (count + 0.5)) for count in holders)


def best_matches(
    searches: Searches, limit: int, offset: int, newest_by: Cursors | None
) -> tuple[int, list[tuple[int, str, float]]]:
    """Return the number of matches, and the shard, key and score of each that is asked for.

    With no word to score by, the newest come first.
    """
    skipped = offset if len(searches) == 1 else 0  # what an index can leave out by itself
    total, ranked = 0, []
    for shard, (searcher, query) in enumerate(searches):
        most = searcher.num_docs  # tantivy reserves room for all that it is asked for
        try:
            result = searcher.search(
                query,
                max(1, min(offset - skipped + limit, most)),
                order_by_field="cursor" if newest_by else None,
                offset=min(skipped, most),
            )
        except ValueError as error:
            if "max expansions" not in str(error):
                raise
            raise QueryError("a phrase has too many lone Chinese characters; split it") from error
        total += result.count  # type: ignore[attr-defined]
        for rank, address in result.hits:
            key = searcher.doc(address)["key"][0]
            ranked.append((newest_by.exported(shard, rank) if newest_by else rank, shard, key))
    found: dict[str, tuple[int, str, float]] = {}  # several shards may have a share of a record
    for rank, shard, key in sorted(ranked, key=lambda match: -match[0]):
        found.setdefault(key, (shard, key, 0.0 if newest_by else rank))
    return total - (len(ranked) - len(found)), list(found.values())[offset - skipped :][:limit]


def facet_counts(searches: Searches) -> dict[str, list[tuple[str, int]]]:
    sizes = dict.fromkeys(FACETS, _FACET_VALUES) | {"year": _YEARS}
    terms = dict.fromkeys(("size", "segment_size"), _CANDIDATES * _FACET_VALUES)
    counts: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    for searcher, query in searches:
        found = searcher.aggregate(query, {it: {"terms": terms | {"field": it}} for it in FACETS})
        for name, values in counts.items():
            values.update({str(it["key"]): it["doc_count"] for it in found[name]["buckets"]})
    return {
        name: sorted(values.items(), key=lambda pair: (-pair[1], pair[0]))[: sizes[name]]
        for name, values in counts.items()
    }
