"""URLs: their canonical form, and the rules that say which belong to a crawl."""
