-- What one shard keeps because the crawl has others.

-- A page here and one in another shard, of which one is a copy of the other.
CREATE TABLE twins (
    page INTEGER,               -- pages.id
    twin INTEGER,               -- storage.peers.PageRef.stored; the original, if `pages.original` says so
    twin_url TEXT NOT NULL,
    PRIMARY KEY (page, twin)
) WITHOUT ROWID;

-- The originals whose bands may not be in the catalogue yet.
CREATE TABLE uncatalogued (page INTEGER PRIMARY KEY);

-- What the other shards' link models are to learn. Only the latest rows are kept.
CREATE TABLE bulletins (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL,      -- storage.bulletins.Kind
    topic TEXT NOT NULL,
    edition INTEGER NOT NULL,
    body BLOB NOT NULL
);
