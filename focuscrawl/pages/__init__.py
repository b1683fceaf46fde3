"""From bytes to a page: text, title, language and links. Pure: no Scrapy, no I/O."""
