"""Measure a page against every topic. This is the heavy step, meant for an analyser process."""

from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import compress

from focuscrawl.links.address import address_text
from focuscrawl.links.noise import address_noise, anchor_noise
from focuscrawl.pages.model import Page
from focuscrawl.topics.model import Topic
from focuscrawl.topics.query import Query
from focuscrawl.topics.relatives import relatives
from focuscrawl.topics.relevance import (
    LinkMatch,
    LinkReadings,
    Outline,
    Reading,
    outlinks,
    slots_of,
)
from focuscrawl.topics.similarity import Anchor, Vector, closeness
from focuscrawl.topics.terms import TermCounts, Tokenizer

TITLE_REPEATS = 4
PAGE_PADDING = 40.0
LINK_PADDING = 10.0
ADDRESS_SHARE = 0.7  # what keywords in a URL count for, beside an anchor that has words
OUTLINE_TERMS, OUTLINE_WORDS = 200, 30
# Enough to know a page's subject; it bounds the time that one huge page can take.
LONGEST_TEXT = 100_000
_OUTLINE_SCALE = 3  # of a TF-IDF weight, which is then stored in a byte
_HEAVIEST = 255 / _OUTLINE_SCALE


class Reader:
    def __init__(self, topics: Sequence[Topic], segmenter: str = "rjieba") -> None:
        words = [word for topic in topics for word in topic.words]
        words += [it for topic in topics for word in topic.keywords for it in relatives(word)]
        self._tokenizer = Tokenizer(words, segmenter)
        self._queries = {topic.name: Query(topic, self._tokenizer.term_for) for topic in topics}
        self._keyword_terms = {term for query in self._queries.values() for term in query.terms}
        # Menus repeat on every page of a site, and neighbouring links share a context.
        self._link = lru_cache(maxsize=16384)(self._read_link)
        self._context = lru_cache(maxsize=8192)(self._read_context)

    def read(self, page: Page, links: bool) -> Reading:
        """Measure the title and main text, and each link's text too if `links` is set."""
        counts = self._tokenizer.count(page.text[:LONGEST_TEXT])
        title = self._tokenizer.count(page.title[:LONGEST_TEXT])
        counts.add(title, TITLE_REPEATS)
        vector = Vector(counts, PAGE_PADDING)
        facts = (vector, title.user_terms, page.language, page.published)
        slots = slots_of([link.url for link in page.links])
        return Reading(
            {name: query.match(*facts) for name, query in self._queries.items()},
            _outline(page, vector, partial(self._tokenizer.spellings, counts=counts), slots),
            self._read_links(page, vector, slots) if links else None,
        )

    def _read_links(self, page: Page, vector: Vector, slots: "array[int]") -> LinkReadings:
        matches: dict[str, dict[int, LinkMatch]] = {name: {} for name in self._queries}
        if not page.links:
            return LinkReadings(matches, *map(array, "IffIIf"))  # type: ignore[arg-type]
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
            urls=slots,
            closeness=closeness(anchors, vector),
            rarity=array("f", rarity),
            words=array("I", b"".join(words)),
            endings=array("I", endings),
            noise=array("f", noise),
        )

    def _read_link(self, url: str, text: str) -> tuple[Anchor, dict[str, float], float]:
        """Return a link's anchor, its scores and its noise. A mute anchor yields to the address."""
        terms, address = self._tokenizer.count(text), self._tokenizer.count(address_text(url))
        is_mute = not (terms.terms or terms.user_terms)
        scores, noise = self._scores(terms), anchor_noise(text) or address_noise(url)
        if scores:
            noise = 0.0  # in a crawl about privacy policies, "Privacy policy" is no noise
        if not noise:  # a share link repeats the address of its page
            share = 1.0 if is_mute else ADDRESS_SHARE
            for name, score in self._scores(address).items():
                scores[name] = max(scores.get(name, 0.0), share * score)
        return Anchor.of(Vector(address if is_mute else terms, LINK_PADDING)), scores, noise

    def _read_context(self, text: str) -> dict[str, float]:
        return (
            self._scores(self._tokenizer.count(text)) if self._tokenizer.may_mention(text) else {}
        )

    def _scores(self, terms: TermCounts) -> dict[str, float]:
        """A short text's score for each topic that it mentions."""
        if self._keyword_terms.isdisjoint(terms.user_terms):
            return {}
        vector = Vector(terms, LINK_PADDING)
        scores = {name: query.link_score(vector) for name, query in self._queries.items()}
        return {name: score for name, score in scores.items() if score}


def _heaviest(vector: Vector) -> list[tuple[float, str]]:
    """Bare numbers sort several times faster than pairs, so they decide which pairs to sort."""
    weights = vector.weights
    least = sorted(weights)[-OUTLINE_TERMS] if len(weights) > OUTLINE_TERMS else 0.0
    pairs = compress(zip(weights, vector.counts, strict=True), map(least.__le__, weights))
    return sorted(pairs, reverse=True)[:OUTLINE_TERMS]


def _outline(
    page: Page,
    vector: Vector,
    spell: Callable[[Sequence[str]], tuple[str, ...]],
    links: "array[int]",
) -> Outline:
    heaviest = _heaviest(vector)
    weights, terms = zip(*heaviest, strict=True) if heaviest else ((), ())
    content = f"{page.title}\n{page.text[:LONGEST_TEXT]}".encode(errors="replace")
    return Outline(
        digest=int.from_bytes(blake2b(content, digest_size=7).digest()),
        terms=slots_of(terms),
        weights=bytes([int(_OUTLINE_SCALE * it) if it < _HEAVIEST else 255 for it in weights]),
        words=spell(terms[:OUTLINE_WORDS]),
        links=outlinks(links),
    )
