-- How the crawl has gone, for the console. Nothing in the crawl depends on it.

-- Totals over time. Old samples are thinned out.
CREATE TABLE history (
    seconds REAL PRIMARY KEY,   -- of crawling, over all runs
    fetched INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    topics TEXT NOT NULL        -- JSON: topic to kept pages
) WITHOUT ROWID;

-- Counted as things happen, since `urls` is too large to scan and a Bloom filter empties it.
CREATE TABLE queue_counts (
    queue INTEGER PRIMARY KEY,
    pages INTEGER NOT NULL DEFAULT 0,
    errors INTEGER NOT NULL DEFAULT 0,  -- tries that failed
    refused INTEGER NOT NULL DEFAULT 0
);

CREATE TRIGGER page_counted AFTER UPDATE OF counted ON urls
WHEN new.counted > old.counted AND new.queue NOT NULL BEGIN
    INSERT INTO queue_counts (queue, pages) VALUES (new.queue, 1)
    ON CONFLICT DO UPDATE SET pages = pages + 1;
END;

CREATE TRIGGER miss_counted AFTER UPDATE OF state ON urls
WHEN new.state IN (2, 4, 5) AND new.queue NOT NULL
    AND (old.state != new.state OR old.attempts < new.attempts) BEGIN
    INSERT INTO queue_counts (queue, errors, refused)
    VALUES (new.queue, new.state != 5, new.state = 5)
    ON CONFLICT DO UPDATE SET errors = errors + excluded.errors, refused = refused + excluded.refused;
END;
