//! What GraphFlow learns: lessons, skills, and what history and episodes say of files. It knows no
//! front end. Internal to GraphFlow: no stable API.

pub mod cache;
mod changes;
pub mod gate;
mod git;
pub mod hints;
mod history;
pub mod lessons;
pub mod skills;

pub use changes::{Changes, said_in};
pub use git::Git;
pub use history::{History, Reading};
