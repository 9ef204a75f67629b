//! A run with the latest part of its log, as the workflow holds it. It knows no Temporal.

use graphflow_scheduler::{Checkpoint, Event, Milliseconds, Result, Run};
use graphflow_state::{Appended, Entry};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::payload::{CompressedPayload, MAX_BYTES};

/// The state is weighed again after results of this size, and leaves room for twice as much.
const UNWEIGHED_BYTES: usize = 100_000;
const TOO_LARGE: &str = "its output would take the run's state over the 2 MB that Temporal takes; keep large outputs in files";

#[derive(Default)]
pub struct Journal {
    pub run: Run,
    tail: Vec<Entry>,
    /// The number and the time of the last entry.
    last: (u64, Milliseconds),
    unweighed_bytes: usize,
}

/// What one execution hands to the next, or leaves as its result.
#[derive(Serialize, Deserialize)]
pub struct StoredJournal {
    checkpoint: Checkpoint,
    tail: Vec<Entry>,
    last: (u64, Milliseconds),
    /// On which it goes on, if it is edited after its end.
    pub queue: String,
}

/// Events from outside, decided on the entries up to `seen`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub seen: u64,
    pub events: Vec<Event>,
}

/// Whether what it holds was worked out from the channels, which another such event changes.
fn is_result(event: &Event) -> bool {
    matches!(event, Event::Succeeded { .. } | Event::Failed { .. })
}

impl Journal {
    pub fn last_number(&self) -> u64 {
        self.last.0
    }

    pub fn apply(&mut self, event: Event, time: Milliseconds) -> Result<()> {
        self.run.apply(&event, time)?;
        self.last = (self.last.0 + 1, time);
        self.tail.push(Entry { number: self.last.0, time, event });
        Ok(())
    }

    /// Applies `events`, and before and after them all that follows by itself.
    pub fn advance(&mut self, events: Vec<Event>, now: Milliseconds) -> Result<()> {
        let releases = self.run.releases(|lease| lease.expires <= now);
        releases.into_iter().chain(events).try_for_each(|event| self.apply(event, now))?;
        while let Some(event) = self.run.next(now) {
            self.apply(event, now)?;
        }
        Ok(())
    }

    /// The same for events whose payload had that many `bytes`. Refuses what the state has no room for.
    pub fn advance_within_limit(
        &mut self,
        events: Vec<Event>,
        bytes: usize,
        now: Milliseconds,
    ) -> Result<()> {
        self.unweighed_bytes += bytes;
        if self.unweighed_bytes <= UNWEIGHED_BYTES {
            return self.advance(events, now);
        }
        let (run, last, length) = (self.run.clone(), self.last, self.tail.len());
        self.advance(events, now)?;
        self.unweighed_bytes = 0;
        let state = CompressedPayload::of(&self.run.snapshot());
        if state.is_ok_and(|state| state.bytes() < MAX_BYTES - 2 * UNWEIGHED_BYTES) {
            return Ok(());
        }
        (self.run, self.last) = (run, last);
        self.tail.truncate(length);
        Err(graphflow_scheduler::Error::Refused(TOO_LARGE.to_owned()))
    }

    pub fn append(
        &mut self,
        Proposal { seen, events }: Proposal,
        bytes: usize,
        now: Milliseconds,
    ) -> Appended {
        let changes_channels = |entry: &Entry| {
            is_result(&entry.event)
                || matches!(entry.event, Event::Edited { .. } | Event::Hooked { .. })
        };
        if events.iter().any(is_result)
            && self.after(seen).is_none_or(|missed| missed.iter().any(changes_channels))
        {
            return Appended::Stale;
        }
        let is_behind = seen < self.last.0;
        match self
            .advance(Vec::new(), now)
            .and_then(|()| self.advance_within_limit(events, bytes, now))
        {
            Ok(()) => Appended::Logged,
            Err(_) if is_behind => Appended::Stale,
            Err(refusal) => Appended::Refused(refusal.to_string()),
        }
    }

    /// `None` if the tail no longer reaches back that far.
    fn after(&self, number: u64) -> Option<&[Entry]> {
        let missed = self.last.0.saturating_sub(number) as usize;
        Some(&self.tail[self.tail.len().checked_sub(missed)?..])
    }

    /// The entries after that number, or else a checkpoint in their place.
    pub fn since(&self, number: u64) -> graphflow_error::Result<CompressedPayload<Vec<Entry>>> {
        let whole =
            self.after(number).and_then(|entries| CompressedPayload::of(&entries.to_vec()).ok());
        whole.map_or_else(
            || {
                let event = Event::Restored { checkpoint: json!(self.run.snapshot()) };
                CompressedPayload::of(&vec![Entry {
                    number: self.last.0,
                    time: self.last.1,
                    event,
                }])
            },
            Ok,
        )
    }

    /// Keeps as much of the tail as there is room for.
    pub fn store<T: Serialize + serde::de::DeserializeOwned>(
        &self,
        queue: &str,
        wrap: impl Fn(StoredJournal) -> T,
    ) -> graphflow_error::Result<CompressedPayload<T>> {
        let mut tail = &self.tail[..];
        loop {
            let (checkpoint, queue) = (self.run.snapshot(), queue.to_owned());
            let stored = StoredJournal { checkpoint, tail: tail.to_vec(), last: self.last, queue };
            match CompressedPayload::of(&wrap(stored)) {
                Err(_) if !tail.is_empty() => tail = &tail[tail.len().div_ceil(2)..],
                payload => return payload,
            }
        }
    }
}

impl StoredJournal {
    pub fn open(self) -> Result<Journal> {
        let StoredJournal { checkpoint, tail, last, .. } = self;
        Ok(Journal { run: Run::restore(checkpoint)?, tail, last, unweighed_bytes: 0 })
    }
}

#[cfg(test)]
mod tests {
    use graphflow_scheduler::Lease;

    use super::*;

    /// With the nodes `a` and `b`, each claimed under its id as the token.
    fn claimed() -> Journal {
        let workflow =
            json!({ "nodes": [{ "id": "a", "prompt": "x" }, { "id": "b", "prompt": "y" }] });
        let workflow = serde_json::from_value(workflow).unwrap();
        let mut journal = Journal::default();
        journal.apply(Event::Started { workflow, input: Default::default() }, 1).unwrap();
        for id in ["a", "b"] {
            let lease = Lease { token: id.to_owned(), agent: String::new(), expires: 100 };
            journal.apply(Event::Claimed { node: id.to_owned(), lease }, 2).unwrap();
        }
        journal
    }

    #[test]
    fn a_result_that_missed_another_is_stale_and_a_pause_is_not() {
        let mut journal = claimed();
        let [a, b] =
            ["a", "b"].map(|id| journal.run.finish(id, id, json!(id), json!(null)).unwrap());
        let mut append = |seen, event: &Event| {
            journal.append(Proposal { seen, events: vec![event.clone()] }, 0, 3)
        };
        assert_eq!(append(3, &a), Appended::Logged);
        assert_eq!(append(3, &b), Appended::Stale);
        assert_eq!(append(3, &Event::Paused), Appended::Logged);
        assert_eq!(append(5, &a), Appended::Refused("step a is already done".to_owned()));
        assert_eq!(append(4, &b), Appended::Logged);
    }

    #[test]
    fn a_reader_behind_the_tail_gets_a_checkpoint_of_the_same_state() {
        let mut journal = claimed();
        journal.tail.drain(..2);
        assert_eq!(journal.since(2).unwrap().open().unwrap().len(), 1);
        let [entry] = &journal.since(1).unwrap().open().unwrap()[..] else {
            panic!("not one entry")
        };
        let mut copy = Run::default();
        copy.apply(&entry.event, entry.time).unwrap();
        assert_eq!((entry.number, copy.snapshot()), (3, journal.run.snapshot()));
    }
}
