"""The models that a crawl learns: which pages and links fit a topic. Pure: no Scrapy, no I/O."""
