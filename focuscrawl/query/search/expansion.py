"""Query expansion: adds a word's synonyms, its Taiwanese or mainland form, and its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from focuscrawl.core.topic import Words
from focuscrawl.query.search.query import And, Filter, Node, Not, Or, TextQuery
from focuscrawl.query.search.tokens import PIECE, RUN, fold, pieces_of
from focuscrawl.relevance.text.folding import HAN_RUN, regional_form
from focuscrawl.relevance.text.segmenters import load_segmenter
from focuscrawl.relevance.text.stopwords import STOP_WORDS

TRADITIONAL = Filter("script", "traditional")

_LONGEST_SYNONYM = 5  # in words
_SHORTEST_COMPOUND = 4  # characters; anything shorter is taken as one word

Thesaurus = dict[tuple[str, ...], list[str]]


@lru_cache(maxsize=4)
def thesaurus_of(groups: tuple[Words, ...]) -> Thesaurus:
    thesaurus: Thesaurus = {}
    for group in groups:
        words = {pieces: word for word in group if (pieces := pieces_of(word))}
        for own in words:
            thesaurus.setdefault(own, []).extend(words[other] for other in words if other != own)
    return thesaurus


class QueryExpander:
    """Expands the unquoted words of one query, and notes the synonyms that it has `added`."""

    def __init__(self, thesaurus: Thesaurus) -> None:
        self._thesaurus = thesaurus
        self.added: dict[str, None] = {}

    def expand(self, node: Node) -> Node:
        match node:
            case TextQuery(quoted=False, edits=0):
                return self._word(node)
            case And(parts):
                return And(tuple(self._sequence(parts)))
            case Or(parts):
                return Or(tuple(map(self.expand, parts)))
            case Not(part):
                return Not(self.expand(part))
        return node

    def _sequence(self, parts: Sequence[Node]) -> Iterable[Node]:
        """Several words in a row may be one entry of the thesaurus."""
        while parts:
            bare: list[TextQuery] = []
            for part in parts[:_LONGEST_SYNONYM]:
                if not isinstance(part, TextQuery) or part.quoted or part.edits:
                    break
                bare.append(part)
            while len(bare) > 1 and pieces_of(_joined(bare).text) not in self._thesaurus:
                bare.pop()
            if len(bare) > 1:
                yield Or((And(tuple(map(self._word, bare))), *self._synonyms(_joined(bare))))
            else:
                yield self.expand(parts[0])
            parts = parts[max(len(bare), 1) :]

    def _word(self, word: TextQuery, split: bool = True) -> Node:
        forms: list[Node] = [word, *self._synonyms(word)]
        if HAN_RUN.fullmatch(word.text) and len(simple := fold(word.text)) > 1:
            # In simplified text, a word from Taiwan often means something else.
            if (taiwanese := fold(regional_form(simple))) != simple:
                forms.append(And((replace(word, text=taiwanese), TRADITIONAL)))
            if (mainland := fold(regional_form(word.text))) not in (simple, taiwanese):
                forms.append(replace(word, text=mainland))
        if split and len(parts := _words_in(word.text)) > 1:
            forms.append(And(tuple(self._word(replace(word, text=p), False) for p in parts)))
        return Or(tuple(forms)) if len(forms) > 1 else word

    def _synonyms(self, word: TextQuery) -> list[TextQuery]:
        others = dict.fromkeys(self._thesaurus.get(pieces_of(word.text), ()))
        self.added |= others
        return [replace(word, text=other) for other in others]


def _joined(words: list[TextQuery]) -> TextQuery:
    in_title = any(word.in_title for word in words)
    return TextQuery(" ".join(word.text for word in words), in_title=in_title)


def _words_in(text: str) -> list[str]:
    """Chinese is typed with no spaces, so 线程的互斥 asks for two words."""
    words: list[str] = []
    for place, part in enumerate(RUN.split(fold(text))):
        if place % 2 == 0:
            words += [part] if PIECE.search(part) else []
        elif len(part) < _SHORTEST_COMPOUND:
            words.append(part)
        else:
            words += _cut(part)
    return words


def _cut(run: str) -> list[str]:
    """Segment a run into words. A lone character matches too much, so it joins its neighbour."""
    words = [""]
    for word in load_segmenter("rjieba")(run, True):
        if word in STOP_WORDS:
            words.append("")
        elif len(word) == 1 or len(words[-1]) < 2:
            words[-1] += word
        else:
            words.append(word)
    return [word for word in words if word] or [run]
