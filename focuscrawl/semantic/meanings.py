"""Adds to a page's reading how near its lead and its anchors are in meaning to each topic."""

from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from focuscrawl.pages.model import Page
from focuscrawl.semantic.encoder import Encoder, unit
from focuscrawl.semantic.models import on_disk
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

ANCHOR_TOKENS = 16


class Interpreter:
    def __init__(self, topics: Sequence[Topic], model: str) -> None:
        folder = on_disk(model)
        if folder is None:
            raise ValueError(f"the model {model} has not been downloaded")
        self._encoder = Encoder(folder)
        self._topics = {
            topic.name: unit(self._encoder.encode(topic.keywords, ANCHOR_TOKENS).sum(0))
            for topic in topics
        }

    def add_meanings(self, page: Page, reading: Reading) -> Reading:
        if reading.links is None:
            return reading
        anchors = self._encoder.encode([link.anchor for link in page.links], ANCHOR_TOKENS)
        meanings = {
            name: array("f", np.clip(anchors @ topic, 0, 1)) for name, topic in self._topics.items()
        }
        return replace(reading, links=replace(reading.links, meanings=meanings))
