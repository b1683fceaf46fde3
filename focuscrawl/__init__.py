"""A focused web crawler on Scrapy, for Chinese and English.

docs/scrapy.md lists the few public names. Everything else in the package is private.
"""

__version__ = "0.1.0"
