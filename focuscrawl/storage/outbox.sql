-- What one shard has to tell another. The top folder of a sharded crawl counts as shard -1.

-- A message stays here until its shard has committed it.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,             -- rises with the clock, so none recurs after a power cut
    shard INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX outbox_by_shard ON outbox (shard);

-- For each other shard, the ids of the last message to it, and of the last applied from it.
CREATE TABLE deliveries (
    shard INTEGER PRIMARY KEY,
    sent INTEGER NOT NULL DEFAULT 0,
    received INTEGER NOT NULL DEFAULT 0
);

-- The files that are fetched here, as attachments of another shard's pages.
CREATE TABLE claims (
    key BLOB NOT NULL,                  -- of the URL that is to give the file
    shard INTEGER NOT NULL,
    named BLOB NOT NULL,                -- the file's `attachments.key` in that shard
    redirects INTEGER NOT NULL,
    PRIMARY KEY (key, shard, named)
) WITHOUT ROWID;
