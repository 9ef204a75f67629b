//! Works out a mechanical change as edits of text, checks the result, and writes it whole or not at
//! all. It knows neither tasks nor runs. Internal to GraphFlow: no stable API.

mod accepted;
mod bytes;
mod check;
mod imports;
mod journal;
mod moves;
mod names;
mod patch;
mod remove;
mod rename;
mod report;
mod signature;
mod text_edits;

use graphflow_error::ErrorKind;
use graphflow_graph::{FileId, NodeId};
use graphflow_occurrences::{Codebase, Leftover, Seed, Unread};
use graphflow_snapshot::Snapshot;

pub use journal::{FileChange, Journal};
pub use rename::parameter_seeds;
pub use report::{Place, Prepared, describe};
pub use signature::{NewParameter, Position, SignatureChange};
pub use text_edits::{FileEdits, TextEdit};

use patch::Patch;

#[derive(Debug, Clone)]
pub enum Refactoring {
    Rename {
        name: String,
        seeds: Vec<Seed>,
        to: String,
    },
    /// For a constructor, `classes` are those whose calls run it.
    Signature {
        function: NodeId,
        classes: Vec<NodeId>,
        change: SignatureChange,
    },
    /// `owner` is the class that they go to, if they are members.
    MoveDefinitions {
        symbols: Vec<NodeId>,
        to: String,
        owner: Option<NodeId>,
    },
    MoveFiles(Vec<(FileId, String)>),
    RemoveDefinitions(Vec<NodeId>),
    RemoveFiles(Vec<FileId>),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The change cannot be made safely. The leftovers are the lines that stand in its way.
    #[error("{0}")]
    Refused(String, Vec<Leftover>),
    #[error(transparent)]
    Snapshot(#[from] graphflow_snapshot::Error),
}

impl From<graphflow_store::Error> for Error {
    fn from(error: graphflow_store::Error) -> Self {
        Error::Snapshot(error.into())
    }
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(..) => Self::new(ErrorKind::Refused, error),
            Error::Snapshot(cause) => cause.into(),
        }
    }
}

macro_rules! refuse {
    ($($message:tt)+) => { return Err($crate::Error::Refused(format!($($message)+), Vec::new())) };
}
use refuse;

/// A change that has been checked.
#[derive(Default)]
struct Outcome {
    patch: Patch,
    leftovers: Vec<Leftover>,
    unread: Vec<Unread>,
}

/// Each is worked out against the project as it is now, so none may build on another. A rename also
/// takes in its leftovers on the `accepted` lines, on the user's word.
pub fn prepare<'s>(
    snapshot: &'s Snapshot<'s>,
    refactorings: &[Refactoring],
    accepted: &[Place],
) -> Result<Prepared> {
    let (mut codebase, mut all) = (Codebase::new(snapshot), Outcome::default());
    let (mut names, mut optional) = (Vec::new(), Vec::new());
    for refactoring in refactorings {
        let codebase = &mut codebase;
        let mut one = match refactoring {
            Refactoring::Rename { name, seeds, to } => {
                names.extend([name, to]);
                rename::rename(codebase, name, seeds, to)
            }
            Refactoring::Signature { function, classes, change } => {
                signature::change(codebase, *function, classes, change)
            }
            Refactoring::MoveDefinitions { symbols, to, owner } => {
                moves::definitions(codebase, symbols, to, *owner)
            }
            Refactoring::MoveFiles(files) => moves::files(codebase, files),
            Refactoring::RemoveDefinitions(symbols) => remove::definitions(codebase, symbols),
            Refactoring::RemoveFiles(files) => remove::files(codebase, files),
        }?;
        if let Refactoring::Rename { name, to, .. } = refactoring {
            optional.extend(accepted::take_in(codebase, &mut one, (name, to), accepted));
        }
        // Renames of different names cannot affect one another, even in one file.
        let are_renames =
            refactorings.iter().all(|other| matches!(other, Refactoring::Rename { .. }));
        let repeats = names.iter().enumerate().any(|(at, name)| names[..at].contains(name));
        if let Some(path) = one
            .patch
            .paths()
            .find(|path| all.patch.paths().any(|other| other == *path))
            .filter(|_| !are_renames || repeats)
        {
            refuse!("two of the changes edit {path}; apply them one at a time");
        }
        all.patch.merge(one.patch);
        all.leftovers.extend(one.leftovers);
        all.unread = one.unread;
    }
    Ok(Prepared { optional, ..Prepared::of(&codebase, all)? })
}
