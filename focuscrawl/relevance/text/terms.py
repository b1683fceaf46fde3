"""Turns Chinese and English text into the terms that relevance counts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain, filterfalse
from typing import NamedTuple, TypeVar

import Stemmer

from focuscrawl.relevance.text.folding import HAN, HAN_RUN, fold_case, regional_form, simplify
from focuscrawl.relevance.text.segmenters import Segmenter, load_segmenter
from focuscrawl.relevance.text.stopwords import STOP_WORDS

_WORD = re.compile(rf"[^\W_{HAN}]+(?:\+\+|#(?!\w))?")  # C++ and C# are not C
# Splitting at ASCII punctuation is several times faster than `_WORD`, which is left to take
# each distinct chunk apart once.
_BLANK_PUNCTUATION = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"+#" else ord(" ") for byte in range(256)
)
_LOW_BYTES = bytes(range(0xE3))
_HAN_SPLIT = re.compile(f"([{HAN}]+)")
# Punctuation is a piece, so that a phrase does not match across the end of a clause.
_PIECE = re.compile(rf"{_WORD.pattern}|[{HAN}]+|[.,;:!?。、\n]")
_EDGES = ".,;:!?。、\n\t "
_LONGEST_WORD = 40  # anything longer is a hash or encoded data
_MEMO_SIZE = 150_000
_NO_TERMS = STOP_WORDS | {" "}
_UNUSUAL = "\0"  # see `_term_of_chunk`

T = TypeVar("T")


class _Memo(dict[str, T]):
    """A bounded cache whose hits run no Python code."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> T:
        if len(word) > _LONGEST_WORD:
            return self._compute(word)
        if len(self) >= _MEMO_SIZE:
            self.clear()
        value = self[word] = self._compute(word)
        return value


class TermCounts(NamedTuple):
    """How often a text has each term."""

    terms: dict[str, int]  # the same, whatever user words the tokenizer has
    user_terms: dict[str, int]  # by `Tokenizer.term_for`
    chunks: dict[str, int]  # what is not Chinese, cut at ASCII punctuation; for `spellings`

    def add(self, other: "TermCounts", times: int) -> None:
        for ours, theirs in (self.terms, other.terms), (self.user_terms, other.user_terms):
            ours.update({term: ours.get(term, 0) + times * count for term, count in theirs.items()})
        self.chunks.update(other.chunks)


class _Phrase(NamedTuple):
    """A user word that the text splits into several tokens, so it is found by substring search."""

    term: str
    stemmed: str  # what to look for in the stemmed text
    clue: str  # a cheap prefilter: a text without this substring cannot hold the phrase
    traditional_only: bool


class Tokenizer:
    """Segments Chinese, stems English and drops stop words.

    A user word, such as a keyword, is counted apart, as the one term `term_for(word)`.
    Its parts count too, and the dictionary never changes, so no keyword can hide another.
    """

    def __init__(self, user_words: Iterable[str] = (), segmenter: str = "rjieba") -> None:
        self._segmenter = segmenter
        self._stem: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord
        self._chunk_term = _Memo(self._term_of_chunk)
        self._chunks_of: dict[str, tuple[str, ...]] = {}  # by stem
        self._inside = _Memo(lambda word: [term for term in self._han_words if term in word])
        self._user_words = dict.fromkeys(fold_case(word).strip(_EDGES) for word in user_words)
        self._user_terms: set[str] = set()
        self._stems: set[str] = set()  # the user terms of one word, and not Chinese
        self._han_words: list[str] = []
        self._phrases: list[_Phrase] = []
        self._clues: set[str] = set()
        for word in self._user_words:
            self._add_user_word(word)

    @cached_property
    def _cut(self) -> Segmenter:
        """Its dictionary takes 0.3 s and 60 MB, which a crawl of English never spends."""
        return load_segmenter(self._segmenter)

    def count(self, text: str) -> TermCounts:
        text = fold_case(text)
        parts = _HAN_SPLIT.split(text) if _may_hold_han(text) else [text]
        counts = self._count_words(" ".join(parts[::2]))
        terms, user_terms, _ = counts
        traditional = False
        if han := " ".join(parts[1::2]):
            simple = simplify(han)
            words = self._cut(simple, True)
            terms.update(Counter(filterfalse(_NO_TERMS.__contains__, words)))
            if any(map(simple.__contains__, self._han_words)):
                user_terms.update(
                    Counter(chain.from_iterable(map(self._inside.__getitem__, words)))
                )
            if traditional := simple != han:
                parts[1::2] = simple.split(" ")
                text = "".join(parts)
        for phrase in self._phrases:
            is_likely = phrase.clue in text and (traditional or not phrase.traditional_only)
            if is_likely and (times := self._count_phrase(phrase, text)):
                user_terms[phrase.term] = user_terms.get(phrase.term, 0) + times
        return counts

    def _count_words(self, text: str) -> TermCounts:
        blanked = text.encode(errors="replace").translate(_BLANK_PUNCTUATION).decode()
        chunks = Counter(blanked.split())
        terms: dict[str, int] = {}
        for term, times in zip(
            map(self._chunk_term.__getitem__, chunks), chunks.values(), strict=True
        ):
            if term:
                terms[term] = terms.get(term, 0) + times
        user_terms: dict[str, int] = {}
        for unusual in [term for term in terms if term[0] == _UNUSUAL]:
            times = terms.pop(unusual)
            for word in unusual[1:].split():
                table, stem = terms if _is_term(word) else user_terms, self._stem(word)
                table[stem] = table.get(stem, 0) + times
        for stem in terms.keys() & self._stems:
            user_terms[stem] = user_terms.get(stem, 0) + terms[stem]
        return TermCounts(terms, user_terms, chunks)

    def spellings(self, terms: Iterable[str], counts: TermCounts) -> tuple[str, ...]:
        """Return for each term the shortest word of the counted text that gave it."""
        chunks, spelt = counts.chunks.keys(), []
        for term in terms:
            if term in chunks or term not in self._chunks_of:
                spelt.append(term)
                continue
            found = chunks & self._chunks_of[term]
            words = (it for chunk in found for it in _WORD.findall(chunk) if self._stem(it) == term)
            spelt.append(min(sorted(words), key=len, default=term))
        if len(self._chunks_of) > _MEMO_SIZE:
            self._chunks_of.clear()
            self._chunk_term.clear()
        return tuple(spelt)

    def terms(self, text: str) -> list[str]:
        """Every term of the text, repeats and user terms included. Their order means nothing."""
        counts = self.count(text)
        return list(Counter(counts.terms | counts.user_terms).elements())

    def may_mention(self, text: str) -> bool:
        """A quick test, which no text fails that has a user word among its terms."""
        text = fold_case(text)
        text = text if text.isascii() else simplify(text)
        return any(map(text.__contains__, self._clues))

    def term_for(self, word: str) -> str:
        """The term that stands for a user word; empty if it has no letter or digit."""
        return " ".join(self._stemmed(fold_case(word), convert=True).split())

    def _add_user_word(self, word: str) -> None:
        term = self.term_for(word)
        if not term or term in self._user_terms:
            return
        self._user_terms.add(term)
        # A stem is the start of its word, but for its last letter or two.
        longest = max(term.split(), key=len)
        clue = term if HAN_RUN.fullmatch(term) else longest[: max(1, len(longest) - 2)]
        self._clues.add(clue)
        if HAN_RUN.fullmatch(term):
            if len(self._cut(term, False)) == 1:
                self._han_words.append(term)
            else:
                self._phrases.append(_Phrase(term, term, term, False))
            if (regional := regional_form(word)) != term and len(regional) > 1:
                # In simplified text, a word from Taiwan often means something else.
                self._phrases.append(_Phrase(term, regional, regional, simplify(word) == word))
                self._clues.add(regional)
        elif " " in term:
            self._phrases.append(_Phrase(term, self._stemmed(word, convert=True), clue, False))
            if "-" in word:
                closed = self._stemmed(word.replace("-", ""), convert=True)
                self._phrases.append(_Phrase(term, closed, clue, False))
        else:
            self._stems.add(term)

    def _term_of_chunk(self, chunk: str) -> str:
        """Nearly every chunk has one term or none, which makes the counting quick.

        Any other gives its words, after the mark `_UNUSUAL`.
        """
        found = [chunk] if chunk.isascii() and chunk.isalpha() else _WORD.findall(chunk)
        words = [word for word in found if _is_term(word) or word in self._user_words]
        for stem in map(self._stem, words if len(chunk) <= _LONGEST_WORD else ()):
            if stem != chunk and chunk not in (known := self._chunks_of.get(stem, ())):
                self._chunks_of[stem] = (*known, chunk)
        if len(words) == 1 and _is_term(words[0]):
            return self._stem(words[0])
        return _UNUSUAL + " ".join(words) if words else ""

    def _count_phrase(self, phrase: _Phrase, text: str) -> int:
        if phrase.stemmed == phrase.clue:
            return text.count(phrase.clue)
        # Stemming whole sentences is slow, so only those that hold the clue are stemmed.
        sentences = [text] if "." in phrase.term else text.replace(". ", "\n").split("\n")
        likely = "\n".join(sentence for sentence in sentences if phrase.clue in sentence)
        return self._stemmed(likely).count(phrase.stemmed)

    def _stemmed(self, text: str, convert: bool = False) -> str:
        """The text with each word stemmed and set between spaces, and Chinese left in runs."""
        pieces = _PIECE.findall(text.strip(_EDGES))
        return "".join(
            (simplify(piece) if convert else piece)
            if HAN_RUN.match(piece)
            else f" {self._stem(piece)} "
            for piece in pieces
        )


def _may_hold_han(text: str) -> bool:
    """Many times quicker than a search: in UTF-8, a Chinese character begins with 0xE3 or more."""
    return not text.isascii() and bool(text.encode(errors="replace").translate(None, _LOW_BYTES))


def _is_term(word: str) -> bool:
    return 1 < len(word) <= _LONGEST_WORD and word not in STOP_WORDS and not word.isdigit()
