"""Collects the title of each page of a site, with the link that led to it."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from scrapy_redis.spiders import RedisSpider


class TitlesSpider(RedisSpider):
    """Start it with `redis-cli lpush titles:start_urls '{"url": "https://example.org/"}'`."""

    name = "titles"

    def parse(self, response: TextResponse, came_from: str | None = None) -> Iterator[Any]:
        yield {"url": response.url, "title": response.css("title::text").get(), "from": came_from}
        for link in LinkExtractor().extract_links(response):
            if urlsplit(link.url).netloc == urlsplit(response.url).netloc:
                yield response.follow(link, cb_kwargs={"came_from": response.url})
