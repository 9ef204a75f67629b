-- What models wrote about code.

-- `key` is a hash of the text that the model was shown. The names find that code again.
-- An empty `text` notes a reply that was of no use.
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

PRAGMA user_version = 2;
