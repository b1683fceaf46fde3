"""Judges each page against the topics, and ranks its links."""

from typing import Any, Self

from scrapy.crawler import Crawler

from focuscrawl.links.order import is_scored
from focuscrawl.links.strategy import rank_links
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.visit import Visit
from focuscrawl.topics.relevance import judge


class RelevancePipeline:
    """An off-topic page is only marked here. It is dropped once its links are safely stored."""

    def __init__(self, crawl: Crawl) -> None:
        self._topics = crawl.options.topics
        self._score_links = is_scored(crawl.options.order)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Visit) or not self._topics:
            return item
        item.verdicts = verdicts = judge(item.reading, self._topics)
        item["topics"] = {name: verdict.score for name, verdict in verdicts.items() if verdict.kept}
        if not item["topics"]:
            best = max(verdicts.values(), key=lambda verdict: verdict.score)
            item.objection = f"score {best.score:.2f} is below the threshold of {best.threshold:g}"
        if self._score_links:
            item.ranked = rank_links(item.page, item.reading, verdicts)
        return item
