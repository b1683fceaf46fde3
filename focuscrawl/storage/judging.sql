-- What it takes to judge the stored pages again, with no download.

-- relevance.reading.Reading of each page, with little-endian arrays.
CREATE TABLE outlines (
    page INTEGER PRIMARY KEY,   -- pages.id
    digest INTEGER NOT NULL,
    links_hash INTEGER,         -- chooses among copies; NULL if the page is not to be learnt from
    terms BLOB NOT NULL,
    weights BLOB NOT NULL,
    words TEXT NOT NULL,        -- one on each line
    links BLOB NOT NULL,
    matches TEXT NOT NULL       -- JSON: topic to Match
);
CREATE INDEX outlines_sampled ON outlines (digest, links_hash) WHERE links_hash NOT NULL;

-- An index of `outlines.matches`: the pages that hold a keyword, for each edition of a topic.
CREATE TABLE strengths (
    edition INTEGER,
    strength REAL,
    digest INTEGER,
    page INTEGER,
    PRIMARY KEY (edition, strength, digest, page)
) WITHOUT ROWID;

-- The text of each page that has never been kept, as a Zstandard frame.
CREATE TABLE dropped_texts (page INTEGER PRIMARY KEY, text BLOB NOT NULL);

-- The pages that wait for room under --max-kept. The value is storage.pages.SURPLUS.
CREATE INDEX pages_surplus ON pages (score) WHERE dropped = 'surplus[]';

-- A page's row of `evidence`, as it stood when the page was fetched.
CREATE TABLE spent_evidence (page INTEGER PRIMARY KEY, records BLOB NOT NULL);

-- All that a folder of format 1 knew of its pages' words and links, until they are read again.
CREATE TABLE old_outlines (
    page INTEGER PRIMARY KEY,
    text BLOB NOT NULL,         -- its heaviest terms, each as often as the page had it; Zstandard
    links BLOB NOT NULL
);
