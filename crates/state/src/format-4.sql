-- `checkout` tells apart the worktrees and folders that share this file. `scope` is the root's
-- folder in its repository, or the index's name: paths mean nothing outside it.

CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, checkout TEXT NOT NULL);

-- A run is its events, as JSON.
CREATE TABLE events (
  number INTEGER PRIMARY KEY,
  run TEXT NOT NULL REFERENCES runs (id),
  time INTEGER NOT NULL,
  event TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run);

-- How things stood before a run or a step began. They go when the run is completed or cancelled.
CREATE TABLE baselines (run TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (run, key));

-- What workflows carry from one run to the next. `channels` is a JSON object.
CREATE TABLE remembered (scope TEXT, workflow TEXT, channels TEXT NOT NULL, PRIMARY KEY (scope, workflow));

-- What models wrote about code. `key` is a hash of the text that the model was shown, and the names
-- find that code again. An empty `text` notes a reply that was of no use.
CREATE TABLE summaries (
  key INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  qualified_name TEXT NOT NULL,
  text TEXT NOT NULL,
  model TEXT NOT NULL,
  time INTEGER NOT NULL
);

-- The search terms of the summaries that have a name, by their keys.
CREATE VIRTUAL TABLE summary_terms USING fts5 (terms);

-- A lesson with no scope is in every scope. `about` is a JSON list of subjects. An empty `text` is
-- a deleted lesson, which is remembered so that no import brings it back.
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

-- What a lesson is looked up by.
CREATE TABLE lesson_keys (key TEXT, lesson INTEGER, PRIMARY KEY (key, lesson)) WITHOUT ROWID;
CREATE INDEX lesson_keys_by_lesson ON lesson_keys (lesson);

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

-- What a team's clients have sent. `content` is in lower case, and `node` is JSON.
CREATE TABLE team_nodes (scope TEXT, id TEXT, content TEXT NOT NULL, node TEXT NOT NULL, PRIMARY KEY (scope, id));
CREATE TABLE team_edges (scope TEXT, source TEXT, target TEXT, relation TEXT, PRIMARY KEY (scope, source, target, relation)) WITHOUT ROWID;
CREATE INDEX team_edges_by_target ON team_edges (scope, target);

PRAGMA user_version = 4;
