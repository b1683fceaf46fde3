"""Compiles a query's tree into tantivy's query. No text is given to tantivy's own parser."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

from tantivy import FieldType, Occur, Query, Searcher

from focuscrawl.config.values import suggestion
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, normalize
from focuscrawl.query.search.documents import SCHEMA
from focuscrawl.query.search.merging import Statistics
from focuscrawl.query.search.model import KINDS, QueryError
from focuscrawl.query.search.query import And, Filter, Node, Not, Or, TextQuery
from focuscrawl.query.search.tokens import RUN, fold, near_stems, pieces_of, stem

TITLE_BOOST = 3.0

_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)


class QueryCompiler:
    """Turns each node into a tantivy query, and checks the values of filters."""

    def __init__(self, searcher: Searcher, statistics: Statistics, topics: list[str]) -> None:
        self._searcher = searcher
        self._statistics = statistics
        self._topics = topics

    def query(self, node: Node) -> Query:
        match node:
            case TextQuery():
                title = Query.boost_query(self._text(node, "title"), TITLE_BOOST)
                return title if node.in_title else _any([title, self._text(node, "text")])
            case Filter():
                return Query.const_score_query(self._filter(node), 0)
            case Or(parts):
                return _any(map(self.query, parts))
            case Not():
                return self.query(And((node,)))
            case And(parts):
                wanted = [self.query(p) for p in parts if not isinstance(p, Not)]
                banned = [self.query(p.part) for p in parts if isinstance(p, Not)]
                return Query.boolean_query(
                    [(Occur.Must, query) for query in wanted or [Query.all_query()]]
                    + [(Occur.MustNot, query) for query in banned]
                )

    def _text(self, node: TextQuery, field: str) -> Query:
        if node.edits:
            return self._fuzzy(fold(node.text).strip(), node.edits, field)
        tokens = list(_placed_tokens(node.text))
        if not tokens:
            return Query.empty_query()
        if any(_is_lone(token) for _, token in tokens):
            return _with_lone_characters(tokens, field)
        if len(tokens) == 1:
            return self._term(tokens[0][1], field)
        phrase, terms = Query.phrase_query(SCHEMA, field, list(tokens)), [it for _, it in tokens]
        return self._statistics.weighted(phrase, self._searcher, field, terms)

    def _term(self, term: str, field: str) -> Query:
        query = Query.term_query(SCHEMA, field, term, "freq")
        return self._statistics.weighted(query, self._searcher, field, [term])

    def _fuzzy(self, word: str, edits: int, field: str) -> Query:
        known = [near for near in near_stems(word) if self._statistics.doc_freq(field, near)]
        forms = [self._term(near, field) for near in known]
        if edits > 1 or not word.isascii():
            forms += [Query.fuzzy_term_query(SCHEMA, field, w, edits) for w in {word, stem(word)}]
        return _any(forms)

    def _filter(self, node: Filter) -> Query:
        field, value = node.name, node.value.strip().encode(errors="replace").decode()
        match field:
            case "after":
                return _days(_day(node), 99991231)
            case "before":
                return _days(0, _day(node) - 1)
            case "year" if not re.fullmatch(r"[0-9]{4}", value):
                raise QueryError(f"year: {value!r} is not a year, such as 2024")
            case "kind" if value not in KINDS:
                raise QueryError(f"kind: {value!r} is neither {' nor '.join(KINDS)}")
            case "topic" if value not in self._topics and not self._statistics.doc_freq(
                field, value
            ):
                listed = f"; it has {', '.join(self._topics)}" if self._topics else ""
                hint = suggestion(value, self._topics) or listed
                raise QueryError(f"topic: the crawl has no topic {value!r}{hint}")
            case "site":
                field, value = "domain", _host(value)
            case "language":
                value = re.split("[-_]", value.lower())[0]
                if not re.fullmatch("[a-z]{2,3}", value):
                    raise QueryError(f"language: {node.value!r} is not a code, such as zh or en")
        return Query.term_query(SCHEMA, field, value, "basic")


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _placed_tokens(text: str) -> Iterator[tuple[int, str]]:
    """Yield (position, token). A run's last unigram is left out, since the page may go on there."""
    place = 0
    for piece in pieces_of(text):
        if RUN.match(piece):
            for start in range(max(len(piece) - 1, 1)):
                yield place + start, piece[start : start + 2]
            place += len(piece)
        else:
            yield place, piece
            place += 1


def _is_lone(token: str) -> bool:
    return len(token) == 1 and RUN.match(token) is not None


def _with_lone_characters(tokens: list[tuple[int, str]], field: str) -> Query:
    """A lone character stands for every bigram that it begins."""
    patterns = [(at, f"{t}.?" if _is_lone(t) else t.replace("+", r"\+")) for at, t in tokens]
    if len(patterns) == 1:
        return Query.regex_query(SCHEMA, field, patterns[0][1])
    return Query.regex_phrase_query(SCHEMA, field, list(patterns))


def _day(node: Filter) -> int:
    with suppress(ValueError):
        if parts := _DATE.fullmatch(node.value.strip()):
            day = date(*(int(part or 1) for part in parts.groups()))
            return day.year * 10_000 + day.month * 100 + day.day
    raise QueryError(Reason(Code.BAD_DATE, node.name, repr(node.value)))


def _days(first: int, last: int) -> Query:
    return Query.range_query(SCHEMA, "day", FieldType.Integer, first, last)


def _host(value: str) -> str:
    name = value.lstrip("*.")
    if name.count(":") > 1 and "/" not in name and "[" not in name:
        name = f"[{name}]"
    url = normalize(name if "://" in name else f"http://{name}")
    if url is None:
        raise QueryError(f"site: {value!r} is not a host or a domain, such as example.org")
    return host_of(url)
