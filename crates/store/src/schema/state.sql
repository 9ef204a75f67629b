-- The index is a cache: a new format drops its tables instead of migrating them.

-- `content` and `derived` name the layers, each with its file's stamp; see layers.rs.
CREATE TABLE state (
    generation INTEGER NOT NULL,
    content INTEGER,
    content_stamp INTEGER,
    derived INTEGER,
    derived_stamp INTEGER
);

-- The files whose rows of that part are here, if anywhere, and no longer in the layer.
CREATE TABLE replaced (part INTEGER, file INTEGER, PRIMARY KEY (part, file)) WITHOUT ROWID;

-- Earlier versions of files. `total_bytes` counts this row and all before it, to bound the table.
CREATE TABLE retired (total_bytes INTEGER PRIMARY KEY, path TEXT NOT NULL, hash INTEGER NOT NULL, parsed BLOB NOT NULL);
CREATE INDEX retired_by_hash ON retired (hash);
