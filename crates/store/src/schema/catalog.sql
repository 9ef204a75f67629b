-- The list of files. An index holds all of it itself, since stamps differ between worktrees.

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    language TEXT NOT NULL,
    role INTEGER NOT NULL,
    stamp INTEGER,
    hash INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    symbols INTEGER NOT NULL,
    body_terms INTEGER NOT NULL,
    name_terms INTEGER NOT NULL,
    problem TEXT,
    masking BLOB
);

-- Files that were read only to be left out, so that they are not read again.
CREATE TABLE rejected (path TEXT PRIMARY KEY, stamp INTEGER, reason TEXT NOT NULL) WITHOUT ROWID;

-- What a SCIP index says of the version of a file with this hash.
CREATE TABLE proven (path TEXT PRIMARY KEY, hash INTEGER NOT NULL, uses BLOB NOT NULL);
