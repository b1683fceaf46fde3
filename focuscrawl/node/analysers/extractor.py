"""All the work on one download's bytes: its text and links, its topics, and its records."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from focuscrawl.config.options import Options
from focuscrawl.core.page import Page, UnreadableError
from focuscrawl.core.priorities import is_scored
from focuscrawl.core.records import DATA, Extracted, is_fruitful
from focuscrawl.core.site import Site
from focuscrawl.core.topic import Topic
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.relevance.reading import Reading

_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_DATA = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:[{\[<]|[\w$.]++\()")  # JSON, XML or JSONP


class ExtractorConfig(NamedTuple):
    """The options that reading a page depends on."""

    topics: Sequence[Topic]
    segmenter: str
    score_links: bool
    sites: Sequence[Site] = ()
    geo: bool = False
    bbox: Sequence[float] = ()

    @classmethod
    def of(cls, options: Options, topics: Sequence[Topic]) -> Self:
        reading = (topics, options.segmenter, is_scored(options.order))
        return cls(*reading, options.site, options.geo, options.bbox)


class Task(NamedTuple):
    """A download to be read."""

    body: bytes
    url: str
    content_type: str


class Analysis(NamedTuple):
    """A page, with its topics' matches and its records."""

    page: Page
    reading: Reading | None = None
    extracted: Extracted | None = None


Result = Analysis | UnreadableError | str  # the last says what went wrong


class Extractor:
    """Reads downloads. It returns errors as values, so one page cannot fail its batch."""

    def __init__(self, config: ExtractorConfig) -> None:
        # The parser and the dictionaries are loaded only where pages are read.
        from focuscrawl.extract.analyze import analyze
        from focuscrawl.relevance.reader import TopicReader

        self._analyze = analyze
        self._sites = Sites(config.sites)
        self._reader = TopicReader(config.topics, config.segmenter) if config.topics else None
        self.config = config

    def __call__(self, task: Task) -> Result:
        try:
            return self._layers(task) or self._page(task)
        except UnreadableError as error:
            return UnreadableError(*error.args)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is not an Exception
            return repr(error)

    def _page(self, task: Task) -> Analysis:
        extracted = None
        if self._sites.covering(task.url):
            from focuscrawl.extract.records.extraction import extract

            extracted = extract(self._sites.all, task.url, task.body, task.content_type)
            if is_fruitful(extracted) and _JSON.match(task.body):  # whatever type it claims
                return Analysis(_data_page(task), None, extracted)
        content_type = self._sites.content_type(task.url, task.body, task.content_type)
        try:
            page = self._analyze(task.body, task.url, content_type)
        except UnreadableError:
            if extracted is None or not (is_fruitful(extracted) or _DATA.match(task.body)):
                raise
            return Analysis(_data_page(task), None, extracted)
        if page.kind in ("sitemap", "feed") and is_fruitful(extracted):
            page = replace(_data_page(task), links=page.links)
        reading = self._reader.read(page, self.config.score_links) if self._reader else None
        return Analysis(page, reading, extracted)

    def _layers(self, task: Task) -> Analysis | None:
        if not self.config.geo:
            return None
        from focuscrawl.extract.geo.capabilities import is_capabilities, read_layers
        from focuscrawl.extract.geo.layers import records_of

        if not is_capabilities(task.body, task.url):
            return None
        topics_of = self._reader.topics_named if self._reader else None
        extracted = records_of(read_layers(task.body, task.url), self.config.bbox, topics_of)
        return Analysis(_data_page(task), None, extracted)


def _data_page(task: Task) -> Page:
    """Its text is never exported, but it tells a recrawl whether the answer has changed."""
    return Page(task.url, "", task.body.decode(errors="replace"), None, None, "", (), kind=DATA)
