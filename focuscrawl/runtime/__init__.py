"""The wiring of one running crawl into Scrapy."""
