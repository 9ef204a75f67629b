//! Finds the files that have a key, in time that does not grow with the project. It serves the
//! terms of their text, and the lookups that resolving them made.
//!
//! A few files' keys are kept by file, so that an edit writes one row. Once there are many, they
//! move to a batch that is ordered by key. A batch never changes, but for its set of files.

use graphflow_graph::FileId;
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::rows;
use crate::encoding::{append, items, take};
use crate::files::blob;
use crate::schema::Part;
use crate::{Result, Store};

/// Searching this many takes some microseconds.
const MAX_RECENT_KEYS: usize = 16_000;
const MAX_PENDING_BYTES: usize = 48 << 20;
/// A batch has one row for each value of a key's last bits. The next 32 tell keys apart.
const BUCKET_BITS: u32 = 10;

/// The start of its tables' names.
pub(crate) fn prefix(part: Part) -> &'static str {
    match part {
        Part::Content => "terms",
        Part::Derived => "lookups",
    }
}

/// `keys` are sorted, of 8 bytes each. `files` has a bit for each file that the batch still speaks
/// for. A bucket's `id` is its batch and its number.
pub(crate) fn schema(part: Part) -> String {
    let name = prefix(part);
    format!(
        "CREATE TABLE IF NOT EXISTS {name}_recent (file INTEGER PRIMARY KEY, keys BLOB NOT NULL, vals BLOB NOT NULL);
         CREATE TABLE IF NOT EXISTS {name}_batches (batch INTEGER PRIMARY KEY, files BLOB NOT NULL);
         CREATE TABLE IF NOT EXISTS {name}_buckets (id INTEGER PRIMARY KEY, entries BLOB NOT NULL);"
    )
}

pub(crate) trait Value: Copy + Serialize + DeserializeOwned {}
impl<V: Copy + Serialize + DeserializeOwned> Value for V {}

/// A key's bucket, and the rest of it.
fn split(key: u64) -> (u32, u32) {
    (key as u32 % (1 << BUCKET_BITS), (key >> BUCKET_BITS) as u32)
}

fn joined((bucket, rest): (u32, u32)) -> u64 {
    u64::from(bucket) << 32 | u64::from(rest)
}

fn has_bit(bits: &[u8], file: u32) -> bool {
    bits.get(file as usize / 8).is_some_and(|byte| byte >> (file % 8) & 1 == 1)
}

/// What was added and not yet written. For each bucket, the rest of a key, its file and its value.
pub(crate) struct Pending<V> {
    buckets: Vec<Vec<(u32, u32, V)>>,
    count: usize,
}

impl<V> Default for Pending<V> {
    fn default() -> Self {
        Pending { buckets: Vec::new(), count: 0 }
    }
}

impl<V: Value> Pending<V> {
    fn push(&mut self, (bucket, rest): (u32, u32), file: u32, value: V) {
        if self.buckets.is_empty() {
            self.buckets.resize(1 << BUCKET_BITS, Vec::new());
        }
        self.buckets[bucket as usize].push((rest, file, value));
        self.count += 1;
    }

    pub fn add(
        &mut self,
        (store, part): (&Store, Part),
        file: FileId,
        entries: impl IntoIterator<Item = (u64, V)>,
    ) -> Result<()> {
        entries.into_iter().for_each(|(key, value)| self.push(split(key), file.0, value));
        if self.count * size_of::<(u32, u32, V)>() > MAX_PENDING_BYTES {
            std::mem::take(self).write(store, part)?;
        }
        Ok(())
    }

    pub fn write(self, store: &Store, part: Part) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let sql = format!("SELECT ifnull(sum(length(keys)), 0) / 8 FROM {}_recent", prefix(part));
        let recent: usize = store.db.prepare_cached(&sql)?.query_row([], |row| row.get(0))?;
        match recent + self.count > MAX_RECENT_KEYS {
            true => self.write_batch(store, part),
            false => self.write_recent(store, part),
        }
    }

    fn write_recent(self, store: &Store, part: Part) -> Result<()> {
        let mut all = Vec::new();
        for (bucket, entries) in (0..).zip(self.buckets) {
            all.extend(
                entries
                    .into_iter()
                    .map(|(rest, file, value)| (file, joined((bucket, rest)), value)),
            );
        }
        all.sort_unstable_by_key(|&(file, key, _)| (file, key));
        let mut insert =
            store.writing(&format!("INSERT INTO {}_recent VALUES (?, ?, ?)", prefix(part)))?;
        for own in all.chunk_by(|a, b| a.0 == b.0) {
            let keys = Vec::from_iter(own.iter().flat_map(|entry| entry.1.to_be_bytes()));
            insert.execute((
                own[0].0,
                keys,
                own.iter().map(|entry| entry.2).fold(Vec::new(), append),
            ))?;
        }
        Ok(())
    }

    /// A bucket holds, for each key, the step from the one before and the bytes of its files. Those
    /// are each a step too, and a value.
    fn write_batch(mut self, store: &Store, part: Part) -> Result<()> {
        let name = prefix(part);
        store.rows(&format!("SELECT file, keys, vals FROM {name}_recent"), [], |row| {
            let (file, mut values) = (row.get(0)?, blob(row, 2)?);
            for &key in blob(row, 1)?.as_chunks().0 {
                let key = u64::from_be_bytes(key);
                self.push(((key >> 32) as u32, key as u32), file, take(&mut values)?);
            }
            Ok(())
        })?;
        store.run(&format!("DELETE FROM {name}_recent"), [])?;

        let (batch, mut bits, mut files) = (store.next_batch(part)?, Vec::new(), Vec::new());
        let mut insert =
            store.writing(&format!("INSERT INTO {name}_buckets VALUES (? << 32 | ?, ?)"))?;
        for (number, mut entries) in (0..).zip(self.buckets) {
            entries
                .sort_unstable_by_key(|&(rest, file, _)| u64::from(rest) << 32 | u64::from(file));
            let (mut bytes, mut last_key) = (Vec::new(), 0);
            for same in entries.chunk_by(|a, b| a.0 == b.0) {
                let mut last_file = 0;
                for &(_, file, value) in same {
                    files = append(files, (file - std::mem::replace(&mut last_file, file), value));
                    bits.resize(bits.len().max(file as usize / 8 + 1), 0u8);
                    bits[file as usize / 8] |= 1 << (file % 8);
                }
                bytes = append(
                    bytes,
                    (same[0].0 - std::mem::replace(&mut last_key, same[0].0), files.len()),
                );
                bytes.append(&mut files);
            }
            insert.execute((batch, number, bytes))?;
        }
        store.run(&format!("INSERT INTO {name}_batches VALUES (?, ?)"), (batch, bits))
    }
}

impl Store {
    /// It follows the layer's batches too, so that the two can be merged.
    fn next_batch(&self, part: Part) -> Result<i64> {
        let sql = format!("SELECT ifnull(max(batch), 0) + 1 FROM {}_batches", prefix(part));
        let next = |db: &Connection| db.query_row(&sql, [], |row| row.get::<_, i64>(0));
        let in_layer = self.layers.borrow().open[part as usize]
            .as_ref()
            .map_or(Ok(0), |open| next(&open.db))?;
        Ok(in_layer.max(next(&self.db)?))
    }

    pub(crate) fn remove_keys(&self, part: Part, file: FileId) -> Result<()> {
        let name = prefix(part);
        if self.writing(&format!("DELETE FROM {name}_recent WHERE file = ?"))?.execute([file.0])?
            > 0
        {
            return Ok(());
        }
        let holding =
            self.rows(&format!("SELECT batch, files FROM {name}_batches"), [], |row| {
                let (batch, bits): (i64, _) = (row.get(0)?, blob(row, 1)?);
                Ok(has_bit(bits, file.0).then(|| (batch, bits.to_vec())))
            })?;
        for (batch, mut bits) in holding.into_iter().flatten() {
            bits[file.0 as usize / 8] ^= 1 << (file.0 % 8);
            if bits.iter().any(|&byte| byte != 0) {
                self.run(
                    &format!("UPDATE {name}_batches SET files = ? WHERE batch = ?"),
                    (bits, batch),
                )?;
            } else {
                self.run(&format!("DELETE FROM {name}_batches WHERE batch = ?"), [batch])?;
                self.run(
                    &format!(
                        "DELETE FROM {name}_buckets WHERE id >= ?1 << 32 AND id < (?1 + 1) << 32"
                    ),
                    [batch],
                )?;
            }
        }
        Ok(())
    }

    /// Visits each file once for each of `keys` that it has.
    pub(crate) fn find_keys<V: Value>(
        &self,
        part: Part,
        keys: impl IntoIterator<Item = u64>,
        mut visit: impl FnMut(FileId, V),
    ) -> Result<()> {
        let mut keys = Vec::from_iter(keys.into_iter().map(split));
        keys.sort_unstable();
        if let Some(open) = &self.layers.borrow().open[part as usize] {
            find(&open.db, part, &keys, &mut |file, value| {
                if !open.replaced.contains(&file) {
                    visit(file, value);
                }
            })?;
            if open.replaced.is_empty() {
                return Ok(());
            }
        }
        find(&self.db, part, &keys, &mut visit)
    }
}

/// `keys` are sorted.
fn find<V: Value>(
    db: &Connection,
    part: Part,
    keys: &[(u32, u32)],
    visit: &mut impl FnMut(FileId, V),
) -> Result<()> {
    let name = prefix(part);
    rows(db, &format!("SELECT file, keys, vals FROM {name}_recent"), [], |row| {
        let own = blob(row, 1)?.as_chunks().0;
        for at in keys.iter().filter_map(|&key| own.binary_search(&joined(key).to_be_bytes()).ok())
        {
            let mut values = blob(row, 2)?;
            (0..at).try_for_each(|_| take::<V>(&mut values).map(drop))?;
            visit(FileId(row.get(0)?), take(&mut values)?);
        }
        Ok(())
    })?;
    let sql = format!(
        "SELECT entries, files FROM {name}_batches CROSS JOIN {name}_buckets ON id = batch << 32 | ?"
    );
    for wanted in keys.chunk_by(|a, b| a.0 == b.0) {
        rows(db, &sql, [wanted[0].0], |row| {
            let (mut rest, bits, mut key) = (blob(row, 0)?, blob(row, 1)?, 0u32);
            while !rest.is_empty() && key <= wanted[wanted.len() - 1].1 {
                let (step, entries): (u32, &[u8]) = take(&mut rest)?;
                key = key.wrapping_add(step);
                if wanted.binary_search_by_key(&key, |one| one.1).is_ok() {
                    let mut file = 0u32;
                    for entry in items::<(u32, V)>(entries) {
                        let (step, value) = entry?;
                        file = file.wrapping_add(step);
                        if has_bit(bits, file) {
                            visit(FileId(file), value);
                        }
                    }
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_key_s_files_are_those_whose_latest_version_has_it() {
    let (store, mut random) = (Store::in_memory().unwrap(), fastrand::Rng::with_seed(1));
    store.begin_write(1).unwrap();
    store.reset(1).unwrap();
    let pool = Vec::from_iter((0..6_000).map(|_| random.u64(..)));
    let mut latest = std::collections::BTreeMap::new();
    for round in 0..120 {
        let (file, count) = (FileId(random.u32(1..40)), random.usize(..3_000));
        let keys = random.choose_multiple(pool.iter().copied(), count);
        store.remove_keys(Part::Content, file).unwrap();
        let mut pending = Pending::default();
        pending
            .add((&store, Part::Content), file, keys.iter().map(|&key| (key, key ^ round)))
            .unwrap();
        pending.write(&store, Part::Content).unwrap();
        latest.insert(file, (keys, round));

        let (asked, mut found) = (random.choose_multiple(pool.iter().copied(), 2), Vec::new());
        store
            .find_keys(Part::Content, asked.clone(), |file, value: u64| found.push((file, value)))
            .unwrap();
        let expected = latest.iter().flat_map(|(&file, (keys, round))| {
            asked.iter().filter(|key| keys.contains(key)).map(move |key| (file, key ^ round))
        });
        let mut expected = Vec::from_iter(expected);
        [&mut found, &mut expected].into_iter().for_each(|all| all.sort_unstable());
        assert_eq!(found, expected);
    }
    let batches = store
        .rows("SELECT batch FROM terms_batches", [], |row| Ok(row.get::<_, usize>(0)?))
        .unwrap();
    assert!(
        batches.len() > 1 && batches.last() > Some(&batches.len()),
        "emptied batches go: {batches:?}"
    );
}
