"""The Scrapy settings module. In a project of your own, the ADDONS line is all that you need."""

ADDONS = {"focuscrawl.addon.Addon": 0}

BOT_NAME = "focuscrawl"
SPIDER_MODULES = ["focuscrawl.spiders"]
LOG_LEVEL = "WARNING"  # for the terminal; the crawl folder's log has more
