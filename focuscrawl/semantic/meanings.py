"""Adds to a page's reading how near its lead and its anchors are in meaning to each topic."""

from array import array
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from focuscrawl.pages.model import Page
from focuscrawl.semantic.encoder import Encoder
from focuscrawl.semantic.models import on_disk
from focuscrawl.semantic.network import Vectors
from focuscrawl.semantic.space import LEAD_TOKENS, PHRASE_TOKENS, Space
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import LinkReadings, Match, Reading

# The cosines that count as a meaning of 1.
SURE_ANCHOR = 0.5
SURE_LEAD = 0.45
NEW_ANCHORS = 400  # for each page, so that a huge one stays well within the analyser's time limit
REMEMBERED_ANCHORS = 50_000
_LONGEST_ANCHOR = 200  # characters
_LONGEST_LEAD = 800


class Interpreter:
    def __init__(self, topics: Sequence[Topic], model: str) -> None:
        """`model` must have been through `models.prepare`."""
        folder = on_disk(model)
        if folder is None:
            raise ValueError(f"the model {model} has not been downloaded")
        self._space = Space(Encoder(folder))
        directions = {topic.name: self._space.direction(topic) for topic in topics}
        self._names = [name for name, direction in directions.items() if direction.any()]
        self._directions = np.array([directions[name] for name in self._names]).T
        self._anchors: OrderedDict[str, list[float]] = OrderedDict()  # least lately seen first

    def add_meanings(self, page: Page, reading: Reading) -> Reading:
        if not self._names:
            return reading
        links = reading.links and self._with_anchors(page, reading.links)
        return replace(reading, matches=self._with_lead(page, reading.matches), links=links)

    def _with_lead(self, page: Page, matches: dict[str, Match]) -> dict[str, Match]:
        lead = self._space.place([f"{page.title}\n{page.text[:_LONGEST_LEAD]}"], LEAD_TOKENS)
        if not lead.any():
            return matches
        (meanings,) = self._meanings(lead, SURE_LEAD)
        pairs = zip(self._names, meanings, strict=True)
        return matches | {name: matches[name]._replace(meaning=value) for name, value in pairs}

    def _with_anchors(self, page: Page, links: LinkReadings) -> LinkReadings:
        texts = [link.anchor[:_LONGEST_ANCHOR] for link in page.links]
        by_promise = sorted(range(len(texts)), key=lambda at: not page.links[at].in_main_text)
        self._remember([texts[at] for at in by_promise])
        unread = [0.0] * len(self._names)
        rows = [self._anchors.get(text, unread) for text in texts]
        meanings = {
            name: array("f", [row[column] for row in rows])
            for column, name in enumerate(self._names)
        }
        return replace(links, meanings=meanings)

    def _remember(self, texts: list[str]) -> None:
        new: list[str] = []
        for text in dict.fromkeys(texts):
            if text in self._anchors:
                self._anchors.move_to_end(text)
            elif len(new) < NEW_ANCHORS:
                new.append(text)
        if new:
            meanings = self._meanings(self._space.place(new, PHRASE_TOKENS), SURE_ANCHOR)
            self._anchors.update(zip(new, meanings, strict=True))
        while len(self._anchors) > REMEMBERED_ANCHORS:
            self._anchors.popitem(last=False)

    def _meanings(self, vectors: Vectors, sure: float) -> list[list[float]]:
        """Return a row for each vector, with a value in 0..1 for each topic."""
        rows: list[list[float]] = (vectors @ self._directions / sure).clip(0, 1).tolist()
        return rows
