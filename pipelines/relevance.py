"""Judges each page against the topics, and then asks the user's scorer."""

import asyncio
from collections.abc import Sequence
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler
from scrapy.utils.python import global_object_name

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.items.page import PageItem
from focuscrawl.items.scores import scorer_class
from focuscrawl.relevance.pages.training import all_first_verdicts, stamps_of
from focuscrawl.scheduler.run import CrawlRun

from .copies import page_item_of


def judge(item: PageItem, config: CrawlConfig) -> None:
    _judge_all([item], config)


def _judge_all(items: Sequence[PageItem], config: CrawlConfig) -> None:
    models = dict(config.models)  # the backend's thread may swap one meanwhile
    readings = [item.reading for item in items if item.reading]
    found, stamps = iter(all_first_verdicts(config.topics, models, readings)), stamps_of(models)
    for item in items:
        item.take_verdicts(next(found) if item.reading else {}, stamps)


class RelevancePipeline:
    """Scores pages with the latest classifiers. The writer trains them, and rejudges as they learn.

    An off-topic page is only marked here. It is dropped once its links are safely stored.
    """

    def __init__(self, run: CrawlRun, scorer: object | None = None) -> None:
        self._state, self._fetches, self._feeds = run.state, run.fetches, run.feeds
        self._scorer = scorer
        self._batch: list[PageItem] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run, scorer = CrawlRun.of(crawler), scorer_class(crawler.settings)
        return cls(run, scorer and build_from_crawler(scorer, crawler))

    async def process_item(self, item: Any) -> Any:
        if (page_item := page_item_of(item, self._fetches)) is None:
            return item
        item, batch = page_item, self._batch
        batch.append(item)
        await asyncio.sleep(0)  # the other pages of an analyser's batch are just behind this one
        config = self._state.config
        if batch is self._batch:
            self._batch = []
            _judge_all(batch, config)
        if not item.is_judged:  # its batch has raised an error, which may be another page's
            judge(item, config)
        if self._scorer is not None:
            await self._ask_scorer(item)
        if not self._feeds.has_storage and not item.is_wanted(config):  # or nothing would filter
            raise DropItem("not kept")
        return item

    async def _ask_scorer(self, item: PageItem) -> None:
        name = global_object_name(type(self._scorer))
        if score_page := getattr(self._scorer, "score_page", None):
            item.scores.offer(item, await ensure_awaitable(score_page(item)), name)
        if score_link := getattr(self._scorer, "score_link", None):
            for link in item.links:
                score = await ensure_awaitable(score_link(link, item))
                item.scores.offer_link(item.link_scores, link.url, score, name)
