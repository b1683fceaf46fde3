"""Chooses the passage that shows best why a page was found, and marks its matches."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice

from rapidfuzz.distance import OSA

from focuscrawl.query.search import tokens
from focuscrawl.query.search.model import Marked
from focuscrawl.query.search.query import And, Node, Or, TextQuery
from focuscrawl.query.search.tokens import RUN, UNSPACED, WORD, fold, pieces_of, stem

_LENGTH = 200  # of a snippet; Chinese says as much in half
_TITLE_LENGTH = 300
_STRETCH = 1500  # a long text is read only as far as the first stretch with a match
_MOST_MATCHES = 30  # of one word in a stretch
_LETTER = f"[^ +#{UNSPACED}]"
_WHOLE = re.compile(f"(?<!{_LETTER}){_LETTER}++[+#]*")
# Controls, surrogates, and the marks that turn the direction of the text around them.
_UNSAFE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

Span = tuple[int, int, int]  # start, end, and which word of the query


def one_line(text: str) -> str:
    return " ".join(_UNSAFE.sub(" ", text).split())


class _PhraseFinder:
    """Finds a phrase with no regex, since one with the Chinese ranges takes 2 ms to compile."""

    def __init__(self, text: str) -> None:
        self._pieces = [(piece, bool(RUN.match(piece))) for piece in pieces_of(text)]
        first, is_run = self._pieces[0]
        # A stem is the start of its word, but for its last letter or two.
        self._start = first if is_run else first.rstrip("+#")[: max(1, len(first) - 2)]

    def find(self, folded: str) -> Iterator[tuple[int, int]]:
        place = 0
        while (start := folded.find(self._start, place)) >= 0:
            if end := self._end(folded, start):
                yield start, end
            place = end or start + 1

    def _end(self, folded: str, place: int) -> int | None:
        for piece, is_run in self._pieces:
            while folded.startswith(" ", place):
                place += 1
            if is_run and folded.startswith(piece, place):
                place += len(piece)
            elif not is_run and (word := _WHOLE.match(folded, place)) and stem(word[0]) == piece:
                place = word.end()
            else:
                return None
        return place


class _FuzzyFinder:
    """Finds the words that a fuzzy query matches in the index."""

    def __init__(self, text: str, edits: int) -> None:
        self._word, self._edits = fold(text).strip(), edits
        self._stems = tokens.near_stems(self._word)
        self._known: dict[str, bool] = {}

    def find(self, folded: str) -> Iterator[tuple[int, int]]:
        for word in set(WORD.findall(folded)).difference(self._known):
            own = stem(word)
            self._known[word] = own in self._stems or (
                (self._edits > 1 or not self._word.isascii())
                and min(OSA.distance(own, w) for w in (self._word, stem(self._word))) <= self._edits
            )
        return (found.span() for found in WORD.finditer(folded) if self._known[found[0]])


def wanted_texts(node: Node) -> Iterator[TextQuery]:
    if isinstance(node, TextQuery):
        yield node
    elif isinstance(node, And | Or):
        for part in node.parts:
            yield from wanted_texts(part)


class Highlighter:
    """Marks one query's matches in titles and snippets."""

    def __init__(self, query: Node) -> None:
        self._finders = [
            _FuzzyFinder(node.text, node.edits) if node.edits else _PhraseFinder(node.text)
            for node in dict.fromkeys(wanted_texts(query))
            if pieces_of(node.text)
        ]

    def title(self, title: str) -> Marked:
        return self._marked(one_line(title[:_TITLE_LENGTH]))

    def snippet(self, text: str) -> Marked:
        length = _LENGTH // 2 if RUN.search(text, 0, _STRETCH) else _LENGTH
        first, last = self._best_span(text, length * 2 // 3)
        start = max(0, min(first - (length - (last - first)) // 3, len(text) - length))
        end = max(start + length, last)
        if start and (gap := re.search(r"[\s。，；]", text[start:first])):
            start += gap.end()
        if end < len(text) and (space := text.rfind(" ", max(last, end - 20), end)) > 0:
            end = space
        passage = one_line(text[start:end])
        return self._marked("…" * (start > 0) + passage + "…" * (end < len(text)))

    def _best_span(self, text: str, reach: int) -> tuple[int, int]:
        """From the first to the last match of the window with the most different words."""
        for offset in range(0, len(text) if self._finders else 0, _STRETCH):
            if spans := self._spans(text[offset : offset + _STRETCH + _LENGTH]):
                starts = [start for start, _, _ in spans]
                windows = (spans[n : bisect_left(starts, s + reach)] for n, s in enumerate(starts))
                best = max(windows, key=lambda w: (len({span[2] for span in w}), min(len(w), 3)))
                return offset + best[0][0], offset + max(end for _, end, _ in best)
        return 0, 0

    def _spans(self, text: str) -> list[Span]:
        folded = fold(text)
        spans = sorted(
            (start, end, which)
            for which, finder in enumerate(self._finders)
            for start, end in islice(finder.find(folded), _MOST_MATCHES)
        )
        if not spans or text.isascii():
            return spans
        ends = tokens.folded_ends(text)
        return [
            (bisect_right(ends, start), bisect_left(ends, end) + 1, which)
            for start, end, which in spans
        ]

    def _marked(self, text: str) -> Marked:
        ranges: list[tuple[int, int]] = []
        for start, end, _ in self._spans(text):
            if ranges and start <= ranges[-1][1]:
                ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
            else:
                ranges.append((start, end))
        return Marked(text, tuple(ranges))
