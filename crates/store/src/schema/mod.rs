//! The groups of tables, and which file each of their rows belongs to.

pub(crate) const STATE: &str = include_str!("state.sql");
pub(crate) const CATALOG: &str = include_str!("catalog.sql");

/// Sorting the rows once is quicker than keeping these up while a table is first filled.
pub(crate) const DERIVED_INDEXES: &str = "
    CREATE INDEX IF NOT EXISTS links_by_target ON links (first_target, last_key, key_mask);
    CREATE INDEX IF NOT EXISTS foreign_sources_by_source ON foreign_sources (source);
    CREATE INDEX IF NOT EXISTS open_uses_by_name ON open_uses (name);";

pub(crate) const CATALOG_TABLES: [&str; 3] = ["files", "rejected", "proven"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Content,
    Derived,
}

impl Part {
    pub const ALL: [Part; 2] = [Part::Content, Part::Derived];

    pub fn schema(self) -> String {
        let own = match self {
            Part::Content => include_str!("content.sql"),
            Part::Derived => include_str!("derived.sql"),
        };
        [own, &crate::inverted::schema(self)].concat()
    }

    /// Its tables, each with the expression for a row's file. No file has the id 0.
    pub fn tables(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Part::Content => &[
                ("facts", "file"),
                ("sequences", "file"),
                ("published", "file"),
                ("symbols", "id >> 20"),
                ("names", "symbol >> 20"),
                ("mentions", "id >> 32"),
                ("terms_recent", "file"),
                ("terms_batches", "0"),
                ("terms_buckets", "0"),
            ],
            Part::Derived => &[
                ("resolutions", "file"),
                ("links", "id >> 32"),
                ("foreign_sources", "written_in"),
                ("open_uses", "id >> 32"),
                ("lookups_recent", "file"),
                ("lookups_batches", "0"),
                ("lookups_buckets", "0"),
            ],
        }
    }
}

const _: () = assert!(graphflow_graph::SymbolKey::BITS == 20);
