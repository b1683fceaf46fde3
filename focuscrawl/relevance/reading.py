"""The features that `TopicReader` extracts from a page.

They cross processes, so they are compact, and this module loads neither NumPy nor a dictionary.
"""

import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Topic

if TYPE_CHECKING:
    IntArray = array[int]
    FloatArray = array[float]
else:  # msgspec evaluates annotations, and `array` takes no subscript before Python 3.12
    IntArray = FloatArray = array

# Feature hashing: a word or URL is known by its hash, its slot. Slot 0 is the empty feature.
SLOTS = 1 << 19
ANCHOR_WORDS = 4
_OUTLINKS = 300

# Cosines with a few keywords are small. This one is given a score of 0.5.
_MIDDLE_COSINE = 0.12


def slot(text: str) -> int:
    return zlib.crc32(text.encode()) % (SLOTS - 1) + 1


def slots_of(texts: Iterable[str]) -> IntArray:
    return array("I", [code % (SLOTS - 1) + 1 for code in map(zlib.crc32, map(str.encode, texts))])


def outlinks(slots: Iterable[int]) -> IntArray:
    """Keep the links with the lowest hashes, so that similar pages keep the same ones."""
    return array("I", sorted(set(slots))[:_OUTLINKS])


def to_score(cosine: float) -> float:
    """Spread cosines over 0..1, keeping their order."""
    return cosine / (cosine + _MIDDLE_COSINE * (1 - cosine) / (1 - _MIDDLE_COSINE))


class Match(NamedTuple):
    """How a page fits a topic as the user wrote it, before anything is learnt."""

    edition: int  # `Topic.edition`, which changes when the topic is edited
    score: float = 0.0  # 0..1; 0 also if the page's words rule it out
    keywords: tuple[str, ...] = ()  # those found, as the user wrote them, strongest first
    veto: Reason | None = None
    strength: float = 0.0  # a cosine in which each keyword saturates, so that several beat one
    in_title: bool = False
    is_ruled_out: bool = False  # by a word that it holds or lacks

    @classmethod
    def from_json(
        cls, edition: int, score: float, words: list[str], veto: str | None, *rest: Any
    ) -> Self:
        return cls(edition, score, tuple(words), Reason.load(veto) if veto else None, *rest)


class LinkMatch(NamedTuple):
    """A topic's keyword scores for the text of one link."""

    anchor: float
    context: float


class Outline(NamedTuple):
    """As much of a page as a classifier needs. It is the same for every topic, and at any URL."""

    digest: int  # of its title and text
    terms: IntArray  # the slots of its heaviest terms, heaviest first
    weights: bytes  # their TF-IDF, scaled to a byte
    words: tuple[str, ...]  # the first few terms, as the page spells them
    links: IntArray  # the slots of its outlinks, each once


@dataclass(frozen=True)  # slots would slow its pickling
class LinkReadings:
    """The features of a page's links. Each array has an entry for each of `Page.links`."""

    # By topic name, then position. Links that mention no keyword are left out.
    matches: dict[str, dict[int, LinkMatch]]
    urls: IntArray  # slots
    closeness: FloatArray  # 0..1: the similarity of the anchor to its page's text
    rarity: FloatArray  # 0..1, of the anchor's rarest word
    words: IntArray  # ANCHOR_WORDS slots for each link
    endings: IntArray  # the slot of each anchor's last letters
    noise: FloatArray  # 0..1: login, share and advertising links, and the like


@dataclass(frozen=True)  # slots would slow its pickling
class Reading:
    """All that the page classifier and the link model need of one page."""

    matches: dict[str, Match]  # by topic name
    outline: Outline
    links: LinkReadings | None = None

    def is_for(self, topics: Iterable[Topic]) -> bool:
        """Whether it has a match for each of the topics, as they now are."""
        return all(self.matches.get(it.name, Match(0)).edition == it.edition for it in topics)
