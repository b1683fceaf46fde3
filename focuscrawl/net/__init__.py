"""The rules and tools of fetching: addresses, names, pace and robots.txt. No Scrapy."""
