"""The spider for records: `scrapy crawl site_spider -a site=NAME|FILE -a out=DIR`"""

from .topic_spider import TopicSpider


class SiteSpider(TopicSpider):
    """The same crawl as `topic_spider`, but its feeds hold the records of its site files."""

    name = "site_spider"
    feeds_records = True
