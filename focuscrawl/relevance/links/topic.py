"""Ties a link model to its topic."""

from collections.abc import Sequence
from typing import NamedTuple

from focuscrawl.core.topic import Topic
from focuscrawl.relevance.links.evidence import Evidence, unpack
from focuscrawl.relevance.links.model import LinkModel


class TopicLinks(NamedTuple):
    """A topic with its link model."""

    topic: Topic
    place: int  # of the topic in a URL's evidence
    model: LinkModel

    def evidence_in(self, records: Sequence[bytes]) -> Evidence:
        return unpack(records, self.place + 1)[:, self.place]
