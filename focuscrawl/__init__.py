"""A focused web crawler on Scrapy, for Chinese and English."""

__version__ = "0.1.0"
