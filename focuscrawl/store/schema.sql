-- What a crawl has collected. The frontier's tables share the database, and its transactions.

CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- JSON values

CREATE TABLE seeds (url TEXT PRIMARY KEY, host TEXT NOT NULL) WITHOUT ROWID;

-- One row for each downloaded page.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL,
    url TEXT NOT NULL,
    parent BLOB,                -- these two as in `urls`
    depth INTEGER NOT NULL,
    cursor INTEGER NOT NULL UNIQUE,  -- moves to the end whenever the exported row changes
    version INTEGER NOT NULL DEFAULT 1,
    status TEXT,                -- new, changed or unkept; NULL if it was never kept
    kept INTEGER NOT NULL,
    score REAL,                 -- the best of its topics'
    verdicts TEXT NOT NULL,     -- JSON: topic to [score, threshold, reason, veto]
    dropped TEXT,               -- why it is not kept, whatever its verdicts
    fetched_at TEXT NOT NULL,
    warc_file TEXT,
    warc_offset INTEGER,
    title TEXT NOT NULL,
    language TEXT,
    published TEXT,
    content_hash TEXT NOT NULL,
    text TEXT                   -- only if it was ever kept; last, so that the rest reads quickly
);
CREATE INDEX pages_by_key ON pages (key);

-- Labels and `why` need these also when a Bloom filter has taken their rows from `urls`.
CREATE TABLE redirects (
    key BLOB PRIMARY KEY,
    url TEXT NOT NULL,
    parent BLOB,
    depth INTEGER NOT NULL,
    target TEXT NOT NULL
);

-- Kept pages per topic. The empty name counts those of all topics, each page once.
CREATE TABLE kept (topic TEXT PRIMARY KEY, pages INTEGER NOT NULL) WITHOUT ROWID;

-- The committed length of each WARC file. What lies beyond it is cut off at the next start.
CREATE TABLE warcs (name TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;

-- What it takes to judge a page again: topics.relevance.Outline, with little-endian arrays.
CREATE TABLE outlines (
    page INTEGER PRIMARY KEY,   -- pages.id
    lessons TEXT NOT NULL,      -- JSON: topic to [Match, the lesson that the page taught]
    words TEXT NOT NULL,        -- one on each line
    weights BLOB NOT NULL,
    links BLOB NOT NULL,
    evidence BLOB NOT NULL      -- as it stood when the page was fetched
);

-- For each queued URL, a learn.evidence.EVIDENCE record per topic, at the topic's `place`.
CREATE TABLE evidence (url INTEGER PRIMARY KEY, records BLOB NOT NULL);  -- urls.id

CREATE TABLE models (
    topic TEXT PRIMARY KEY,
    place INTEGER NOT NULL,
    edition INTEGER NOT NULL,
    pages INTEGER NOT NULL,     -- the last page's id when it was saved
    arrays BLOB NOT NULL        -- a NumPy .npz file, with no pickle
);

-- The pages whose lesson has changed since the topic's model was saved.
CREATE TABLE unsaved (
    topic TEXT NOT NULL,
    page INTEGER NOT NULL,      -- pages.id
    taught REAL,                -- the lesson that the saved model holds, if any
    PRIMARY KEY (topic, page)
) WITHOUT ROWID;

CREATE TABLE labels (
    key BLOB NOT NULL,
    topic TEXT NOT NULL,
    yes INTEGER NOT NULL,
    UNIQUE (key, topic)
);

-- The fetched examples of topics that take their keywords from them.
CREATE TABLE example_texts (key BLOB PRIMARY KEY, text TEXT NOT NULL);
