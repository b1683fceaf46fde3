"""Judges each page against the topics, and ranks its links."""

from typing import Any, Self

from scrapy.crawler import Crawler

from focuscrawl.links.strategy import rank_links
from focuscrawl.relevance.training import first_verdicts
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.visit import Visit


class RelevancePipeline:
    """It predicts with the latest judges. The folder's writer fits them, and has the last word.

    An off-topic page is only marked here. It is dropped once its links are safely stored.
    """

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Visit):
            return item
        item.judged = True
        plan, reading = self._crawl.plan, item.reading
        if reading is None or not plan.topics:
            return item
        item.verdicts = first_verdicts(plan.topics, plan.models, reading)
        item["topics"] = {name: v.score for name, v in item.verdicts.items() if v.kept}
        if reading.links is not None:
            scores = {name: verdict.score for name, verdict in item.verdicts.items()}
            still_open = {name: scores[name] for name in scores if name not in plan.closed}
            item.ranked = rank_links(item.page, reading.links, still_open or scores)
        return item
