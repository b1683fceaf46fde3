"""The one writer of a crawl folder: it stores pages, learns from them, and steers. No Scrapy."""
