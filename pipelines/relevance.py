"""Judges each page against the topics, and ranks its links."""

from typing import Any, Self

from scrapy.crawler import Crawler

from focuscrawl.learn.topic_model import verdict_of
from focuscrawl.links.strategy import rank_links
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.visit import Visit
from focuscrawl.topics.relevance import Match


class RelevancePipeline:
    """It only predicts: the folder's writer does the learning, in the order of the commits.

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
        for topic in plan.topics:
            match = reading.matches.get(topic.name, Match(0))
            opinion = plan.models[topic.name].opinion(reading.outline, match)
            item.verdicts[topic.name] = verdict_of(topic, match, opinion)
        item["topics"] = {name: v.score for name, v in item.verdicts.items() if v.kept}
        if reading.links is not None:
            scores = {name: verdict.score for name, verdict in item.verdicts.items()}
            still_open = {name: scores[name] for name in scores if name not in plan.closed}
            item.ranked = rank_links(item.page, reading.links, still_open or scores)
        return item
