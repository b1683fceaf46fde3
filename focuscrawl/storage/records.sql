-- Structured records. `page` and `detail` are URL keys, as in `urls`.

-- One row for each record that a page gave.
CREATE TABLE record_parts (
    page BLOB NOT NULL,
    url TEXT NOT NULL,
    site TEXT NOT NULL,
    name TEXT NOT NULL,
    place INTEGER NOT NULL,     -- its position in the page
    unlisted INTEGER NOT NULL,  -- it has left its list page, and lives on by its detail page
    detail BLOB,                -- after redirects
    keyless BLOB NOT NULL,      -- the id that it has while its key is absent
    record BLOB NOT NULL,       -- records.id
    given TEXT NOT NULL         -- JSON: core.records.Record
);
CREATE INDEX record_parts_by_page ON record_parts (page);
CREATE INDEX record_parts_by_detail ON record_parts (detail) WHERE detail IS NOT NULL;
CREATE INDEX record_parts_by_record ON record_parts (record, unlisted, site, url, place);

CREATE TABLE record_details (
    page BLOB NOT NULL,
    site TEXT NOT NULL,
    name TEXT NOT NULL,
    url TEXT NOT NULL,
    fields TEXT NOT NULL,       -- JSON
    PRIMARY KEY (page, site, name)
);

-- The parts, joined and merged.
CREATE TABLE records (
    cursor INTEGER PRIMARY KEY, -- moves to the end whenever the exported row changes
    id BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,       -- new, changed or gone
    sources TEXT NOT NULL,      -- JSON
    fields TEXT NOT NULL        -- JSON
);
CREATE INDEX records_by_name ON records (name, status);

-- How each rule fared on a page. JSON: a list of [site, name, field, matched or missed or lost].
CREATE TABLE rule_checks (page BLOB PRIMARY KEY, outcomes TEXT NOT NULL);

-- The sums of `rule_checks`.
CREATE TABLE rule_health (
    site TEXT NOT NULL,
    name TEXT NOT NULL,
    field TEXT NOT NULL,        -- empty for the rule as a whole
    matched INTEGER NOT NULL DEFAULT 0,
    missed INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0,    -- pages on which it matched at an earlier visit only
    streak INTEGER NOT NULL DEFAULT 0,  -- new pages in a row on which it should have matched
    example TEXT,               -- the URL of a page on which it failed
    PRIMARY KEY (site, name, field)
) WITHOUT ROWID;
