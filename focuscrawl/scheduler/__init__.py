"""Scrapy's scheduler on the frontier, and the state of the run that it drives."""
