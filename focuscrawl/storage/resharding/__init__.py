"""Deals a crawl out to a new set of shards: its tables, its archive and its Bloom filter."""
