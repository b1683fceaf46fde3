"""Turns the layers of a map service into records, keeping those that the crawl wants."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

from focuscrawl.core.page import Page
from focuscrawl.core.records import Extracted, Record
from focuscrawl.extract.geo.boxes import BoundingBox, overlaps

_WORD_BREAK = re.compile(r"[_:.-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Layer:
    """One layer of a WMS, or one feature type of a WFS."""

    service: str  # WMS or WFS
    service_version: str
    endpoint: str
    name: str  # what a request calls it
    title: str
    abstract: str | None
    keywords: tuple[str, ...]
    groups: tuple[str, ...]  # the titles of the layers that hold it, outermost first
    crs: tuple[str, ...]
    bbox: BoundingBox | None

    def as_page(self) -> Page:
        """Return its words in the form that topics are matched against."""
        lines = (_WORD_BREAK.sub(" ", self.name), self.abstract, *self.keywords, *self.groups)
        text = "\n".join(filter(None, lines))
        return Page(self.endpoint, self.title, text, None, None, "utf-8", ())

    def as_record(self, topics: Sequence[str]) -> Record:
        values = asdict(self) | {"topics": tuple(topics)}
        fields = {name: list(it) if isinstance(it, tuple) else it for name, it in values.items()}
        return Record(site="geo", name="layer", key=["service", "endpoint", "name"], fields=fields)


def records_of(
    layers: Iterable[Layer],
    box: Sequence[float] | None,
    topics_of: Callable[[Page], list[str]] | None,
) -> Extracted:
    """Keep the layers that touch `box` and have a topic. None lets all pass."""
    records = []
    for layer in layers:
        if box and not (layer.bbox and overlaps(layer.bbox, box)):
            continue
        topics = topics_of(layer.as_page()) if topics_of else []
        if topics or not topics_of:
            records.append(layer.as_record(topics))
    return Extracted(records=records)
