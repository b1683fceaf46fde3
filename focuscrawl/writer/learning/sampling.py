"""Draws the sample of stored pages that a topic's classifier is fitted to. It only reads.

The sample is bounded, so a fit costs the same in any crawl. It has texts picked by their hash, the
texts that hold the keywords most strongly, so that a rare topic is in it, and the labelled pages.
"""

import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from focuscrawl.config.options import Options
from focuscrawl.core.page import Page
from focuscrawl.core.topic import Topic
from focuscrawl.relevance.pages import VERSION
from focuscrawl.relevance.pages.classifier import Case
from focuscrawl.relevance.pages.lexicon import NO_MEANINGS, Lexicon
from focuscrawl.relevance.pages.training import Fitted, fit
from focuscrawl.relevance.reading import Reading
from focuscrawl.storage import outlines
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.labels import load_labels
from focuscrawl.storage.outlines import Member
from focuscrawl.storage.pages import last_page_id
from focuscrawl.storage.view import Tables, dbs_of
from focuscrawl.writer.learning.examples import Examples, example_labels, is_bare

if TYPE_CHECKING:
    from focuscrawl.relevance.reader import TopicReader
    from focuscrawl.relevance.semantic.space import Space

AT_RANDOM, STRONGEST = 3000, 600


class TrainingSample(NamedTuple):
    """The pages that one topic's classifier is to be fitted to."""

    topic: Topic
    members: list[Member]
    labelled: list[tuple[Member, bool, bool]]  # with its label, and whether it is an example
    fingerprint: str  # the same for any two samples that give the same verdicts
    drawn_at: float


class Sampler:
    """Knows a crawl's topics and labels, and fits a classifier for each topic."""

    def __init__(self, tables: Tables, options: Options) -> None:
        self._tables, self._dbs = tables, dbs_of(tables)
        self._options = options
        self.examples = Examples(tables, options.topics)
        self.topics = self.examples.with_keywords()
        self._drafted = {topic.name for topic in options.topics if is_bare(topic)}
        self.labels: dict[str, dict[bytes, bool]] = {}  # by topic and URL key, with the examples
        self._example_keys: dict[str, set[bytes]] = {}
        self._readings: dict[Member, Reading] = {}  # those of the latest samples
        self._file_examples: dict[str, list[Case]] = {}
        self.recall_labels()

    @cached_property
    def reader(self) -> "TopicReader":
        """For the pages that are read here, and not by an analyser."""
        from focuscrawl.relevance.reader import TopicReader  # its dictionaries take time to load

        return TopicReader(self.topics, self._options.segmenter)

    def recall_labels(self) -> None:
        for topic in self.topics:
            examples = example_labels(self._tables, topic)
            given = (it for db in self._dbs for it in load_labels(db, topic.name).items())
            self.labels[topic.name] = examples | dict(given)
            self._example_keys[topic.name] = set(examples)

    def labelled_for(self, key: bytes) -> list[str]:
        return [name for name, labels in self.labels.items() if key in labels]

    def forget_readings(self) -> None:
        self._readings = {}

    def draw(self, topics: Sequence[Topic]) -> list[TrainingSample]:
        now = time.time()
        if len(self._dbs) > 1:
            self.recall_labels()
        shared = outlines.random_members(self._tables, AT_RANDOM)
        samples = [self._sample(topic, shared, now) for topic in topics]
        used = {member for sample in samples for member in sample.members}
        self._readings = {member: it for member, it in self._readings.items() if member in used}
        return samples

    def _sample(self, topic: Topic, shared: list[Member], now: float) -> TrainingSample:
        members, examples = shared, self._example_keys[topic.name]
        if len(shared) == AT_RANDOM:
            members = sorted(
                {*shared, *outlines.strongest_members(self._tables, topic.edition, STRONGEST)}
            )
        labels = sorted(self.labels[topic.name].items())
        found = (
            (outlines.member_at(self._tables, key), yes, key in examples) for key, yes in labels
        )
        labelled = [(member, yes, is_example) for member, yes, is_example in found if member]
        texts = [member[:2] for member in members], [(it[:2], *rest) for it, *rest in labelled]
        settings = (VERSION, topic.edition, topic.least_score, self._options.semantic)
        described = repr((settings, texts, *self._unread(topic)))
        fingerprint = blake2b(described.encode(), digest_size=8).hexdigest()
        return TrainingSample(topic, members, labelled, fingerprint, now)

    def _unread(self, topic: Topic) -> list[int]:
        """Return the shards that have yet to read their pages for an edited topic."""
        return [
            shard
            for shard, db in enumerate(self._dbs)
            if (read_meta(db, "editions") or {}).get(topic.name) != topic.edition
            and last_page_id(db)
        ]

    def _load(self, members: Iterable[Member], topic: Topic) -> None:
        known = self._readings
        missing = {it for it in members if not (it in known and known[it].is_for([topic]))}
        for shard, db in enumerate(self._dbs):
            own = {it.page: it for it in missing if it.shard == shard}
            known.update((own[page], it) for page, it in outlines.load_readings(db, own).items())

    def fit(self, sample: TrainingSample) -> Fitted:
        topic = sample.topic
        pages = [(member, None, False) for member in sample.members] + sample.labelled
        self._load((member for member, _, _ in pages), topic)
        cases: list[Case] = []
        examples = list(self._examples_from_files(topic))
        for member, label, is_example in pages:
            reading = self._readings.get(member)
            if reading and reading.is_for([topic]):  # or it has yet to be read again
                case = Case(reading.outline, reading.matches[topic.name], label)
                (examples if is_example else cases).append(case)
        meanings = self._space.near(topic) if self._space else NO_MEANINGS
        return fit(cases, examples, topic.name in self._drafted, meanings)

    def lexicon(self, topic: Topic, fitted: Fitted) -> Lexicon:
        """Return what a classifier has learnt, for the link model."""
        lexicon = fitted.lexicon()
        if self._space is None:
            return lexicon
        return lexicon._replace(meanings=self._space.near(topic, lexicon))

    @cached_property
    def _space(self) -> "Space | None":
        if self._options.semantic is None:
            return None
        from focuscrawl.relevance.semantic.space import Space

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
