//! Reads a question, ranks the code against it and packs the best under a token budget.
//! It knows neither MCP nor plans. Internal to GraphFlow: no stable API.

pub mod anchor;
pub mod fidelity;
mod memo;
mod pack;
pub mod past;
mod question;
mod rank;
pub mod summary;
mod tokens;
mod view;

pub use memo::Memo;
pub use pack::{
    Anchor, Layer, Pack, PackOptions, Quotas, Rewrite, expand, expand_with_notes, map, pack,
};
pub use question::{MAX_QUESTION_BYTES, Question, is_stop_word};
pub use rank::{Explanation, FileHit, Judge, Ranking, Scope, Share, SymbolHit, rank};
pub use tokens::{count_tokens, preload_tokenizer};
pub use view::View;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the query is empty; give a name, a few words or a bug report")]
    EmptyQuestion,
    #[error("the query is over 1 MB; shorten it to the part that matters")]
    QuestionTooLong,
    #[error("`{0}` is not an indexed file or folder; give a path relative to the root")]
    UnknownPath(String),
    #[error("`{0}` names nothing in the index; give a path, or `path#name` as `search` shows them")]
    UnknownAnchor(String),
    #[error("{0} keeps changing while it is read; ask again")]
    Stale(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Store(#[from] graphflow_store::Error),
}
