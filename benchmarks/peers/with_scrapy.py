"""A stock CrawlSpider. With keywords it is the usual topic spider: trafilatura, jieba, a cosine."""

from confinement import CONCURRENCY, KEYWORDS, PAGES, START  # isort: skip

import math
from collections import Counter
from collections.abc import Iterator

from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

if KEYWORDS:
    import jieba
    import trafilatura

    TOPIC = {word for word in jieba.cut(KEYWORDS.replace(",", " ")) if word.strip()}


class Stock(CrawlSpider):
    name = "stock"
    allowed_domains = ("127.0.0.1",)
    start_urls = (START,)
    rules = (Rule(LinkExtractor(), callback="judge" if KEYWORDS else None, follow=True),)

    def judge(self, response: Response) -> Iterator[dict]:
        text = trafilatura.extract(response.text) or ""
        words = Counter(word for word in jieba.cut(text.lower()) if word.strip())
        length = math.hypot(*words.values()) * math.sqrt(len(TOPIC))
        score = sum(words[word] for word in TOPIC) / (length or 1)
        if score > 0.05:
            yield {"url": response.url, "text": text, "score": score}


process = CrawlerProcess(
    {
        "CLOSESPIDER_PAGECOUNT": PAGES,
        "CONCURRENT_REQUESTS": CONCURRENCY,
        "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY,
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {"pages.jsonl": {"format": "jsonlines"}},
        "HTTPPROXY_ENABLED": False,
        "LOG_LEVEL": "WARNING",
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Stock)
process.start()
