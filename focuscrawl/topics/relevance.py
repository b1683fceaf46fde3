"""What a `Reader` measures on a page. It crosses processes, so it is small and loads nothing."""

import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from focuscrawl.topics.model import Topic

# The models count words and URLs in tables of this many slots. Slot 0 stands for nothing.
SLOTS = 1 << 19
ANCHOR_WORDS = 4
_OUTLINKS = 300

# Cosines with a few keywords are small. This one is given a score of 0.5.
_MIDDLE_COSINE = 0.12


def slot(text: str) -> int:
    return zlib.crc32(text.encode()) % (SLOTS - 1) + 1


def slots_of(texts: Iterable[str]) -> "array[int]":
    return array("I", [code % (SLOTS - 1) + 1 for code in map(zlib.crc32, map(str.encode, texts))])


def outlinks(slots: Iterable[int]) -> "array[int]":
    """Choose among a page's links by their hash, so that like pages keep the same ones."""
    return array("I", sorted(set(slots))[:_OUTLINKS])


def to_score(cosine: float) -> float:
    """Spread cosines over 0..1, keeping their order."""
    return cosine / (cosine + _MIDDLE_COSINE * (1 - cosine) / (1 - _MIDDLE_COSINE))


class Match(NamedTuple):
    """How a page fits a topic as the user wrote it, before anything is learnt."""

    edition: int  # of the topic
    score: float = 0.0  # 0..1; 0 also if the page's words rule it out
    keywords: tuple[str, ...] = ()  # those found, as the user wrote them, strongest first
    veto: str | None = None
    strength: float = 0.0  # a cosine in which each keyword saturates, so that several beat one
    in_title: bool = False
    is_ruled_out: bool = False  # by a word that it holds or lacks


class LinkMatch(NamedTuple):
    """A topic's keyword scores for the text of one link."""

    anchor: float
    context: float


class Outline(NamedTuple):
    """As much of a page as a judge needs. It is the same for every topic, and at any URL."""

    digest: int  # of its title and text
    terms: "array[int]"  # the slots of its heaviest terms, heaviest first
    weights: bytes  # their TF-IDF, scaled to a byte
    words: tuple[str, ...]  # the first few terms, as the page spells them
    links: "array[int]"  # the slots of its outlinks, each once


@dataclass(frozen=True, slots=True)
class LinkReadings:
    """Each array has an entry for each of `Page.links`."""

    # By topic name, then position. Links that mention no keyword are left out.
    matches: dict[str, dict[int, LinkMatch]]
    urls: "array[int]"  # slots
    closeness: "array[float]"  # 0..1: how far the anchor names something that the page is about
    rarity: "array[float]"  # 0..1, of the anchor's rarest word
    words: "array[int]"  # ANCHOR_WORDS slots for each link
    endings: "array[int]"  # the slot of each anchor's last letters
    noise: "array[float]"  # 0..1: login, share and advertising links, and the like


@dataclass(frozen=True, slots=True)
class Reading:
    matches: dict[str, Match]  # by topic name
    outline: Outline
    links: LinkReadings | None = None

    def is_for(self, topics: Iterable[Topic]) -> bool:
        """Whether it has a match for each of the topics, as they now are."""
        return all(self.matches.get(it.name, Match(0)).edition == it.edition for it in topics)
