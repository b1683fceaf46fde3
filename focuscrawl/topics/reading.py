"""Measure a page against every topic. This is the heavy step, meant for an analyser process."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress

from focuscrawl.links.address import address_text
from focuscrawl.links.noise import address_noise, anchor_noise
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import host_of
from focuscrawl.topics.background import RAREST, load_idf
from focuscrawl.topics.model import Topic
from focuscrawl.topics.query import Query
from focuscrawl.topics.relevance import (
    LinkMatch,
    LinkReadings,
    Match,
    Outline,
    Reading,
    slot,
    slots_of,
)
from focuscrawl.topics.similarity import TF_POWER, Anchor, Vector, closeness
from focuscrawl.topics.terms import Tokenizer

TITLE_REPEATS = 4
PAGE_PADDING = 40.0
LINK_PADDING = 10.0
ADDRESS_SHARE = 0.7  # what keywords in a URL count for, beside an anchor that has words
OUTLINE_WORDS = 120
# Enough to know a page's subject; it bounds the time that one huge page can take.
LONGEST_TEXT = 100_000
# The words that an outline leaves out would have made its page's vector this much longer.
_OUTLINE_SHORTFALL = 1.25


class Reader:
    def __init__(self, topics: Sequence[Topic], segmenter: str = "rjieba") -> None:
        self._tokenizer = Tokenizer((word for topic in topics for word in topic.words), segmenter)
        self._queries = {topic.name: Query(topic, self._tokenizer.term_for) for topic in topics}
        self._keyword_terms = {term for query in self._queries.values() for term in query.terms}
        # Menus repeat on every page of a site, and neighbouring links share a context.
        self._link = lru_cache(maxsize=16384)(self._read_link)
        self._context = lru_cache(maxsize=8192)(self._read_context)

    def read(self, page: Page, links: bool) -> Reading:
        """Measure the title and main text, and each link's text too if `links` is set."""
        counts = Counter(self._tokenizer.terms(page.text[:LONGEST_TEXT]))
        counts.update(self._tokenizer.terms(page.title[:LONGEST_TEXT]) * TITLE_REPEATS)
        vector = Vector(counts, PAGE_PADDING)
        return Reading(
            self._matches(vector, page.language, page.published),
            _outline(page, vector),
            self._read_links(page, vector) if links else None,
        )

    def reread(
        self, outline: Outline, published: str | None, found: Iterable[str]
    ) -> dict[str, Match]:
        """Match a page of which only the outline is left, and the keywords once `found` in it."""
        idf = load_idf().get
        counts = {
            word: max(1, round((weight / idf(word, RAREST)) ** (1 / TF_POWER)))
            for word, weight in zip(outline.words, outline.weights, strict=True)
        }
        vector = Vector(counts, PAGE_PADDING)
        if len(counts) == OUTLINE_WORDS:
            vector.length *= _OUTLINE_SHORTFALL
        # Too high a guess costs a download, and too low a one loses the page.
        guesses = {term: self._tokenizer.likely_count(term, counts) for term in self._keyword_terms}
        known = dict.fromkeys(map(self._tokenizer.term_for, found), 1)
        vector.counts = known | {term: count for term, count in guesses.items() if count} | counts
        return self._matches(vector, outline.language, published)

    def _matches(self, vector: Vector, language: str | None, day: str | None) -> dict[str, Match]:
        return {name: query.match(vector, language, day) for name, query in self._queries.items()}

    def _read_links(self, page: Page, vector: Vector) -> LinkReadings:
        matches: dict[str, dict[int, LinkMatch]] = {name: {} for name in self._queries}
        if not page.links:
            return LinkReadings(matches, array("f"), array("f"), array("I"), array("I"), array("f"))
        urls, texts, contexts, _ = zip(*page.links, strict=True)
        anchors, scores, noise = zip(*map(self._link, urls, texts), strict=True)
        for position, (own, around) in enumerate(
            zip(scores, map(self._context, contexts), strict=True)
        ):
            if own or around:
                for name in own | around:
                    matches[name][position] = LinkMatch(own.get(name, 0), around.get(name, 0))
        _, rarity, words, endings = zip(*anchors, strict=True)
        return LinkReadings(
            matches,
            closeness=closeness(anchors, vector),
            rarity=array("f", rarity),
            words=array("I", b"".join(words)),
            endings=array("I", endings),
            noise=array("f", noise),
        )

    def _read_link(self, url: str, text: str) -> tuple[Anchor, dict[str, float], float]:
        """Return a link's anchor, its scores and its noise. A mute anchor yields to the address."""
        terms, address = self._tokenizer.terms(text), self._tokenizer.terms(address_text(url))
        scores, noise = self._scores(terms), anchor_noise(text) or address_noise(url)
        if scores:
            noise = 0.0  # in a crawl about privacy policies, "Privacy policy" is no noise
        if not noise:  # a share link repeats the address of its page
            share = ADDRESS_SHARE if terms else 1.0
            for name, score in self._scores(address).items():
                scores[name] = max(scores.get(name, 0.0), share * score)
        return Anchor.of(Vector(Counter(terms or address), LINK_PADDING)), scores, noise

    def _read_context(self, text: str) -> dict[str, float]:
        return (
            self._scores(self._tokenizer.terms(text)) if self._tokenizer.may_mention(text) else {}
        )

    def _scores(self, terms: list[str]) -> dict[str, float]:
        """A short text's score for each topic that it mentions."""
        if self._keyword_terms.isdisjoint(terms):
            return {}
        vector = Vector(Counter(terms), LINK_PADDING)
        scores = {name: query.link_score(vector) for name, query in self._queries.items()}
        return {name: score for name, score in scores.items() if score}


def _heaviest(vector: Vector) -> list[tuple[float, str]]:
    """Bare numbers sort several times faster than pairs, so they decide which pairs to sort."""
    pairs: Iterable[tuple[float, str]] = zip(vector.weights, vector.counts, strict=True)
    if len(vector.weights) > 2 * OUTLINE_WORDS:
        least = sorted(vector.weights)[-OUTLINE_WORDS]
        pairs = compress(pairs, map(least.__le__, vector.weights))
    return sorted(pairs, reverse=True)[:OUTLINE_WORDS]


def _outline(page: Page, vector: Vector) -> Outline:
    heaviest = _heaviest(vector)
    weights, words = zip(*heaviest, strict=True) if heaviest else ((), ())
    return Outline(
        url=slot(page.url),
        language=page.language or "",
        words=words,
        word_slots=slots_of(words),
        weights=array("f", weights),
        links=slots_of([link.url for link in page.links]),
        host=slot(host_of(page.url)) if "://" in page.url else 0,
    )
