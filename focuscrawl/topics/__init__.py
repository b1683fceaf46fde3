"""What a topic is, and how well a page fits one. Pure: no Scrapy, no network."""
