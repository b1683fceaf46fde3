-- What each site repeats on its pages: see extract.repeats.

CREATE TABLE sites (
    origin TEXT PRIMARY KEY,
    sampled INTEGER NOT NULL,   -- its rows in `site_samples`
    repeats TEXT NOT NULL       -- JSON: the marks that are the site's own
) WITHOUT ROWID;

CREATE TABLE site_samples (
    origin TEXT,
    page INTEGER,               -- pages.id
    marks TEXT NOT NULL,        -- JSON
    PRIMARY KEY (origin, page)
) WITHOUT ROWID;

-- The pages whose exported rows depend on `sites.repeats`.
CREATE TABLE site_pages (origin TEXT, page INTEGER, PRIMARY KEY (origin, page)) WITHOUT ROWID;
