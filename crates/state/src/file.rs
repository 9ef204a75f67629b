//! Creates, opens, backs up and restores the file.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::backup::Backup;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::{Error, Memory, Result};

const FIRST_FORMAT: usize = 4;
/// The first makes the schema, and each other migrates the one before. Only ever add to this.
const FORMATS: [&str; 2] = [include_str!("format-4.sql"), include_str!("format-5.sql")];
/// For each megabyte, how long after one backup the next is due. A small file is always backed up.
const BACKUP_INTERVAL: Duration = Duration::from_secs(10);
/// The least, for a run that is under way.
const BUSY_BACKUP_INTERVAL: Duration = Duration::from_secs(600);

/// What [`restore`] did.
pub struct Restored {
    /// Of the backup. `None` if there was none, and the file starts empty.
    pub time: Option<SystemTime>,
    /// Where the damaged file now is.
    pub damaged: Option<PathBuf>,
}

fn backup_of(file: &Path) -> PathBuf {
    file.with_extension("backup.db")
}

fn format(db: &Connection) -> Result<usize> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn migrate(db: &mut Connection) -> Result<()> {
    if format(db)? != FIRST_FORMAT + FORMATS.len() - 1 {
        let write = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let done = (format(&write)? + 1).saturating_sub(FIRST_FORMAT);
        for step in FORMATS.get(done..).ok_or(Error::NewerFormat)? {
            write.execute_batch(step)?;
        }
        write.commit()?;
    }
    Ok(())
}

/// The file appears whole, so an empty one is always a damaged one. Only its owner can read it,
/// since a workflow's data may hold secrets.
fn create(file: &Path) -> Result<()> {
    let new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?.into_temp_path();
    migrate(&mut Connection::open(&new)?)?;
    match new.persist_noclobber(file) {
        Err(_) if file.exists() => Ok(()),
        placed => Ok(placed.map_err(|error| error.error)?),
    }
}

fn connect(file: &Path, busy_timeout: Duration) -> Result<Connection> {
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE - OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(file, flags)?;
    db.busy_timeout(busy_timeout)?;
    // There, a watcher or a virus scanner that looks at the journal can make deleting it fail.
    if cfg!(windows) {
        db.pragma_update(None, "journal_mode", "TRUNCATE")?;
    }
    match format(&db)? {
        FIRST_FORMAT.. => Ok(db),
        _ => Err(Error::Damaged("it is empty, or another program's".to_owned())),
    }
}

fn check(db: &Connection) -> Result<()> {
    match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?.as_str() {
        "ok" => Ok(()),
        _ => Err(Error::Damaged("some of its pages are wrong".to_owned())),
    }
}

/// In one transaction of `to`, which stays as it was if that fails.
fn copy(from: &Connection, to: &mut Connection) -> Result<()> {
    Ok(Backup::new(from, to)?.step(-1).map(drop)?)
}

/// Puts the backup in the place of a damaged or missing file. A sound file is left alone.
pub fn restore(file: &Path) -> Result<Restored> {
    let sound =
        |file: &Path| connect(file, Duration::from_secs(5)).and_then(|db| check(&db).map(|()| db));
    let mut damaged = None;
    if file.exists() {
        match sound(file) {
            Ok(_) => return Err(Error::NotDamaged),
            Err(Error::Damaged(_)) => {}
            Err(other) => return Err(other),
        }
        let aside = file.with_extension(format!("damaged-{}.db", crate::now()));
        std::fs::rename(file, damaged.insert(aside))?;
    }
    let backup = backup_of(file);
    let Ok(saved) = sound(&backup) else { return Ok(Restored { time: None, damaged }) };
    create(file)?;
    copy(&saved, &mut connect(file, Duration::from_secs(5))?)?;
    Ok(Restored { time: Some(backup.metadata()?.modified()?), damaged })
}

impl Memory {
    /// `checkout` is `worktree:scope`, or a scope. Only its runs, and what was learned in that
    /// scope, can be seen through it.
    pub fn open(file: &Path, checkout: String, busy_timeout: Duration) -> Result<Memory> {
        if !file.exists() {
            create(file)?;
        }
        Memory::on(connect(file, busy_timeout)?, Some(file.to_owned()), checkout)
    }

    /// A database that lasts for as long as one connection of that `name` is open.
    pub fn in_process(name: &str, checkout: String, busy_timeout: Duration) -> Result<Memory> {
        let db = Connection::open(format!("file:/{name}?vfs=memdb"))?;
        db.busy_timeout(busy_timeout)?;
        Memory::on(db, None, checkout)
    }

    fn on(mut db: Connection, file: Option<PathBuf>, checkout: String) -> Result<Memory> {
        db.execute_batch(
            "PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON",
        )?;
        migrate(&mut db)?;
        let mut memory =
            Memory { db, file, checkout, is_backup_wanted: false.into(), remote: None };
        memory.follow_alias()?;
        Ok(memory)
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        check(&self.db)
    }

    pub(crate) fn back_up(&self) -> Result<()> {
        let Some(backup) = self.file.as_deref().map(backup_of) else { return Ok(()) };
        self.check()?;
        let is_damaged = || matches!(connect(&backup, Duration::ZERO), Err(Error::Damaged(_)));
        if backup.is_symlink() || (backup.exists() && is_damaged()) {
            std::fs::remove_file(&backup)?;
        }
        if !backup.exists() {
            create(&backup)?;
        }
        copy(&self.db, &mut connect(&backup, Duration::from_secs(1))?)
    }

    fn is_backup_due(&self, file: &Path) -> bool {
        let megabytes = file.metadata().map_or(0, |own| own.len() >> 20) as u32;
        let least = if self.is_backup_wanted.get() { Duration::ZERO } else { BUSY_BACKUP_INTERVAL };
        let age =
            backup_of(file).metadata().ok().and_then(|old| old.modified().ok()?.elapsed().ok());
        age.is_none_or(|age| age >= least.max(BACKUP_INTERVAL * megabytes))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.db.total_changes() > 0
            && self.file.as_deref().is_some_and(|file| self.is_backup_due(file))
            && let Err(error) = self.back_up()
        {
            tracing::warn!("no backup of memory.db was made: {error}");
        }
    }
}
