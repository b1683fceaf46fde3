"""The Scrapy spiders. Installed as `focuscrawl.spiders`."""
