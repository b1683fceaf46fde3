"""All the work on one download's bytes: its text and links, its topics, and its records."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from focuscrawl.config.options import Options
from focuscrawl.links.order import is_scored
from focuscrawl.pages.model import Page, UnreadableError
from focuscrawl.sites.harvest import DATA, Harvest, is_fruitful
from focuscrawl.sites.lookup import Sites
from focuscrawl.sites.model import Site
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_DATA = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:[{\[<]|[\w$.]++\()")  # JSON, XML or JSONP


class Brief(NamedTuple):
    topics: Sequence[Topic]
    segmenter: str
    score_links: bool
    sites: Sequence[Site] = ()
    geo: bool = False
    bbox: Sequence[float] = ()

    @classmethod
    def of(cls, options: Options, topics: Sequence[Topic]) -> Self:
        reading = (topics, options.segmenter, is_scored(options.order))
        return cls(*reading, options.site, options.geo == "yes", options.bbox)


class Task(NamedTuple):
    body: bytes
    url: str
    content_type: str


class Analysis(NamedTuple):
    page: Page
    reading: Reading | None = None
    harvest: Harvest | None = None


Result = Analysis | UnreadableError | str  # the last says what went wrong


class Analyst:
    def __init__(self, brief: Brief) -> None:
        # The parser and the dictionaries are loaded only where pages are read.
        from focuscrawl.pages.analyze import analyze
        from focuscrawl.topics.reading import Reader

        self._analyze = analyze
        self._sites = Sites(brief.sites)
        self._reader = Reader(brief.topics, brief.segmenter) if brief.topics else None
        self.brief = brief

    def __call__(self, task: Task) -> Result:
        try:
            return self._layers(task) or self._page(task)
        except UnreadableError as error:
            return UnreadableError(str(error))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is not an Exception
            return repr(error)

    def _page(self, task: Task) -> Analysis:
        harvest = None
        if self._sites.covering(task.url):
            from focuscrawl.sites.extraction import extract

            harvest = extract(self._sites.all, task.url, task.body, task.content_type)
            if is_fruitful(harvest) and _JSON.match(task.body):  # whatever type it claims
                return Analysis(_data_page(task), None, harvest)
        if (encoding := self._sites.encoding(task.url)) and not task.body.startswith(BOM_UTF8):
            declared = task.content_type.partition(";")[0] or "text/html"
            task = task._replace(content_type=f"{declared}; charset={encoding}")
        try:
            page = self._analyze(*task)
        except UnreadableError:
            if harvest is None or not (is_fruitful(harvest) or _DATA.match(task.body)):
                raise
            return Analysis(_data_page(task), None, harvest)
        if page.kind in ("sitemap", "feed") and is_fruitful(harvest):
            page = replace(_data_page(task), links=page.links)
        reading = self._reader.read(page, self.brief.score_links) if self._reader else None
        return Analysis(page, reading, harvest)

    def _layers(self, task: Task) -> Analysis | None:
        if not self.brief.geo:
            return None
        from focuscrawl.geo.capabilities import is_capabilities, read_layers
        from focuscrawl.geo.layers import harvest_of

        if not is_capabilities(task.body, task.url):
            return None
        harvest = harvest_of(read_layers(task.body, task.url), self.brief.bbox, self._reader)
        return Analysis(_data_page(task), None, harvest)


def _data_page(task: Task) -> Page:
    """Its text is never exported, but it tells a recrawl whether the answer has changed."""
    return Page(task.url, "", task.body.decode(errors="replace"), None, None, "", (), kind=DATA)
