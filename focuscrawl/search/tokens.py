"""How text is cut for the index, and in the same way for a query.

Chinese is indexed as overlapping pairs: each character with the next, and the last of a run
alone. So any word is found wherever its characters stand, whatever a dictionary would make of
the sentence, and indexing needs no dictionary.
"""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, lru_cache
from itertools import pairwise
from operator import add

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from focuscrawl.topics.folding import HAN, HAN_RUN, fold_case, simplify

UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7a3"  # kana and Hangul join their words too
RUN = re.compile(f"([{UNSPACED}]+)")
WORD = re.compile(rf"[^ +#{UNSPACED}]+[+#]*")  # in folded text
PIECE = re.compile(f"[{UNSPACED}]+|{WORD.pattern}")

_STRAY_SIGN = re.compile(
    r"[+#](?<!\b[a-z]#)(?<!\b[a-z]\+(?=\+))(?<!\b[a-z]\+\+)", re.ASCII
)  # C++ and C# are not C
_ACCENT = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
_LONGEST_WORD = 128


class _Folds(dict[int, str]):
    """A table for `str.translate`. With no look at context, a query folds as its page does."""

    def __init__(self) -> None:
        self.traditional: set[str] = set()
        self.uneven: list[str] = []  # the characters that fold into none, or into several

    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = unicodedata.normalize("NFKD", fold_case(character))
        folded = unicodedata.normalize("NFC", _ACCENT.sub("", plain))
        if HAN_RUN.fullmatch(folded):
            if (simple := simplify(folded)) != folded:
                self.traditional.add(character)
            folded = simple
        elif unicodedata.category(character) == "Cf":  # soft hyphens and the like
            folded = ""
        elif not _is_wordy(character) and folded not in ("+", "#"):
            folded = " "
        else:
            folded = "".join(c if _is_wordy(c) or c in "+#" else " " for c in folded)
        if len(folded) != 1:
            self.uneven.append(character)
        self[code] = folded
        return folded


def _is_wordy(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


_FOLDS = _Folds()
_ASCII_FOLDS = bytes(ord(_FOLDS[byte]) if byte < 128 else byte for byte in range(256))


def fold(text: str) -> str:
    """One case, width and script, with no accents, and a space for each punctuation mark."""
    if text.isascii():
        folded = text.encode().translate(_ASCII_FOLDS).decode()
    else:
        folded = text.translate(_FOLDS)
    return _STRAY_SIGN.sub(" ", folded)


class Unfolder:
    """Leads from a place in `fold(text)`, which must have been called, to its place in the text."""

    def __init__(self, text: str) -> None:
        uneven = (re.escape(character) for character in _FOLDS.uneven if character in text)
        places = sorted({found.start() for one in uneven for found in re.finditer(one, text)})
        self._places = [-1, *places, len(text)]
        self._ends = [0]  # of those characters, in the folded text
        for before, place in pairwise(self._places[:-1]):
            self._ends.append(self._ends[-1] + place - before - 1 + len(_FOLDS[ord(text[place])]))

    def place(self, folded: int) -> int:
        last = bisect_right(self._ends, folded) - 1
        return min(self._places[last] + 1 + folded - self._ends[last], self._places[last + 1])


def is_traditional(text: str) -> bool:
    if text.isascii() or not (first := RUN.search(text)):
        return False
    sample = text[first.start() : first.start() + 300]
    sample.translate(_FOLDS)  # so that the table has met these characters
    return len(_FOLDS.traditional.intersection(sample)) > 1


def indexable(text: str) -> str:
    """The text with a space between its tokens, ready for `analyzer`."""
    folded = fold(text).replace("++", "++ ").replace("#", "# ")
    if folded.isascii():
        return folded
    parts = RUN.split(folded)
    parts[1::2] = [" ".join(map(add, run, run[1:] + " ")) for run in parts[1::2]]
    return " ".join(parts)


@cache
def analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    return (
        builder.filter(Filter.remove_long(_LONGEST_WORD)).filter(Filter.stemmer("english")).build()
    )


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    return next(iter(analyzer().analyze(word)), word)


@lru_cache(maxsize=8192)
def pieces_of(text: str) -> tuple[str, ...]:
    """The stems and the runs of Chinese in a text, in order."""
    return tuple(piece if RUN.match(piece) else stem(piece) for piece in PIECE.findall(fold(text)))
