"""Parses the query language into a tree."""

import re
from dataclasses import dataclass

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.query.search.model import FILTERS, QueryError
from focuscrawl.query.search.tokens import PIECE, RUN, fold

_LONGEST = 1000
_DEEPEST = 20
_PLAIN_MARKS = str.maketrans("“”「」＂（）：～", '"""""():~')
_TOKEN = re.compile(
    rf"""(?P<minus>-(?=[^\s)-]))
    | (?P<field>(?i:title|{"|".join(FILTERS)})):(?!:)
    | "(?P<phrase>[^"]*)(?P<closed>"?)(?P<slop>~\d*)?
    | (?P<mark>[()])
    | (?P<word>(?:[^\s"()]|(?<=\w)\(\))+)  # as in lock()""",
    re.VERBOSE,
)
_FUZZY = re.compile(r"(.*\w)~([\d.]*)")
_OPERATORS = {"AND": "AND", "&&": "AND", "OR": "OR", "||": "OR", "|": "OR", "NOT": "NOT"}


@dataclass(frozen=True, slots=True)
class TextQuery:
    """Matches a word or a phrase."""

    text: str
    quoted: bool = False  # not to be split or expanded
    edits: int = 0
    in_title: bool = False


@dataclass(frozen=True, slots=True)
class Filter:
    """Matches a facet's value or a range of dates, and adds nothing to the score."""

    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Not:
    """Matches what its part does not."""

    part: "Node"


@dataclass(frozen=True, slots=True)
class And:
    """Matches what all its parts do."""

    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Or:
    """Matches what any of its parts does."""

    parts: tuple["Node", ...]


Node = TextQuery | Filter | Not | And | Or


def parse(query: str) -> Node:
    if len(query) > _LONGEST:
        raise QueryError(f"the query is longer than {_LONGEST} characters")
    return _QueryParser(query).whole() if query.strip() else And(())


class _QueryParser:
    """A recursive-descent parser. OR binds least, then AND, then NOT."""

    def __init__(self, query: str) -> None:
        self._tokens = list(_TOKEN.finditer(query.translate(_PLAIN_MARKS)))[::-1]
        self._last = ""

    def whole(self) -> Node:
        node = self._either(0, False)
        if self._tokens:
            raise QueryError(Reason(Code.STRAY_BRACKET, self._tokens[-1].start() + 1))
        return node

    def _next(self) -> str:
        text = self._tokens[-1][0] if self._tokens else ""
        return _OPERATORS.get(text, text)

    def _take(self) -> re.Match[str]:
        self._last = self._next()
        return self._tokens.pop()

    def _either(self, depth: int, in_title: bool) -> Node:
        parts = [self._all(depth, in_title)]
        while self._next() == "OR":
            self._take()
            parts.append(self._all(depth, in_title))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def _all(self, depth: int, in_title: bool) -> Node:
        parts = [self._one(depth, in_title)]
        while self._next() not in ("", "OR", ")"):
            if self._next() == "AND":
                self._take()
            parts.append(self._one(depth, in_title))
        found = tuple(part for part in parts if part is not None)
        if not found:
            raise QueryError(Reason(Code.EMPTY_WORD, repr(self._last)))
        return found[0] if len(found) == 1 else And(found)

    def _one(self, depth: int, in_title: bool) -> Node | None:
        """Return None for bare punctuation."""
        if depth > _DEEPEST:
            raise QueryError(f"the query is nested more than {_DEEPEST} deep")
        if self._next() in ("", ")", "AND", "OR"):
            raise self._missing_word()
        token = self._take()
        if token["minus"] or self._last == "NOT":
            part = self._one(depth + 1, in_title)
            return None if part is None else Not(part)
        if field := token["field"]:
            if field.lower() == "title":
                return self._one(depth + 1, True)
            if self._next() in ("", "(", ")"):
                raise QueryError(f"{field}: needs one value after it, as in site:example.org")
            return Filter(field.lower(), _text_of(self._take()))
        if token["mark"]:
            node = self._either(depth + 1, in_title)
            if not self._tokens:
                raise QueryError(Reason(Code.OPEN_BRACKET, token.start() + 1))
            self._take()
            return node
        return _text(token, in_title)

    def _missing_word(self) -> QueryError:
        if self._last:
            return QueryError(Reason(Code.NO_WORD_AFTER, self._last))
        if self._next() == ")":
            return QueryError("the query begins with a ) that has no (")
        return QueryError(Reason(Code.NO_WORD_BEFORE, self._next()))


def _text_of(token: re.Match[str]) -> str:
    if token["phrase"] is None:
        return token[0]
    if not token["closed"]:
        raise QueryError(Reason(Code.OPEN_QUOTE, token.start() + 1))
    if token["slop"]:
        raise QueryError("~ goes after one word, as in mutax~1, and not after a phrase")
    return token["phrase"]


def _text(token: re.Match[str], in_title: bool) -> TextQuery | None:
    text, quoted = _text_of(token), token["phrase"] is not None
    if not (pieces := PIECE.findall(fold(text))):
        return None
    fuzzy = None if quoted else _FUZZY.fullmatch(text)
    if fuzzy is None:
        return TextQuery(text, quoted, 0, in_title)
    word, edits = fuzzy[1], fuzzy[2] or "1"
    if word[-1].isdigit() and fuzzy[2] not in ("", "1", "2"):  # a range, such as 3~5
        return TextQuery(text, False, 0, in_title)
    if edits not in ("0", "1", "2"):
        raise QueryError(f"{text!r}: ~ takes 1 or 2, the number of letters that may differ")
    if len(PIECE.findall(fold(word))) > 1 or RUN.match(pieces[0]):
        raise QueryError(f"{text!r}: ~ goes after one word in letters, as in mutax~1")
    return TextQuery(word, False, int(edits), in_title)
