"""The backends of a crawl on Redis: a control node, and its workers."""
