"""The same on every machine."""

SPIDER_MODULES = ["titles.spider"]
REDIS_URL = "redis://127.0.0.1:6379"
DOWNLOAD_DELAY = 1  # now for the whole cluster, and not for each worker

# These take the place of scrapy-redis's SCHEDULER, DUPEFILTER_CLASS and SCHEDULER_PERSIST.
ADDONS = {"focuscrawl.addon.Addon": 0}
FOCUSCRAWL_OUT = "crawls/%(name)s"
