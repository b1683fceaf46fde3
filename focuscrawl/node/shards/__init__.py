"""A crawl of several shards at work: its coordinator, its writers and its workers."""
