"""The crawl folder: its tables of pages and records, its WARC files, its lock and its inbox."""
