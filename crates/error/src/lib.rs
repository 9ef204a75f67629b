//! The error of an operation: a message for people, and a kind for the code that recovers from it.
//! Internal to GraphFlow: no stable API.

use std::fmt::{self, Debug, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each crate gives its own errors their kind, in a `From` beside them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request is wrong, whatever the state of the project.
    Usage,
    /// The event does not fit the state of the run.
    Refused,
    /// A program cannot be started, so another try would fail too.
    CannotStart,
    /// The engine that keeps a run does not answer, but may later.
    Unreachable,
    /// A file changed while it was read.
    Stale,
    DamagedIndex,
    /// Any other failure of the index's store.
    Store,
    /// Whoever read the output has left.
    BrokenPipe,
    Other,
}

/// `{:#}` prints it with its causes.
pub struct Error {
    kind: ErrorKind,
    chain: anyhow::Error,
}

/// An error of the kind [`ErrorKind::Usage`].
#[derive(Debug)]
pub struct UsageError(pub String);

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<anyhow::Error>) -> Error {
        Error { kind, chain: cause.into() }
    }

    /// For a library's error, which nothing recovers from.
    pub fn other(cause: impl Into<anyhow::Error>) -> Error {
        Error::new(ErrorKind::Other, cause)
    }

    pub fn msg(message: impl Display) -> Error {
        Error::other(anyhow::Error::msg(message.to_string()))
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Its kind stays.
    pub fn context(self, context: impl Display) -> Error {
        Error { chain: self.chain.context(context.to_string()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(&self.chain, out)
    }
}

impl Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {self:#}", self.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.chain.source()
    }
}

impl From<UsageError> for Error {
    fn from(UsageError(message): UsageError) -> Error {
        Error::new(ErrorKind::Usage, anyhow::Error::msg(message))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        let is_unread = error.kind() == std::io::ErrorKind::BrokenPipe;
        Error::new(if is_unread { ErrorKind::BrokenPipe } else { ErrorKind::Other }, error)
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::other(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Error {
        Error::other(error)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::msg(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::msg(message)
    }
}

/// As `anyhow`'s, but an error keeps its kind.
pub trait Context<T>: Sized {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T>;

    fn context(self, context: impl Display) -> Result<T> {
        self.with_context(|| context)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| error.into().context(context()))
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.ok_or_else(|| Error::msg(context()))
    }
}

/// Makes an [`Error`] of a format string, or of anything that converts to one.
#[macro_export]
macro_rules! error {
    ($format:literal $($arguments:tt)*) => { $crate::Error::msg(format!($format $($arguments)*)) };
    ($cause:expr $(,)?) => { $crate::Error::from($cause) };
}

#[macro_export]
macro_rules! bail {
    ($($cause:tt)+) => { return Err($crate::error!($($cause)+)) };
}

#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($cause:tt)+) => {
        if !$holds {
            $crate::bail!($($cause)+);
        }
    };
}

#[test]
fn context_keeps_the_kind_and_the_cause() {
    let refused: Result<()> = Err(UsageError("it is empty".to_owned()).into());
    let error = refused.context("cannot plan").unwrap_err();
    assert_eq!(format!("{error:?}"), "Usage: cannot plan: it is empty");
    assert_eq!(format!("{:#}", anyhow::Error::from(error)), "cannot plan: it is empty");
}
