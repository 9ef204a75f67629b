-- What resolving a file gave. The high 32 bits of an `id` are that file.

CREATE TABLE IF NOT EXISTS resolutions (
    file INTEGER PRIMARY KEY,
    edges INTEGER NOT NULL,
    tally BLOB NOT NULL,
    unresolved_imports BLOB NOT NULL,
    warnings TEXT NOT NULL
);

-- A row holds edges to some nodes of one file, from `first_target` to the key `last_key`; see edges.rs.
CREATE TABLE IF NOT EXISTS links (
    id INTEGER PRIMARY KEY,
    first_target INTEGER NOT NULL,
    last_key INTEGER NOT NULL,
    key_mask INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    edges BLOB NOT NULL
);

-- The other files whose symbols a file's edges start at, as with `impl Trait for Type`.
CREATE TABLE IF NOT EXISTS foreign_sources (written_in INTEGER, source INTEGER, PRIMARY KEY (written_in, source)) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS open_uses (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    line INTEGER NOT NULL,
    name TEXT NOT NULL,
    qualifier TEXT NOT NULL
);
