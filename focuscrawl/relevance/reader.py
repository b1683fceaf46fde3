"""Measures a page against every topic. It is the heavy step, so it runs in an analyser process."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

from focuscrawl.core.page import Page
from focuscrawl.core.topic import Topic
from focuscrawl.relevance.keywords import Query, derived_forms
from focuscrawl.relevance.links.address import address_text
from focuscrawl.relevance.links.noise import noise_of
from focuscrawl.relevance.reading import (
    IntArray,
    LinkMatch,
    LinkReadings,
    Outline,
    Reading,
    outlinks,
    slots_of,
)
from focuscrawl.relevance.text.similarity import Anchor, Vector, closeness
from focuscrawl.relevance.text.terms import TermCounts, Tokenizer

TITLE_REPEATS = 4
PAGE_PADDING = 40.0  # see `Vector`
LINK_PADDING = 10.0
ADDRESS_SHARE = 0.7  # what keywords in a URL count for, beside an anchor that has words
OUTLINE_TERMS, OUTLINE_WORDS = 200, 30
# Enough to know a page's subject; it bounds the time that one huge page can take.
LONGEST_TEXT = 100_000
_OUTLINE_SCALE = 3  # of a TF-IDF weight, which is then stored in a byte
_HEAVIEST = 255 / _OUTLINE_SCALE


class TopicReader:
    """Turns a page into a `Reading`: its keyword matches, its top terms and its link features."""

    def __init__(self, topics: Sequence[Topic], segmenter: str = "rjieba") -> None:
        words = [word for topic in topics for word in topic.words]
        words += [it for topic in topics for word in topic.keywords for it in derived_forms(word)]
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
            self._outline(page, vector, counts, slots),
            self._read_links(page, vector, slots) if links else None,
        )

    def topics_named(self, page: Page) -> list[str]:
        """Return the topics with a keyword in a text too short for a threshold, such as a title."""
        matches = self.read(page, links=False).matches
        return [name for name, match in matches.items() if match.keywords and not match.veto]

    def _outline(self, page: Page, vector: Vector, counts: TermCounts, links: IntArray) -> Outline:
        terms, weights = vector.heaviest(OUTLINE_TERMS)
        content = f"{page.title}\n{page.text[:LONGEST_TEXT]}".encode(errors="replace")
        return Outline(
            digest=int.from_bytes(blake2b(content, digest_size=7).digest()),
            terms=slots_of(terms),
            weights=bytes([int(_OUTLINE_SCALE * it) if it < _HEAVIEST else 255 for it in weights]),
            words=self._tokenizer.spellings(terms[:OUTLINE_WORDS], counts),
            links=outlinks(links),
        )

    def _read_links(self, page: Page, vector: Vector, slots: IntArray) -> LinkReadings:
        matches: dict[str, dict[int, LinkMatch]] = {name: {} for name in self._queries}
        read = [self._link(link.url, link.anchor) for link in page.links]
        for position, link in enumerate(page.links):
            own, nearby = read[position][1], self._context(link.context)
            if own or nearby:
                for name in own | nearby:
                    matches[name][position] = LinkMatch(own.get(name, 0), nearby.get(name, 0))
        anchors = [anchor for anchor, _, _ in read]
        return LinkReadings(
            matches,
            urls=slots,
            closeness=closeness(anchors, vector),
            rarity=array("f", [anchor.rarity for anchor in anchors]),
            words=array("I", b"".join([anchor.words for anchor in anchors])),
            endings=array("I", [anchor.ending for anchor in anchors]),
            noise=array("f", [noise for _, _, noise in read]),
        )

    def _read_link(self, url: str, text: str) -> tuple[Anchor, dict[str, float], float]:
        """Return a link's anchor, scores and noise. The URL stands in for a wordless anchor."""
        terms, address = self._tokenizer.count(text), self._tokenizer.count(address_text(url))
        is_wordless = not (terms.terms or terms.user_terms)
        scores, noise = self._scores(terms), noise_of(url, text)
        if scores:
            noise = 0.0  # in a crawl about privacy policies, "Privacy policy" is no noise
        if not noise:  # or a share link would score by the URL that it quotes
            share = 1.0 if is_wordless else ADDRESS_SHARE
            for name, score in self._scores(address).items():
                scores[name] = max(scores.get(name, 0.0), share * score)
        return Anchor.of(Vector(address if is_wordless else terms, LINK_PADDING)), scores, noise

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
