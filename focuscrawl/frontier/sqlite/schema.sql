-- The SQLite frontier. States are the numbers of core.frontier.State; times are Unix seconds.
-- Each `reason` and `problem` is a core.reasons.Reason in its stored form.

CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    url TEXT NOT NULL,
    queue INTEGER,                      -- NULL while out of scope
    priority REAL NOT NULL,
    depth INTEGER NOT NULL,
    redirects INTEGER NOT NULL,
    state INTEGER NOT NULL,
    reason TEXT NOT NULL,               -- for the priority while queued, else for the state
    parent BLOB,                        -- the key of the URL that led here
    attempts INTEGER NOT NULL DEFAULT 0,
    losses INTEGER NOT NULL DEFAULT 0,
    due_at REAL,                        -- of the next try, while waiting
    memo TEXT,
    counted INTEGER NOT NULL DEFAULT 0, -- it has been a page, in `lanes`
    request TEXT,                       -- a user's request as JSON, until it is done
    referrer TEXT                       -- as in a lease; the parent's row may be gone by then
);
CREATE INDEX urls_queued ON urls (queue, priority DESC) WHERE state = 0;
CREATE INDEX urls_disallowed ON urls (queue, depth) WHERE state = 5 AND reason = 'disallowed[]';
CREATE INDEX urls_due ON urls (state, due_at) WHERE due_at IS NOT NULL;

-- A queue with URLs is ready (wake_at = 0), asleep (wake_at > 0), or blocked (wake_at = -1) until
-- a lease on the host `blocker` moves on. Ready is a hint: the clock is checked at each lease.
CREATE TABLE queues (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    lane TEXT NOT NULL,
    best REAL,                          -- NULL while empty
    wake_at REAL NOT NULL DEFAULT 0,
    blocker TEXT,
    UNIQUE (origin, lane)
);
CREATE INDEX queues_ready ON queues (lane, best DESC) WHERE wake_at = 0 AND best IS NOT NULL;
CREATE INDEX queues_waiting ON queues (lane, best DESC, wake_at)
    WHERE wake_at != 0 AND best IS NOT NULL;
CREATE INDEX queues_asleep ON queues (lane, wake_at) WHERE wake_at > 0 AND best IS NOT NULL;
CREATE INDEX queues_blocked ON queues (blocker) WHERE blocker IS NOT NULL;

CREATE TABLE hosts (
    host TEXT PRIMARY KEY,
    next_at REAL NOT NULL DEFAULT 0,
    strained INTEGER NOT NULL DEFAULT 0,
    set_at REAL NOT NULL DEFAULT 0      -- when `next_at` was, which shows a clock that ran ahead
) WITHOUT ROWID;

CREATE TABLE origins (
    origin TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    next_at REAL NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    crawl_delay REAL NOT NULL DEFAULT 0,
    robots_until REAL NOT NULL DEFAULT 0,
    robots_url TEXT,                    -- set while a redirect is being followed
    robots_redirects INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX origins_troubled ON origins (next_at) WHERE problem IS NOT NULL;
CREATE INDEX origins_delayed ON origins (host, crawl_delay) WHERE crawl_delay > 0;

CREATE TABLE robots (origin TEXT PRIMARY KEY, rules TEXT NOT NULL);

CREATE TABLE leases (
    token INTEGER PRIMARY KEY AUTOINCREMENT,
    url_id INTEGER,                     -- NULL for robots.txt
    origin TEXT NOT NULL,
    host TEXT NOT NULL,
    lane TEXT NOT NULL,
    gap REAL NOT NULL,
    stage INTEGER NOT NULL DEFAULT 0,   -- 0 leased, 1 sent, 2 released
    alone INTEGER NOT NULL,
    leased_at REAL NOT NULL
);
CREATE INDEX leases_by_host ON leases (host);

CREATE TABLE lanes (lane TEXT PRIMARY KEY, pages INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

-- The triggers keep `tally` and `queues.best` true, whichever statement changes a URL.
CREATE TABLE tally (state INTEGER PRIMARY KEY, urls INTEGER NOT NULL DEFAULT 0);
INSERT INTO tally (state) VALUES (0), (1), (2), (3), (4), (5), (6);

CREATE TRIGGER url_added AFTER INSERT ON urls BEGIN
    UPDATE tally SET urls = urls + 1 WHERE state = new.state;
    UPDATE queues SET best = new.priority
    WHERE id = new.queue AND new.state = 0 AND (best IS NULL OR best < new.priority);
END;

CREATE TRIGGER url_moved AFTER UPDATE OF state ON urls WHEN old.state != new.state BEGIN
    UPDATE tally SET urls = urls - 1 WHERE state = old.state;
    UPDATE tally SET urls = urls + 1 WHERE state = new.state;
END;

CREATE TRIGGER url_ranked AFTER UPDATE OF state, queue, priority ON urls
WHEN old.state = 0 OR new.state = 0 BEGIN
    UPDATE queues SET best = (SELECT max(priority) FROM urls WHERE queue = old.queue AND state = 0)
    WHERE id = old.queue AND old.state = 0 AND best <= old.priority;
    UPDATE queues SET best = new.priority
    WHERE id = new.queue AND new.state = 0 AND (best IS NULL OR best < new.priority);
END;

-- For each queued URL, what relevance.links.evidence.pack makes of its links. Each topic has a `place` in it.
CREATE TABLE evidence (url INTEGER PRIMARY KEY, records BLOB NOT NULL);  -- urls.id

-- For the console. Counted as things happen, since `urls` is too large to scan.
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
