"""The crawl folder: its database, archive, lock and command inbox."""
