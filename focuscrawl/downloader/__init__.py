"""Scrapy's download handler, and the way of a page through the browser."""
