-- What a list of runs shows, as JSON. It is null if the log has changed since.
ALTER TABLE runs ADD COLUMN summary TEXT;

-- A project that was moved inside its repository keeps the scope that it had.
CREATE TABLE scope_aliases (alias TEXT PRIMARY KEY, scope TEXT NOT NULL);

-- The earlier files whose content was copied into this one.
CREATE TABLE absorbed (source TEXT PRIMARY KEY);

PRAGMA user_version = 5;
