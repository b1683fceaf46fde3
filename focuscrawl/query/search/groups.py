"""Clusters hits into subtopics. Labels are chosen first, so that each cluster has a good one.

A label is a word, or two in a row, that some hits share and others lack. Words in titles weigh
most, and those that are rare both in the language and in the collection. The best label takes its
hits, and the next is chosen among those left.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from focuscrawl.query.search.merging import Statistics
from focuscrawl.query.search.model import Group, Hit
from focuscrawl.query.search.tokens import RUN, UNSPACED, fold, pieces_of
from focuscrawl.relevance.text.background import RAREST, load_idf
from focuscrawl.relevance.text.segmenters import load_segmenter
from focuscrawl.relevance.text.stopwords import STOP_WORDS

MOST_GROUPS = 8

_LARGEST_SHARE = 0.6  # a word in more hits than this describes the query, or the site
_TITLE_WEIGHT = 3.0
_PAIR_WEIGHT = 1.2
_WORD = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+(?:\+\+)?|\S")

Key = tuple[str, ...]


def group_hits(hits: Sequence[Hit], asked: Iterable[str], statistics: Statistics) -> list[Group]:
    """Each hit is in one group. Those that share nothing come last, with no label."""
    known = {piece for text in asked for piece in pieces_of(text)}
    holders: dict[Key, dict[int, float]] = defaultdict(dict)
    spellings: dict[Key, list[str]] = defaultdict(list)
    for place, hit in enumerate(hits):
        for text, weight in ((hit.snippet.text, 1.0), (hit.title.text, _TITLE_WEIGHT)):
            for key, spelling in _labels(text):
                holders[key][place] = weight
                spellings[key].append(spelling)
    most = max(2, _LARGEST_SHARE * len(hits))
    specificity = {
        key: _rarity(key) * (1 - _share(key, statistics)) ** 2
        for key, places in holders.items()
        if 2 <= len(places) <= most and not all(_is_asked(piece, known) for piece in key)
    }
    left = set(range(len(hits)))
    groups: list[Group] = []
    while len(groups) < MOST_GROUPS:
        gains = {
            key: rarity * sum(holders[key][place] for place in places)
            for key, rarity in specificity.items()
            if len(places := left.intersection(holders[key])) > 1
        }
        if not gains:
            break
        best = max(gains, key=gains.__getitem__)
        members = sorted(left.intersection(holders[best]))
        groups.append(Group(Counter(spellings[best]).most_common(1)[0][0], members))
        left.difference_update(members)
    groups.sort(key=lambda group: group.hits[0])
    return [*groups, Group("", sorted(left))] if left else groups


def _is_asked(piece: str, known: set[str]) -> bool:
    return piece in known or bool(RUN.match(piece) and any(piece in word for word in known))


def _rarity(key: Key) -> float:
    idf = load_idf()
    mean = sum(idf.get(piece, RAREST) for piece in key) / len(key)
    return mean * (_PAIR_WEIGHT if len(key) > 1 else 1)


def _share(key: Key, statistics: Statistics) -> float:
    """The share of the collection that may hold the label, by its rarest token."""
    tokens = (piece[-2:] if RUN.match(piece) else piece for piece in key)
    holders = min(statistics.doc_freq("text", token) for token in tokens)
    return min(1.0, holders / statistics.num_docs)


def _labels(text: str) -> Iterator[tuple[Key, str]]:
    before: tuple[Key, str] | None = None
    for word in _words(text):
        if not (key := _key_of(word)):
            before = None
            continue
        yield key, word
        if before is not None and bool(RUN.match(word)) == bool(RUN.match(before[1])):
            yield before[0] + key, before[1] + ("" if RUN.match(word) else " ") + word
        before = key, word


@lru_cache(maxsize=8192)
def _key_of(word: str) -> Key:
    """Empty for a word that makes no label."""
    folded = fold(word).strip()
    if len(folded) < 2 or len(word) > 30 or folded in STOP_WORDS or folded[0].isdigit():
        return ()
    return pieces_of(word)


def _words(text: str) -> Iterator[str]:
    for word in _WORD.findall(text):
        if not RUN.match(word):
            yield word
            continue
        start = 0  # the dictionary is simplified, and the label is to be as written
        for part in load_segmenter("rjieba")(fold(word), True):
            yield word[start : start + len(part)]
            start += len(part)
