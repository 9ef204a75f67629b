//! Stands in for `wire` in a build without the client library.

use super::probe::Server;
use super::{Call, Cause, Completion, Fault};

pub(super) fn complete(_: &Server, _: &Call) -> Result<Completion, Fault> {
    let message = "this build talks to no language model; install with `--features chat-models`";
    Err(Fault::new(Cause::Setup, message))
}
