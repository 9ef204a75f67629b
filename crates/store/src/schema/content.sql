-- What comes from one file alone.

CREATE TABLE facts (file INTEGER PRIMARY KEY, facts BLOB NOT NULL);
CREATE TABLE sequences (file INTEGER PRIMARY KEY, terms BLOB NOT NULL);
CREATE TABLE published (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;

-- A row holds several symbols of one file. `id` is the node id of the last; see symbols.rs.
CREATE TABLE symbols (id INTEGER PRIMARY KEY, symbols BLOB NOT NULL);
CREATE TABLE names (hash INTEGER, symbol INTEGER, PRIMARY KEY (hash, symbol)) WITHOUT ROWID;

-- The names in documents' backticks, in the form of `open_uses`.
CREATE TABLE mentions (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    line INTEGER NOT NULL,
    name TEXT NOT NULL,
    qualifier TEXT NOT NULL
);
CREATE INDEX mentions_by_name ON mentions (name);
