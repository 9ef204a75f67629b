//! What git knows of a project: ignore rules, tracked files, diffs, the common directory, and a shared branch.
//! Internal to GraphFlow: no stable API.

mod command;
mod diff;
mod excludes;
mod repository;
mod shared_branch;

pub use command::Git;
pub use diff::{Change, changes_since};
pub use excludes::{ExcludeConfig, IgnoreFile};
pub use gix_ignore::glob::pattern::Case;
pub use repository::{Repository, Tracked};
pub use shared_branch::{SharedBranch, check_disposable};
