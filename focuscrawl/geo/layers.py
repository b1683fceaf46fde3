"""A layer of a map service, and the records that a crawl makes of the layers that it wants."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from focuscrawl.geo.boxes import Box, overlaps
from focuscrawl.pages.model import Page
from focuscrawl.sites.harvest import Harvest, Record
from focuscrawl.topics.reading import Reader

_WORD_BREAK = re.compile(r"[_:.-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Layer:
    service: str  # WMS or WFS
    version: str
    endpoint: str
    name: str  # what a request calls it
    title: str
    abstract: str | None
    keywords: tuple[str, ...]
    groups: tuple[str, ...]  # the titles of the layers that hold it, outermost first
    crs: tuple[str, ...]
    bbox: Box | None

    def as_page(self) -> Page:
        """Return its words in the form that topics are matched against."""
        lines = (_WORD_BREAK.sub(" ", self.name), self.abstract, *self.keywords, *self.groups)
        text = "\n".join(filter(None, lines))
        return Page(self.endpoint, self.title, text, None, None, "utf-8", ())

    def as_record(self, topics: Sequence[str]) -> Record:
        fields = {
            "service": self.service,
            "service_version": self.version,
            "endpoint": self.endpoint,
            "name": self.name,
            "title": self.title,
            "abstract": self.abstract,
            "keywords": list(self.keywords),
            "groups": list(self.groups),
            "crs": list(self.crs),
            "bbox": self.bbox and list(self.bbox),
            "topics": list(topics),
        }
        return Record(site="geo", name="layer", key=["service", "endpoint", "name"], fields=fields)


def harvest_of(
    layers: Iterable[Layer], box: Sequence[float] | None, reader: Reader | None
) -> Harvest:
    """Keep the layers that touch `box` and fit one of the reader's topics. None lets all pass."""
    records = []
    for layer in layers:
        if box and not (layer.bbox and overlaps(layer.bbox, box)):
            continue
        topics = _topics_of(layer, reader) if reader else []
        if topics or not reader:
            records.append(layer.as_record(topics))
    return Harvest(records=records)


def _topics_of(layer: Layer, reader: Reader) -> list[str]:
    # One keyword is enough. A page's threshold would drop a layer that says only "Rivers".
    matches = reader.read(layer.as_page(), links=False).matches
    return [name for name, match in matches.items() if match.keywords and not match.veto]
