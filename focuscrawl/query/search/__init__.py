"""Full-text search. The index is a cache of the crawl's database, and follows it by cursor."""
