//! Facts of many files to edges. It knows neither SQL nor the disk.
//! Internal to GraphFlow: no stable API.
//!
//! Each file is resolved on its own, and the result lists every [`Key`] that was read on the way.
//! After an edit, only the files that read a key whose fingerprint changed can differ.

mod calls;
mod conversions;
mod edges;
mod evaluate;
mod globs;
mod includes;
mod inspect;
mod keys;
mod lineage;
mod lookup;
mod members;
mod outside;
mod overloads;
mod parts;
mod relatives;
mod resolver;
mod rules;
mod surface;
mod ty;
mod units;

use graphflow_graph::{Edge, FileId, OpenUse, ProvenUse, Tally};
use graphflow_syntax::Facts;

pub use includes::IncludeCache;
pub use inspect::{Gap, Inspector, Meaning, Shape, Target};
pub use keys::Key;
pub use surface::{Surface, published_keys};

/// The indexed files. No id is 0.
pub trait Project {
    fn file_at(&self, path: &str) -> Option<FileId>;
    fn path(&self, file: FileId) -> &str;
    fn facts(&self, file: FileId) -> &Facts;
    /// The folder of the repository that holds `path`, ending in `/`. Empty if there is only one.
    fn repository(&self, path: &str) -> &str;
    /// The files whose [`published_keys`] hold `key`, ordered by path.
    fn publishers(&self, key: Key) -> Vec<FileId>;

    /// A package can have thousands of files, and mostly it only matters that it has one.
    fn is_published(&self, key: Key) -> bool {
        !self.publishers(key).is_empty()
    }
    /// Only for a project that does not itself track what is read.
    fn include_cache(&self) -> Option<&IncludeCache> {
        None
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Resolution {
    pub edges: Vec<Edge>,
    pub open_uses: Vec<OpenUse>,
    pub tally: Tally,
    pub warnings: Vec<String>,
    /// The line and the specifier of each import that names a place in the project where no file is.
    pub unresolved_imports: Vec<(u32, String)>,
    /// The [`Key::short`] of everything that was looked up in other files, found or not. Sorted.
    pub lookups: Vec<u32>,
}

/// Where `proven`, which is sorted, has a use, its word is taken.
pub fn resolve(project: &dyn Project, file: FileId, proven: &[ProvenUse]) -> Resolution {
    resolver::Resolver::new(project, file)
        .map_or_else(Resolution::default, |resolver| edges::collect(resolver, proven))
}
