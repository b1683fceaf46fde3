"""An ordinary scrapy-redis project. Only its settings know of focuscrawl."""
