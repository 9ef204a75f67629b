-- Runs and lessons.

-- `checkout` tells apart the worktrees and folders that share this file.
CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, checkout TEXT NOT NULL);

-- A run is its events, as JSON. Rows are only ever added.
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id),
    time INTEGER NOT NULL,
    event TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run);

-- How things stood before a run or a step began. They go when the run is completed or cancelled.
CREATE TABLE baselines (run TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (run, key));

-- `paths` is a JSON list of the files that the lesson is about.
CREATE TABLE lessons (
    number INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    text TEXT NOT NULL,
    run TEXT,
    step TEXT,
    paths TEXT NOT NULL
);

PRAGMA user_version = 1;
