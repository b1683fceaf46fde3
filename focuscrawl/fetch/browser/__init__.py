"""Renders pages in Chromium, whose requests the crawl itself downloads."""
