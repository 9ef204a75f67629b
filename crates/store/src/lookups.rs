//! Finds the files whose resolution looked up a key, in time that does not grow with the project.
//!
//! A file's keys are first kept as they come. Once there are many, they move to a batch that is
//! ordered by key. A batch never changes: it speaks for a file only while `batched` says so.

use rusqlite::params;
use rustc_hash::FxHashSet;

use graphflow_graph::FileId;

use crate::files::blob;
use crate::{Result, Store};

/// Reading this much takes a fraction of a millisecond.
const MAX_RECENT_BYTES: i64 = 512 << 10;
/// A batch has one row for each value of a key's first bits.
const BUCKET_BITS: u32 = 10;

/// Keys, each with its files as differences from the one before.
type Bucket = Vec<(u32, Vec<u32>)>;

fn bucket_of(key: u32) -> i64 {
    i64::from(key >> (u32::BITS - BUCKET_BITS))
}

fn keys_in(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&key| u32::from_le_bytes(key))
}

impl Store {
    pub(crate) fn add_lookups(&self, file: FileId, keys: &[u32]) -> Result<()> {
        let bytes = Vec::from_iter(keys.iter().flat_map(|key| key.to_le_bytes()));
        self.run("INSERT INTO recent_lookups VALUES (?, ?)", params![file.0, bytes])
    }

    pub(crate) fn remove_lookups(&self, file: FileId) -> Result<()> {
        self.run("DELETE FROM recent_lookups WHERE file = ?", [file.0])?;
        self.run("DELETE FROM batched WHERE file = ?", [file.0])
    }

    /// Moves the recent lookups to a new batch, if there are many.
    pub fn batch_lookups(&self) -> Result<()> {
        let sql = "SELECT total(length(keys)) > ?, (SELECT ifnull(max(batch), 0) + 1 FROM batched) FROM recent_lookups";
        let (is_due, batch): (bool, i64) =
            self.db.query_row(sql, [MAX_RECENT_BYTES], |row| row.try_into())?;
        if !is_due {
            return Ok(());
        }
        self.run(
            "DELETE FROM lookups WHERE id & 0xffffffff NOT IN (SELECT batch FROM batched)",
            [],
        )?;
        let mut buckets = vec![Vec::new(); 1 << BUCKET_BITS];
        self.rows("SELECT file, keys FROM recent_lookups", [], |row| {
            let file: u32 = row.get(0)?;
            keys_in(blob(row, 1)?)
                .for_each(|key| buckets[bucket_of(key) as usize].push((key, file)));
            Ok(())
        })?;
        for (number, mut pairs) in (0..).zip(buckets) {
            pairs.sort_unstable();
            let bucket = Bucket::from_iter(pairs.chunk_by(|a, b| a.0 == b.0).map(|run| {
                let steps = run
                    .iter()
                    .scan(0, |last, &(_, file)| Some(file - std::mem::replace(last, file)));
                (run[0].0, steps.collect())
            }));
            self.run(
                "INSERT INTO lookups VALUES (? << 32 | ?, ?)",
                params![number, batch, Store::encode(&bucket)],
            )?;
        }
        self.run("INSERT INTO batched SELECT file, ? FROM recent_lookups", [batch])?;
        self.run("DELETE FROM recent_lookups", [])
    }

    /// The files whose resolution looked up any of `keys`.
    pub fn dependents(&self, keys: &FxHashSet<u32>) -> Result<Vec<FileId>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let (mut files, mut candidates) = (Vec::new(), FxHashSet::default());
        self.rows("SELECT file, keys FROM recent_lookups", [], |row| {
            if keys_in(blob(row, 1)?).any(|key| keys.contains(&key)) {
                files.push(FileId(row.get(0)?));
            }
            Ok(())
        })?;
        for number in FxHashSet::from_iter(keys.iter().copied().map(bucket_of)) {
            let sql = "SELECT id & 0xffffffff, bucket FROM lookups WHERE id >= ?1 << 32 AND id < (?1 + 1) << 32";
            self.rows(sql, [number], |row| {
                let (batch, bucket): (u32, Bucket) = (row.get(0)?, Store::decode(blob(row, 1)?)?);
                for (_, steps) in bucket.into_iter().filter(|(key, _)| keys.contains(key)) {
                    let mut file = 0u32;
                    for step in steps {
                        file = file.wrapping_add(step);
                        candidates.insert([file, batch]);
                    }
                }
                Ok(())
            })?;
        }
        for candidate in candidates {
            let sql = "SELECT file FROM batched WHERE file = ? AND batch = ?";
            files.extend(self.rows(sql, candidate, |row| Ok(FileId(row.get(0)?)))?);
        }
        files.sort_unstable();
        Ok(files)
    }
}

#[test]
fn dependents_are_those_of_each_file_s_latest_lookups() {
    let (store, mut random) = (Store::in_memory().unwrap(), fastrand::Rng::with_seed(1));
    store.begin_write().unwrap();
    store.reset(1).unwrap();
    let pool = Vec::from_iter((0..40_000).map(|_| random.u32(..)));
    let mut latest = std::collections::BTreeMap::new();
    for _ in 0..120 {
        let (file, count) = (FileId(random.u32(1..40)), random.usize(..12_000));
        let keys = random.choose_multiple(pool.iter().copied(), count);
        store.remove_lookups(file).unwrap();
        store.add_lookups(file, &keys).unwrap();
        store.batch_lookups().unwrap();
        latest.insert(file, keys);
        let asked = FxHashSet::from_iter((0..2).map(|_| pool[random.usize(..pool.len())]));
        let expected = latest.iter().filter(|(_, keys)| keys.iter().any(|key| asked.contains(key)));
        assert_eq!(
            store.dependents(&asked).unwrap(),
            Vec::from_iter(expected.map(|(file, _)| *file))
        );
    }
    assert!(store.rows("SELECT 1 FROM batched", [], |_| Ok(())).unwrap().len() > 1);
}
