"""Measure a page against every topic. This is the heavy step, meant for an analyser process."""

from array import array
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from focuscrawl.pages.model import Page
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import LinkMatch, Reading
from focuscrawl.topics.similarity import Anchor, Query, Vector
from focuscrawl.topics.terms import Tokenizer

TITLE_REPEATS = 3
PAGE_PADDING = 40.0
LINK_PADDING = 10.0
# Enough to know a page's subject; it bounds the time that one huge page can take.
LONGEST_TEXT = 100_000


class Reader:
    def __init__(self, topics: Sequence[Topic], segmenter: str = "rjieba") -> None:
        self._tokenizer = Tokenizer((w for topic in topics for w in topic.keywords), segmenter)
        self._queries = {topic.name: self._query(topic) for topic in topics}
        self._keyword_terms = {term for query in self._queries.values() for term in query.keywords}
        # Menus repeat on every page of a site, and neighbouring links share a context.
        self._link_cosines = lru_cache(maxsize=8192)(self._cosines)
        self._anchor = lru_cache(maxsize=8192)(self._read_anchor)

    def read(self, page: Page, links: bool) -> Reading:
        """Measure the title and main text, and each link's text too if `links` is set."""
        if not self._queries:
            return Reading({})
        counts = Counter(self._tokenizer.terms(page.text[:LONGEST_TEXT]))
        counts.update(self._tokenizer.terms(page.title[:LONGEST_TEXT]) * TITLE_REPEATS)
        vector = Vector(counts, PAGE_PADDING)
        matches = {name: query.match(vector) for name, query in self._queries.items()}
        if not links:
            return Reading(matches)
        closeness = [self._anchor(link.anchor).closeness(vector) for link in page.links]
        return Reading(matches, self._read_links(page), array("f", closeness))

    def _query(self, topic: Topic) -> Query:
        terms = ((self._tokenizer.term_for(keyword), keyword) for keyword in topic.keywords)
        return Query({term: keyword for term, keyword in terms if term})

    def _read_links(self, page: Page) -> dict[str, dict[int, LinkMatch]]:
        found: dict[str, dict[int, LinkMatch]] = {name: {} for name in self._queries}
        for position, link in enumerate(page.links):
            anchor, context = self._link_cosines(link.anchor), self._link_cosines(link.context)
            for name in anchor | context:
                found[name][position] = LinkMatch(anchor.get(name, 0.0), context.get(name, 0.0))
        return found

    def _read_anchor(self, text: str) -> Anchor:
        return Anchor(Vector(Counter(self._tokenizer.terms(text)), LINK_PADDING))

    def _cosines(self, text: str) -> dict[str, float]:
        """The text's cosine with each topic that it mentions."""
        terms = self._tokenizer.terms(text)
        if self._keyword_terms.isdisjoint(terms):
            return {}
        vector = Vector(Counter(terms), LINK_PADDING)
        cosines = {name: query.cosine(vector) for name, query in self._queries.items()}
        return {name: cosine for name, cosine in cosines.items() if cosine}
