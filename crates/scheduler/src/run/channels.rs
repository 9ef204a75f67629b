//! The state of a frame. A node sees what the nodes upstream of it set, and what its loops set in
//! earlier rounds. That is reduced in the workflow's order, never in the order of arrival.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::frame::Frame;
use crate::expression::size_of;
use crate::{Fields, MAX_VALUE_BYTES, Reducer};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Write {
    /// As [`Frame::returns`] gave them.
    pub returns: Vec<u32>,
    pub updates: Fields,
}

pub(super) type Channels = BTreeMap<String, Ledger>;

/// For each loop around a node, its head's rank and its round; and then the node's own rank.
type LogPosition = Vec<usize>;

#[derive(Debug, Clone, Default)]
pub(super) struct Ledger {
    writers: FixedBitSet,
    latest: LogPosition,
    /// Of all its writes.
    bytes: usize,
    /// With every write.
    whole: OnceLock<Value>,
}

impl Frame {
    fn moment(&self, at: usize, returns: &[u32]) -> LogPosition {
        let compiled = &self.compiled;
        let rounds = returns.iter().map(|&count| count as usize).chain(std::iter::repeat(0));
        let loops = compiled.around[at]
            .iter()
            .zip(rounds)
            .flat_map(|(&number, round)| [compiled.rank[compiled.loops[number].head], round]);
        loops.chain([compiled.rank[at]]).collect()
    }

    pub fn write(&mut self, at: usize, updates: Fields) {
        if !updates.is_empty() {
            let write = Write { returns: self.returns(at), updates };
            self.note(at, &write);
            self.record.progress[at].writes.push(write);
        }
    }

    pub fn note_writes(&mut self, at: usize) {
        self.record.progress[at].writes.clone().iter().for_each(|write| self.note(at, write));
    }

    fn note(&mut self, at: usize, Write { returns, updates }: &Write) {
        let moment = self.moment(at, returns);
        for (name, value) in updates {
            let ledger = self.channels.entry(name.clone()).or_default();
            ledger.writers.grow_and_insert(at);
            ledger.bytes += size_of(value);
            match ledger.whole.get_mut().filter(|_| moment > ledger.latest) {
                Some(whole) => self.compiled.channel(name).reducer.reduce(whole, value),
                None => ledger.whole = OnceLock::new(),
            }
            ledger.latest = moment.clone().max(std::mem::take(&mut ledger.latest));
        }
    }

    /// As the node `reader` sees it, or else with every write.
    pub fn read(&self, name: &str, reader: Option<usize>) -> Value {
        let Some(ledger) = self.channels.get(name) else { return self.reduced(name, Vec::new()) };
        let writes_of = |at: usize| {
            let writes = self.record.progress[at].writes.iter();
            writes.filter_map(move |write| {
                Some((self.moment(at, &write.returns), write.updates.get(name)?))
            })
        };
        let Some(reader) =
            reader.filter(|&at| !ledger.writers.is_subset(self.compiled.upstream(at)))
        else {
            return ledger
                .whole
                .get_or_init(|| {
                    self.reduced(name, ledger.writers.ones().flat_map(writes_of).collect())
                })
                .clone();
        };
        let (upstream, now) =
            (self.compiled.upstream(reader), self.moment(reader, &self.returns(reader)));
        let mut seen = Vec::from_iter(ledger.writers.intersection(upstream).flat_map(writes_of));
        if !self.compiled.around[reader].is_empty() {
            let is_earlier_round = |moment: &LogPosition| {
                moment
                    .iter()
                    .zip(&now)
                    .position(|(a, b)| a != b)
                    .is_some_and(|place| place % 2 == 1)
            };
            seen.extend(
                ledger
                    .writers
                    .difference(upstream)
                    .flat_map(writes_of)
                    .filter(|(moment, _)| is_earlier_round(moment)),
            );
        }
        self.reduced(name, seen)
    }

    fn reduced(&self, name: &str, mut writes: Vec<(LogPosition, &Value)>) -> Value {
        let channel = self.compiled.channel(name);
        writes.sort_by(|a, b| a.0.cmp(&b.0));
        let first =
            self.record.input.get(name).or(Some(&channel.default).filter(|value| !value.is_null()));
        let mut parts = first.into_iter().chain(writes.iter().map(|(_, value)| *value));
        if channel.reducer == Reducer::Replace {
            return parts.next_back().cloned().unwrap_or_default();
        }
        let mut whole = channel.reducer.empty();
        parts.for_each(|part| channel.reducer.reduce(&mut whole, part));
        whole
    }

    /// Refuses a value that a channel which keeps every write has no room for.
    pub fn check_room(&self, name: &str, value: &Value) -> Result<(), String> {
        let grows = matches!(self.compiled.channel(name).reducer, Reducer::Append | Reducer::Merge);
        let held = || {
            self.channels.get(name).map_or(0, |ledger| ledger.bytes)
                + self.record.input.get(name).map_or(0, size_of)
        };
        if grows && held() + size_of(value) > MAX_VALUE_BYTES {
            return Err(format!(
                "`{name}` would hold over {} MB; write its values to a file instead",
                MAX_VALUE_BYTES >> 20
            ));
        }
        Ok(())
    }

    /// The channels that are declared, given or written.
    pub fn channel_names(&self) -> std::collections::BTreeSet<&String> {
        self.compiled
            .workflow
            .state
            .keys()
            .chain(self.record.input.keys())
            .chain(self.channels.keys())
            .collect()
    }
}
