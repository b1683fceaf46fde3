-- What tells a host's trouble from its URLs'. writer/outages has the rules.

CREATE TABLE witnesses (
    origin TEXT PRIMARY KEY,
    url TEXT,                   -- its last good page, which a probe asks for
    spare TEXT,                 -- the one before, in case that is gone
    well_at REAL NOT NULL DEFAULT 0,
    false_alarms INTEGER NOT NULL DEFAULT 0,  -- runs of failures while it was well
    silent_runs INTEGER NOT NULL DEFAULT 0,   -- runs that it failed, before its first page
    rules INTEGER               -- a digest of its robots.txt
) WITHOUT ROWID;

-- Failed URLs that may yet be put back.
CREATE TABLE suspects (
    url TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    stage INTEGER NOT NULL,     -- storage.outages.Stage
    cause TEXT NOT NULL,        -- a reason, the same for like failures
    at REAL NOT NULL,
    weight INTEGER NOT NULL     -- storage.outages.Weight
) WITHOUT ROWID;
CREATE INDEX suspects_by_stage ON suspects (stage, origin, cause);
CREATE INDEX suspects_paging ON suspects (stage) WHERE weight = 2;
