"""Draws the sample of stored pages that a topic's judge is fitted to. It only reads the folder.

The sample is bounded, so a fit costs the same in any crawl. It has texts picked by their hash, the
texts that hold the keywords most strongly, so that a rare topic is in it, and the labelled pages.
"""

import sqlite3
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from focuscrawl.config.options import Options
from focuscrawl.ledger.examples import Examples, example_labels, is_bare
from focuscrawl.pages.model import Page
from focuscrawl.relevance import VERSION
from focuscrawl.relevance.judge import Case
from focuscrawl.relevance.lexicon import NO_MEANINGS, Lexicon
from focuscrawl.relevance.training import Fitted, fit
from focuscrawl.store import outlines
from focuscrawl.store.outlines import Member
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

if TYPE_CHECKING:
    from focuscrawl.semantic.space import Space
    from focuscrawl.topics.reading import Reader

AT_RANDOM, STRONGEST = 3000, 600


class Sample(NamedTuple):
    topic: Topic
    members: list[Member]
    labelled: list[tuple[Member, bool, bool]]  # with its label, and whether it is an example
    fingerprint: str  # the same for any two samples that give the same verdicts


class Sampler:
    """Knows a crawl's topics and labels, and fits a judge for each topic."""

    def __init__(self, db: sqlite3.Connection, options: Options) -> None:
        self._db = db
        self._options = options
        self.examples = Examples(db, options.topics)
        self.topics = self.examples.with_keywords()
        self._drafted = {topic.name for topic in options.topics if is_bare(topic)}
        self.labels: dict[str, dict[bytes, bool]] = {}  # by topic and URL key, with the examples
        self._example_keys: dict[str, set[bytes]] = {}
        self._readings: dict[int, Reading] = {}  # those of the latest samples
        self._file_examples: dict[str, list[Case]] = {}
        self.recall_labels()

    @cached_property
    def reader(self) -> "Reader":
        """For the pages that are read here, and not by an analyser."""
        from focuscrawl.topics.reading import Reader  # its dictionaries take time to load

        return Reader(self.topics, self._options.segmenter)

    def recall_labels(self) -> None:
        for topic in self.topics:
            examples = example_labels(self._db, topic)
            self.labels[topic.name] = examples | outlines.load_labels(self._db, topic.name)
            self._example_keys[topic.name] = set(examples)

    def forget(self, page_id: int) -> None:
        """Call when a page's reading has changed."""
        self._readings.pop(page_id, None)

    def draw(self, topics: Sequence[Topic]) -> list[Sample]:
        shared = outlines.random_members(self._db, AT_RANDOM)
        samples = [self._sample(topic, shared) for topic in topics]
        used = {member.page for sample in samples for member in sample.members}
        self._readings = {page: it for page, it in self._readings.items() if page in used}
        return samples

    def _sample(self, topic: Topic, shared: list[Member]) -> Sample:
        members, examples = shared, self._example_keys[topic.name]
        if len(shared) == AT_RANDOM:
            members = sorted(
                {*shared, *outlines.strongest_members(self._db, topic.edition, STRONGEST)}
            )
        labels = sorted(self.labels[topic.name].items())
        found = ((outlines.member_at(self._db, key), yes, key in examples) for key, yes in labels)
        labelled = [(member, yes, is_example) for member, yes, is_example in found if member]
        texts = [member[:2] for member in members], [(it[:2], *rest) for it, *rest in labelled]
        settings = (VERSION, topic.edition, topic.least_score, self._options.semantic)
        fingerprint = blake2b(repr((settings, texts)).encode(), digest_size=8).hexdigest()
        return Sample(topic, members, labelled, fingerprint)

    def fit(self, sample: Sample) -> Fitted:
        topic = sample.topic
        pages = [(member, None, False) for member in sample.members] + sample.labelled
        missing = {member.page for member, _, _ in pages} - self._readings.keys()
        self._readings |= outlines.load_readings(self._db, missing)
        cases: list[Case] = []
        examples = list(self._examples_from_files(topic))
        for member, label, is_example in pages:
            reading = self._readings[member.page]
            match = reading.matches.get(topic.name)
            if match and match.edition == topic.edition:  # or it has yet to be read again
                (examples if is_example else cases).append(Case(reading.outline, match, label))
        meanings = self._space.near(topic) if self._space else NO_MEANINGS
        return fit(cases, examples, topic.name in self._drafted, meanings)

    def lexicon(self, topic: Topic, fitted: Fitted) -> Lexicon:
        """Return what a judge has learnt, for the link model."""
        lexicon = fitted.lexicon()
        if self._space is None:
            return lexicon
        return lexicon._replace(meanings=self._space.near(topic, lexicon))

    @cached_property
    def _space(self) -> "Space | None":
        if self._options.semantic is None:
            return None
        from focuscrawl.semantic.space import Space

        return Space(self._options.semantic, self._options.segmenter)

    def _examples_from_files(self, topic: Topic) -> list[Case]:
        def case(text: str, yes: bool) -> Case:
            reading = self.reader.read(Page("", "", text, None, None, "utf-8", ()), links=False)
            return Case(reading.outline, reading.matches[topic.name], yes)

        if topic.name not in self._file_examples:
            cases = [case(text, True) for text in topic.example_texts]
            cases += [case(text, False) for text in topic.counter_example_texts]
            self._file_examples[topic.name] = cases
        return self._file_examples[topic.name]
