"""Folds and tokenizes text, in the same way for the index and for a query.

Chinese is indexed as bigrams: each character with the next, and the last of a run
alone. So any word is found wherever its characters stand, whatever a dictionary would make of
the sentence, and indexing needs no dictionary.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate
from operator import add
from string import ascii_lowercase

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from focuscrawl.relevance.text.folding import HAN, HAN_RUN, fold_case, simplify

UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7a3"  # kana and Hangul join their words too
RUN = re.compile(f"([{UNSPACED}]+)")
WORD = re.compile(rf"[^ +#{UNSPACED}]+[+#]*")  # in folded text
PIECE = re.compile(f"[{UNSPACED}]+|{WORD.pattern}")

# Signs are kept only in names such as C++ and C#, which are not C.
_STRAY_SIGN = re.compile(r"[+#](?<!\b[a-z]#)(?<!\b[a-z]\+(?=\+))(?<!\b[a-z]\+\+)", re.ASCII)
_ACCENT = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
_LONGEST_WORD = 128


class _Folds(dict[int, str]):
    """A lazy table for `str.translate`. It ignores context, so a query folds as its page does."""

    def __init__(self) -> None:
        self.traditional: set[str] = set()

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
        self[code] = folded
        return folded


def _is_wordy(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


_FOLDS = _Folds()


def fold(text: str) -> str:
    """One case, width and script, with no accents, and a space for each punctuation mark."""
    return _STRAY_SIGN.sub(" ", text.translate(_FOLDS))


def folded_ends(text: str) -> list[int]:
    """Return where each character ends in `fold(text)`, since some fold into none or several."""
    return list(accumulate(len(_FOLDS[ord(character)]) for character in text))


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


@lru_cache(maxsize=64)
def near_stems(word: str) -> frozenset[str]:
    """The stems of all words one edit away.

    The index holds stems, and a typo can change how a word is stemmed: `conditoin` is one edit
    from `condition`, but three from `condit`.
    """
    near = {word}
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + new + rest for new in ascii_lowercase for rest in (tail, tail[1:])}
    return frozenset(analyzer().analyze(" ".join(near)))
