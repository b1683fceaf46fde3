"""The frontier of one machine, in the crawl folder's database."""
