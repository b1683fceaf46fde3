-- The scores that a user's pipeline or scorer has given. `key` is as in `urls`.

-- core.topic.OwnScores of each page that is not simply left to the classifiers.
CREATE TABLE page_scores (
    key BLOB PRIMARY KEY,
    scores TEXT NOT NULL,       -- JSON: topic to score
    reason TEXT NOT NULL,
    judged INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE link_scores (key BLOB PRIMARY KEY, score REAL NOT NULL, reason TEXT NOT NULL) WITHOUT ROWID;
