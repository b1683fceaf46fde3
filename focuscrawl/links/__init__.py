"""Which links to follow, and in what order. Pure: no Scrapy, no I/O."""
