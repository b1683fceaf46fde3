"""A small bilingual site to try a crawl on."""
