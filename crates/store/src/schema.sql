-- The index is a cache: a new format drops these tables instead of migrating them.

CREATE TABLE state (generation INTEGER NOT NULL);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    language TEXT NOT NULL,
    role INTEGER NOT NULL,
    stamp INTEGER,
    hash INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    body_terms INTEGER NOT NULL,
    name_terms INTEGER NOT NULL,
    problem TEXT,
    masking BLOB
);

-- Files that were read only to be left out, so that they are not read again.
CREATE TABLE rejected (path TEXT PRIMARY KEY, stamp INTEGER, reason TEXT NOT NULL) WITHOUT ROWID;

-- Earlier versions of files. `total_bytes` counts this row and all before it, to bound the table.
CREATE TABLE retired (total_bytes INTEGER PRIMARY KEY, path TEXT NOT NULL, hash INTEGER NOT NULL, parsed BLOB NOT NULL);
CREATE INDEX retired_by_hash ON retired (hash);

CREATE TABLE facts (file INTEGER PRIMARY KEY, facts BLOB NOT NULL);
CREATE TABLE sequences (file INTEGER PRIMARY KEY, terms BLOB NOT NULL);
CREATE TABLE published (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
-- What a SCIP index says of the version of a file with this hash.
CREATE TABLE proven (path TEXT PRIMARY KEY, hash INTEGER NOT NULL, uses BLOB NOT NULL);
CREATE TABLE resolutions (file INTEGER PRIMARY KEY, tally BLOB NOT NULL, unresolved_imports BLOB NOT NULL, warnings TEXT NOT NULL);

-- The keys that resolving each file looked up; see lookups.rs. `id` is a bucket and a batch.
CREATE TABLE recent_lookups (file INTEGER PRIMARY KEY, keys BLOB NOT NULL);
CREATE TABLE lookups (id INTEGER PRIMARY KEY, bucket BLOB NOT NULL);
CREATE TABLE batched (file INTEGER PRIMARY KEY, batch INTEGER NOT NULL);

-- `id` is a node id, so one file's symbols form a range. `parent` is a key in it: the contains edge.
-- `qualified_name` and `signature` leave out the name, and the column after each says where it goes.
CREATE TABLE symbols (
    id INTEGER PRIMARY KEY,
    parent INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    name TEXT NOT NULL,
    name_hash INTEGER NOT NULL,
    qualified_name TEXT NOT NULL,
    in_qualified_name INTEGER,
    start_line INTEGER NOT NULL,
    lines_to_end INTEGER NOT NULL,
    lines_to_name INTEGER NOT NULL,
    signature TEXT NOT NULL,
    in_signature INTEGER,
    doc TEXT NOT NULL
);

-- `written_in` is the file that the row was derived from, or 0 for the source's own.
CREATE TABLE edges (
    source INTEGER,
    written_in INTEGER,
    number INTEGER,
    target INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    line INTEGER NOT NULL,
    name TEXT NOT NULL,
    is_direct INTEGER NOT NULL,
    PRIMARY KEY (source, written_in, number)
) WITHOUT ROWID;
CREATE INDEX edges_written_elsewhere ON edges (written_in) WHERE written_in != 0;

-- The high 32 bits of `id` are the file that the row was derived from.
CREATE TABLE open_uses (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    line INTEGER NOT NULL,
    name TEXT NOT NULL,
    qualifier TEXT NOT NULL
);

-- The edges between files, counted.
CREATE TABLE links (source INTEGER, target INTEGER, weight INTEGER NOT NULL, PRIMARY KEY (source, target)) WITHOUT ROWID;

-- One row for each file, with one token for each term: `term:body:names:path`, the term and its
-- counts. Keeping counts instead of positions makes a posting one row of `postings` to read.
CREATE VIRTUAL TABLE terms USING fts5(
    tokens, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars ':'"
);
-- Holding more in memory makes fewer segments to merge.
INSERT INTO terms (terms, rank) VALUES ('hashsize', 8388608);
CREATE VIRTUAL TABLE postings USING fts5vocab(terms, instance);
