"""The Scrapy middlewares. Installed as `focuscrawl.middlewares`."""
