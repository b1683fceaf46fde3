"""What a `Reader` measures on a page. It crosses processes, so it is small and loads nothing."""

import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# The models count words and URLs in tables of this many slots. Slot 0 stands for nothing.
SLOTS = 1 << 19
ANCHOR_WORDS = 4

# Cosines with a few keywords are small. This one is given a score of 0.5.
_MIDDLE_COSINE = 0.12


def slot(text: str) -> int:
    return zlib.crc32(text.encode()) % (SLOTS - 1) + 1


def slots_of(texts: Iterable[str]) -> "array[int]":
    return array("I", [code % (SLOTS - 1) + 1 for code in map(zlib.crc32, map(str.encode, texts))])


def to_score(cosine: float) -> float:
    """Spread cosines over 0..1, keeping their order."""
    return cosine / (cosine + _MIDDLE_COSINE * (1 - cosine) / (1 - _MIDDLE_COSINE))


class Match(NamedTuple):
    """How a page fits a topic as the user wrote it, before anything is learnt."""

    edition: int  # of the topic
    score: float = 0.0  # 0..1; 0 also if the page's words rule it out
    keywords: tuple[str, ...] = ()  # those found, as the user wrote them, strongest first
    veto: str | None = None
    meaning: float | None = None  # 0..1, by sentence embeddings


class LinkMatch(NamedTuple):
    """A topic's keyword scores for the text of one link."""

    anchor: float
    context: float


class Outline(NamedTuple):
    """As much of a page as the models need to judge it, also long after it was dropped."""

    url: int  # its slot
    language: str
    words: tuple[str, ...]  # the heaviest terms
    word_slots: "array[int]"
    weights: "array[float]"  # their TF-IDF
    links: "array[int]"  # slots, in the order of `Page.links`
    host: int = 0  # its slot, if known


@dataclass(frozen=True, slots=True)
class LinkReadings:
    """Each array has an entry for each of `Page.links`."""

    # By topic name, then position. Links that mention no keyword are left out.
    matches: dict[str, dict[int, LinkMatch]]
    closeness: "array[float]"  # 0..1: how far the anchor names something that the page is about
    rarity: "array[float]"  # 0..1, of the anchor's rarest word
    words: "array[int]"  # ANCHOR_WORDS slots for each link
    endings: "array[int]"  # the slot of each anchor's last letters
    noise: "array[float]"  # 0..1: login, share and advertising links, and the like
    meanings: "dict[str, array[float]]" = field(default_factory=dict)  # by topic name


@dataclass(frozen=True, slots=True)
class Reading:
    matches: dict[str, Match]  # by topic name
    outline: Outline
    links: LinkReadings | None = None
