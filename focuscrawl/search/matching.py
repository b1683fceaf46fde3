"""From a query's tree to tantivy's query. No text is ever given to tantivy's own parser."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from tantivy import FieldType, Occur, Query, Searcher

from focuscrawl.config.values import suggestion
from focuscrawl.search.documents import SCHEMA
from focuscrawl.search.fuzzy import near_stems
from focuscrawl.search.model import KINDS, QueryError
from focuscrawl.search.query import And, Filter, Node, Not, Or, Text
from focuscrawl.search.tokens import RUN, fold, pieces_of, stem

TITLE_BOOST = 3.0

_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)


class Matcher:
    def __init__(self, searcher: Searcher, topics: Iterable[str]) -> None:
        self._searcher = searcher
        self._topics = list(topics)

    def query(self, node: Node) -> Query:
        match node:
            case Text():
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

    def _text(self, node: Text, field: str) -> Query:
        if node.edits:
            return self._fuzzy(fold(node.text).strip(), node.edits, field)
        tokens = list(_placed_tokens(node.text))
        if not tokens:
            return Query.empty_query()
        if any(map(_is_lone, (token for _, token in tokens))):
            return _with_lone_characters(tokens, field)
        if len(tokens) == 1:
            return Query.term_query(SCHEMA, field, tokens[0][1], "freq")
        return Query.phrase_query(SCHEMA, field, list(tokens))

    def _fuzzy(self, word: str, edits: int, field: str) -> Query:
        known = [near for near in near_stems(word) if self._searcher.doc_freq(field, near)]
        forms = [Query.term_query(SCHEMA, field, near, "freq") for near in known]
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
            case "topic" if value not in self._topics and not self._searcher.doc_freq(field, value):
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
    """A run's last character is left out: the page may go on where the query ends."""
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
    """A lone character stands for every pair that it begins."""
    patterns = [(at, f"{t}.?" if _is_lone(t) else t.replace("+", r"\+")) for at, t in tokens]
    if len(patterns) == 1:
        return Query.regex_query(SCHEMA, field, patterns[0][1])
    return Query.regex_phrase_query(SCHEMA, field, list(patterns))


def _day(node: Filter) -> int:
    try:
        if parts := _DATE.fullmatch(node.value.strip()):
            day = date(*(int(part or 1) for part in parts.groups()))
            return day.year * 10_000 + day.month * 100 + day.day
    except ValueError:
        pass
    raise QueryError(f"{node.name}: {node.value!r} is not a date, such as 2024-05-31 or 2024")


def _days(first: int, last: int) -> Query:
    return Query.range_query(SCHEMA, "day", FieldType.Integer, first, last)


def _host(value: str) -> str:
    from focuscrawl.pages.urls import host_of, normalize

    name = value.lstrip("*.")
    if name.count(":") > 1 and "/" not in name and "[" not in name:
        name = f"[{name}]"
    url = normalize(name if "://" in name else f"http://{name}")
    if url is None:
        raise QueryError(f"site: {value!r} is not a host or a domain, such as example.org")
    return host_of(url)
