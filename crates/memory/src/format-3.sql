-- Episodes, skills, learned rankings, and lessons that are tied to code.

-- `scope` is the root's folder in its repository, or the index's name: paths mean nothing outside
-- it. A lesson with none is in every scope. `about` is a JSON list of subjects. An empty `text` is
-- a deleted lesson, which is remembered so that no import brings it back.
ALTER TABLE lessons RENAME TO lessons_2;
CREATE TABLE lessons (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    scope TEXT,
    time INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    text TEXT NOT NULL,
    run TEXT,
    step TEXT,
    about TEXT NOT NULL,
    merged_into TEXT,
    UNIQUE (id, scope)
);
CREATE INDEX lessons_by_run ON lessons (run);
INSERT INTO lessons
SELECT number, lower(hex(randomblob(5))),
    (SELECT substr(checkout, instr(checkout, ':') + 1) FROM runs WHERE runs.id = run),
    time, time, text, run, step,
    (SELECT json_group_array(json_object('path', value)) FROM json_each(paths)), NULL
FROM lessons_2;

-- What a lesson is looked up by.
CREATE TABLE lesson_keys (key TEXT, lesson INTEGER, PRIMARY KEY (key, lesson)) WITHOUT ROWID;
CREATE INDEX lesson_keys_by_lesson ON lesson_keys (lesson);
INSERT OR IGNORE INTO lesson_keys SELECT 'at ' || value, number FROM lessons_2, json_each(paths);
DROP TABLE lessons_2;

-- Numbered in the order in which the runs ended. `episode` is JSON.
CREATE TABLE episodes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL UNIQUE REFERENCES runs (id),
    scope TEXT NOT NULL,
    episode TEXT NOT NULL
);

-- The search terms of the episodes' tasks, by their numbers.
CREATE VIRTUAL TABLE episode_terms USING fts5 (terms, detail = none);

CREATE TABLE skills (
    scope TEXT,
    id TEXT,
    is_retired INTEGER NOT NULL,
    skill TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);

-- The latest that is not undone is in use. `tuning` is JSON.
CREATE TABLE rankings (
    number INTEGER PRIMARY KEY,
    scope TEXT NOT NULL,
    time INTEGER NOT NULL,
    tuning TEXT NOT NULL,
    is_undone INTEGER NOT NULL
);

PRAGMA user_version = 3;
