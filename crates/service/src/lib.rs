//! Wiring: the root, a fresh index, and the parts that hold the operations. It knows nothing of any wire format.
//! Internal to GraphFlow: no stable API.

mod background;
mod current;
mod installed;
mod listings;
mod multi_repo;
mod parts;
mod queries;
mod questions;
mod reports;
pub mod root;
mod search;
mod stores;
mod viewer;
mod workspace;
pub mod wsl;

pub use listings::ListRequest;
pub use questions::{NavigateRequest, PreviewRequest};
pub use reports::{IndexReport, Inspection};
pub use search::SearchResult;
pub use viewer::ViewerLayer;
pub use workspace::Workspace;
