//! What git knows of a project: ignore rules, tracked files, diffs and the common directory.
//! Internal to GraphFlow: no stable API.

mod command;
mod diff;
mod excludes;
mod repository;

pub use command::Git;
pub use diff::{Change, changes_since};
pub use excludes::{ExcludeConfig, IgnoreFile};
pub use gix_ignore::glob::pattern::Case;
pub use repository::{Repository, Tracked};
