"""Compares two versions of a text: by lines, and within changed lines by words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

Piece = tuple[Literal["same", "removed", "added"], str]

_LINE = re.compile(r"[^\n]*\n")
# Scripts from U+2E80 on have no spaces between words, so they are compared by character.
_WORD = re.compile(r"[^\W\u2e80-\U0003ffff]+|.", re.DOTALL)
_MOST_PAIRS = 4_000_000  # difflib is quadratic, so a larger change is marked as a whole


def compare(before: str, after: str) -> list[Piece]:
    """Return pieces that spell `before` without the added, and `after` without the removed."""
    pieces: list[Piece] = []
    for old, new in _aligned(_LINE.findall(f"{before}\n"), _LINE.findall(f"{after}\n")):
        for lost, gained in _phrases(_aligned(_WORD.findall(old), _WORD.findall(new))):
            pieces += [("same", lost)] if lost == gained else [("removed", lost), ("added", gained)]
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return [(kind, "".join(text for _, text in run)) for kind, run in runs]


def _phrases(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Join the changes that only spaces part, or a new sentence would alternate with the old."""
    stretches = [pair for pair in pairs if any(pair)]
    differs = [False, *(old != new for old, new in stretches), False]
    is_change = (
        differs[at + 1] or (old == " " and differs[at] and differs[at + 2])
        for at, (old, _) in enumerate(stretches)
    )
    for _, run in groupby(zip(stretches, is_change, strict=True), key=lambda it: it[1]):
        olds, news = zip(*(pair for pair, _ in run), strict=True)
        yield "".join(olds), "".join(news)


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield both texts in pairs of stretches, which are equal where nothing has changed."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    start, end = "".join(old[:head]), "".join(old[len(old) - tail :])
    yield start, start
    yield from _matched(old[head : len(old) - tail], new[head : len(new) - tail])
    yield end, end


def _matched(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    pairs, matches = [("".join(old), "".join(new))], 0
    if len(old) * len(new) <= _MOST_PAIRS:
        matcher = SequenceMatcher(None, old, new)
        pairs = [("".join(old[a:b]), "".join(new[c:d])) for _, a, b, c, d in matcher.get_opcodes()]
        matches = sum(block.size for block in matcher.get_matching_blocks())
    # Two cells of a table that swap their values have each changed. Neither has moved.
    if len(old) == len(new) and sum(map(str.__eq__, old, new)) >= max(matches, 1):
        return list(zip(old, new, strict=True))
    return pairs


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    unlike = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unlike, min(len(old), len(new)))
