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
    status TEXT,                -- new, changed, gone or unkept; NULL if it was never kept
    kept INTEGER NOT NULL DEFAULT 0,
    original INTEGER,           -- the page that it is a copy of, if it is kept; see storage.peers.PageRef
    exported INTEGER NOT NULL DEFAULT 0,  -- it has been kept while it was no copy
    score REAL,                 -- the best of its topics'
    verdicts TEXT NOT NULL,     -- JSON: topic to [score, threshold, reason, veto]
    dropped TEXT,               -- why it is not kept, whatever its verdicts
    fetched_at TEXT NOT NULL,
    warc_file TEXT,
    warc_offset INTEGER,
    language TEXT,
    published TEXT,
    content_hash TEXT NOT NULL,
    title TEXT NOT NULL,
    facts TEXT NOT NULL,        -- JSON: those of pages.FACTS that it has
    text TEXT                   -- if it was ever kept, else see `dropped_texts`; last, so that the rest reads quickly
);
CREATE INDEX pages_by_key ON pages (key);
CREATE INDEX pages_by_original ON pages (original) WHERE original IS NOT NULL;

-- What a kept page was before its text changed. The columns are those of `pages`.
CREATE TABLE versions (
    page INTEGER NOT NULL,      -- pages.id
    version INTEGER NOT NULL,
    cursor INTEGER NOT NULL,
    verdicts TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    warc_file TEXT,
    warc_offset INTEGER,
    language TEXT,
    published TEXT,
    content_hash TEXT NOT NULL,
    title TEXT NOT NULL,
    facts TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (page, version)
);

-- The pages whose scripts hold what could not be read, each with the reason.
CREATE TABLE unread (page INTEGER PRIMARY KEY, reason TEXT NOT NULL);

-- extract.minhash.ShingledText.bands of the originals. A row may be stale, so each match is checked.
CREATE TABLE bands (band INTEGER, page INTEGER, PRIMARY KEY (band, page)) WITHOUT ROWID;

-- The pages of articles that are split over several, each with its own share of the text.
CREATE TABLE parts (
    key BLOB PRIMARY KEY,
    url TEXT NOT NULL,
    number INTEGER NOT NULL,
    next BLOB,                  -- a key
    text TEXT NOT NULL,
    media TEXT NOT NULL         -- JSON, as in `pages.facts`
);
CREATE INDEX parts_by_next ON parts (next);

-- The files that --attachments asks for. The place is NULL until the file is downloaded.
CREATE TABLE attachments (
    key BLOB PRIMARY KEY,
    page INTEGER NOT NULL,      -- pages.id of the first page that had it
    warc_file TEXT,
    warc_offset INTEGER
) WITHOUT ROWID;

-- When each page, sitemap and feed is to be visited again: writer.recrawl.intervals.History, and more.
CREATE TABLE visits (
    key BLOB PRIMARY KEY,
    url TEXT NOT NULL,
    due_at REAL,                -- NULL if only `recrawl --all` visits it
    queued INTEGER NOT NULL DEFAULT 0,  -- it has been handed to the frontier
    visited_at REAL,            -- NULL for a new link that a recrawl has yet to fetch
    changes REAL NOT NULL DEFAULT 0,
    watched REAL NOT NULL DEFAULT 0,
    digest INTEGER,             -- of its text and links
    memo TEXT,                  -- as in `urls`, which a Bloom filter empties
    misses INTEGER NOT NULL DEFAULT 0,  -- visits in a row that found it missing
    doubt INTEGER,              -- the digest of a suspected soft error, which was not stored
    stale INTEGER NOT NULL DEFAULT 0,   -- pages in a row with nothing new, on the way to here
    wanted INTEGER NOT NULL DEFAULT 0   -- it has a schedule: it was kept, or may lead to such pages
) WITHOUT ROWID;
CREATE INDEX visits_due ON visits (queued, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX visits_doubted ON visits (doubt) WHERE doubt IS NOT NULL;

-- The URLs whose last answer was a maintenance, challenge or login page.
CREATE TABLE blocked (key BLOB PRIMARY KEY, origin TEXT NOT NULL, reason TEXT NOT NULL) WITHOUT ROWID;

-- The budgets of core.urls.traps. One whose balance is not above zero suppresses its URLs.
CREATE TABLE budgets (
    name TEXT PRIMARY KEY,
    balance REAL NOT NULL,
    pages INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX budgets_spent ON budgets (pages) WHERE balance <= 0;

-- The shapes of core.urls.shapes, with the fetches of each that gave a page of its own, or none.
CREATE TABLE shapes (
    name TEXT PRIMARY KEY,
    good INTEGER NOT NULL DEFAULT 0,
    wasted INTEGER NOT NULL DEFAULT 0,
    waste TEXT,                 -- what the last wasted fetch gave
    suppressed INTEGER NOT NULL DEFAULT 0,
    refused INTEGER NOT NULL DEFAULT 0  -- URLs, since it was suppressed
) WITHOUT ROWID;
CREATE INDEX shapes_suppressed ON shapes (refused) WHERE suppressed;

-- The URLs that a spent budget, a mirror or a shape has suppressed, under its name.
CREATE TABLE held (budget TEXT, url TEXT, PRIMARY KEY (budget, url)) WITHOUT ROWID;

-- Which domains have linked to which hosts, as a hash of the two.
CREATE TABLE vouches (pair INTEGER PRIMARY KEY);

-- Origins that have served the same text at the same path. `copy` is the one to be left alone.
CREATE TABLE mirrors (
    copy TEXT NOT NULL,
    original TEXT NOT NULL,
    alike INTEGER NOT NULL DEFAULT 0,
    unlike INTEGER NOT NULL DEFAULT 0,
    proven INTEGER NOT NULL DEFAULT 0,
    held INTEGER NOT NULL DEFAULT 0,  -- URLs of the copy
    PRIMARY KEY (copy, original)
) WITHOUT ROWID;
CREATE INDEX mirrors_by_original ON mirrors (original);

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

-- Each topic's link model.
CREATE TABLE models (
    topic TEXT PRIMARY KEY,
    place INTEGER NOT NULL,
    edition INTEGER NOT NULL,
    pages INTEGER NOT NULL,     -- the last page's id when it was saved
    arrays BLOB NOT NULL        -- a NumPy .npz file, with no pickle
);

CREATE TABLE labels (
    key BLOB NOT NULL,
    topic TEXT NOT NULL,
    yes INTEGER NOT NULL,
    UNIQUE (key, topic)
);

-- The fetched examples of topics that take their keywords from them.
CREATE TABLE example_texts (key BLOB PRIMARY KEY, text TEXT NOT NULL);

-- Totals over time. Old samples are thinned out.
CREATE TABLE history (
    seconds REAL PRIMARY KEY,   -- of crawling, over all runs
    fetched INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    topics TEXT NOT NULL        -- JSON: topic to kept pages
) WITHOUT ROWID;
