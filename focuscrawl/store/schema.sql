-- What a crawl has collected. The frontier's tables share the database, and its transactions.

CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- JSON values

CREATE TABLE seeds (url TEXT PRIMARY KEY, host TEXT NOT NULL) WITHOUT ROWID;

-- One row for each version of each downloaded page, in the order of their commits.
CREATE TABLE pages (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL,
    url TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    status TEXT NOT NULL DEFAULT 'new',
    kept INTEGER NOT NULL,
    score REAL,                 -- the best of its topics'
    verdicts TEXT NOT NULL,     -- JSON: topic to [score, threshold, reason]
    fetched_at TEXT NOT NULL,
    warc_file TEXT,
    warc_offset INTEGER,
    title TEXT NOT NULL,
    language TEXT,
    published TEXT,
    content_hash TEXT NOT NULL,
    text TEXT                   -- kept pages only; last, so that the rest reads quickly
);
CREATE INDEX pages_by_key ON pages (key);

-- Kept pages per topic. The empty name counts those of all topics, each page once.
CREATE TABLE kept (topic TEXT PRIMARY KEY, pages INTEGER NOT NULL) WITHOUT ROWID;

-- The committed length of each WARC file. What lies beyond it is cut off at the next start.
CREATE TABLE warcs (name TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
