//! Bounds the threads and the memory that calls take, however many arrive at once.

use std::sync::Arc;

use graphflow_error::{Context, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// For the arguments of all calls that wait or run.
const MAX_QUEUED_KIB: usize = 128 << 10;
/// What the smallest call counts as, which makes room for 4,096.
const MIN_CALL_KIB: usize = 32;
/// They mostly wait: for the index, for tests or for a provider.
const MAX_LONG_CALLS: usize = 16;

pub(super) struct Queue {
    room: Arc<Semaphore>,
    /// More questions at once than there are cores would only cost memory.
    questions: Arc<Semaphore>,
    long_calls: Arc<Semaphore>,
}

impl Queue {
    pub fn new(cores: usize) -> Queue {
        let [room, questions, long_calls] = [MAX_QUEUED_KIB, cores + 1, MAX_LONG_CALLS]
            .map(|count| Arc::new(Semaphore::new(count)));
        Queue { room, questions, long_calls }
    }

    /// A place for a call whose arguments have this many bytes.
    pub fn enter(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        let place =
            self.room.clone().try_acquire_many_owned((bytes >> 10).max(MIN_CALL_KIB) as u32);
        place.ok().context("too many calls are waiting; wait for their answers, and ask again")
    }

    /// The right to a thread, in the order of asking.
    pub async fn turn(&self, is_long: bool) -> Result<OwnedSemaphorePermit> {
        let turns = if is_long { &self.long_calls } else { &self.questions };
        turns.clone().acquire_owned().await.map_err(graphflow_error::Error::other)
    }
}
