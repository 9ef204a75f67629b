//! Learns from the system which paths were touched, and knows when it cannot be sure.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use graphflow_files::is_shared;
use graphflow_store::Location;
use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode,
    Watcher as _,
};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use crate::walk::INTERNAL;

/// inotify watches one folder at a time. Elsewhere, one watch covers the tree.
const IS_BY_FOLDER: bool = cfg!(target_os = "linux");
/// FSEvents can deliver a marker before an earlier write when the disk is busy. So on macOS, a
/// marker proves only that nothing changed, and only after this long with no event.
const QUIET: Option<Duration> =
    if cfg!(target_os = "macos") { Some(Duration::from_secs(2)) } else { None };
/// Even that is no guarantee, so it is not relied on where listing the tree is about as quick.
const FEW_FOLDERS: usize = 300;
/// With more paths than this, listing the tree is quicker.
const MAX_TOUCHED: usize = 4_096;
/// How the name of any watcher's marker starts.
const MARKER: &str = "graphflow-marker-";
const MARKER_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Watcher {
    system: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    markers: PathBuf,
    /// Whether a marker takes the same queue as every write.
    is_ordered: bool,
    quiet: Option<Duration>,
    inbox: Arc<Inbox>,
}

pub(crate) enum Touched {
    /// Nothing else changed in the watched folders.
    Only(FxHashSet<PathBuf>),
    Anything,
    /// Watches may be gone too, so the watcher must be replaced.
    Lost,
}

#[derive(Default)]
struct Inbox {
    events: Mutex<Events>,
    changed: Condvar,
}

#[derive(Default)]
struct Events {
    touched: FxHashSet<PathBuf>,
    is_lost: bool,
    /// By its name, since a system may spell its folder in another way.
    awaited_marker: Option<String>,
    last_change: Option<Instant>,
}

impl Watcher {
    /// Sends to `on_change` on each change outside the index.
    pub fn start(
        root: &Path,
        location: &Location,
        on_change: SyncSender<()>,
    ) -> notify::Result<Self> {
        let (inbox, markers) = (Arc::<Inbox>::default(), location.markers());
        // Nothing is known of the time before.
        inbox.events.lock().last_change = Some(Instant::now());
        let handler = {
            let (inbox, markers, own) = (inbox.clone(), markers.clone(), location.files());
            let root = root.to_owned();
            move |event| {
                let is_own = |path: &Path| {
                    let folders = path.parent().and_then(|folder| folder.strip_prefix(&root).ok());
                    own.iter().any(|own| own == path)
                        || folders
                            .into_iter()
                            .flatten()
                            .any(|name| INTERNAL.iter().any(|own| name == *own))
                };
                if inbox.receive(event, &markers, is_own) {
                    _ = on_change.try_send(());
                }
            }
        };
        // A file that was written through a memory map shows only when it is closed.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(kinds);
        let mut system = RecommendedWatcher::new(handler, config)?;
        let is_ordered = IS_BY_FOLDER || (markers.starts_with(root) && !is_shared(root));
        if is_ordered {
            std::fs::create_dir(&markers)
                .or_else(|error| if markers.is_dir() { Ok(()) } else { Err(error) })?;
        }
        if IS_BY_FOLDER {
            system.watch(&markers, RecursiveMode::NonRecursive)?;
        } else {
            system.watch(root, RecursiveMode::Recursive)?;
            // Wine watches only the folders that are opened, from the top down.
            let inner = Vec::from_iter(
                markers.ancestors().take_while(|folder| is_ordered && *folder != root),
            );
            inner.into_iter().rev().try_for_each(|folder| folder.read_dir().map(drop))?;
        }
        Ok(Watcher { system, folders: BTreeSet::new(), markers, is_ordered, quiet: QUIET, inbox })
    }

    pub fn folder_count(&self) -> usize {
        self.folders.len()
    }

    /// To be called before `folder` is listed, so that no write falls between the two.
    pub fn add(&mut self, folder: &Path) -> notify::Result<()> {
        if self.folders.contains(folder) {
            return Ok(());
        }
        if !IS_BY_FOLDER {
            self.is_ordered &= !is_shared(folder);
            self.folders.insert(folder.to_owned());
            return Ok(());
        }
        if is_shared(folder) {
            return Err(notify::Error::generic("other machines can write to this file system"));
        }
        match self.system.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => _ = self.folders.insert(folder.to_owned()),
            // Its parent's watch tells of a folder that is gone, or that becomes readable.
            Err(error) if matches!(error.kind, ErrorKind::PathNotFound) => {}
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Path) -> bool) {
        for folder in self.folders.extract_if(.., |folder| !is_kept(folder)) {
            if IS_BY_FOLDER {
                _ = self.system.unwatch(&folder);
            }
        }
    }

    /// Takes what was touched before this call, by sending a marker through the same queue.
    pub fn take(&mut self) -> Touched {
        if !self.is_ordered || (self.quiet.is_some() && self.folders.len() < FEW_FOLDERS) {
            let mut events = self.inbox.events.lock();
            *events = Events { last_change: events.last_change, ..Events::default() };
            return Touched::Anything;
        }
        let name = format!("{MARKER}{}", fastrand::u64(..));
        let marker = self.markers.join(&name);
        self.inbox.events.lock().awaited_marker = Some(name);
        if File::create_new(&marker).and_then(|_| std::fs::remove_file(&marker)).is_err() {
            return Touched::Lost;
        }
        let mut events = self.inbox.events.lock();
        let is_pending = |events: &mut Events| events.awaited_marker.is_some() && !events.is_lost;
        let waited = self.inbox.changed.wait_while_for(&mut events, is_pending, MARKER_TIMEOUT);
        if waited.timed_out() || events.is_lost {
            return Touched::Lost;
        }
        let mut touched = std::mem::take(&mut events.touched);
        if let Some(quiet) = self.quiet {
            let is_quiet = events.last_change.is_some_and(|last| last.elapsed() > quiet);
            return if is_quiet && touched.is_empty() {
                Touched::Only(touched)
            } else {
                Touched::Anything
            };
        }
        drop(events);
        if !IS_BY_FOLDER {
            if touched.iter().any(|path| self.may_be_alias(path)) {
                return Touched::Anything;
            }
            touched.retain(|path| {
                self.folders.contains(path)
                    || path.parent().is_some_and(|parent| self.folders.contains(parent))
            });
        }
        // A watch goes with its folder, and says nothing of another that takes its place.
        let folders: FxHashSet<&Path> =
            touched.iter().filter(|path| self.folders.contains(*path)).map(AsRef::as_ref).collect();
        if folders.is_empty() {
            return Touched::Only(touched);
        }
        self.retain(|folder| !folder.ancestors().any(|outer| folders.contains(outer)));
        Touched::Anything
    }

    /// Windows names a file as the writer did, which may be in other case or by its 8.3 name. Of a
    /// path that is gone, nobody can tell.
    fn may_be_alias(&self, path: &Path) -> bool {
        let Some(existing) = path.ancestors().find(|one| one.symlink_metadata().is_ok()) else {
            return true;
        };
        !dunce::canonicalize(existing).is_ok_and(|real| real == existing)
            || (existing != path && self.folders.contains(existing))
    }
}

impl Inbox {
    /// Returns whether the tree may have changed.
    fn receive(
        &self,
        event: notify::Result<Event>,
        markers: &Path,
        is_own: impl Fn(&Path) -> bool,
    ) -> bool {
        let (mut events, mut is_change) = (self.events.lock(), false);
        match event {
            Ok(event) if !event.need_rescan() => {
                for path in event.paths {
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    if name.starts_with(MARKER) {
                        events.awaited_marker.take_if(|awaited| *awaited == name);
                    } else if path == markers {
                        events.is_lost |= event.kind.is_remove();
                    } else if is_own(&path) {
                        // To look at it could keep Windows from deleting it.
                    } else if cfg!(windows)
                        && event.kind == EventKind::Modify(ModifyKind::Any)
                        && path.is_dir()
                    {
                        // A folder's own time changes with each file that it gains or loses.
                    } else {
                        is_change = true;
                        events.is_lost |= events.touched.len() >= MAX_TOUCHED;
                        if !events.is_lost {
                            events.touched.insert(path);
                        }
                    }
                }
            }
            _ => (events.is_lost, is_change) = (true, true),
        }
        if is_change {
            events.last_change = Some(Instant::now());
        }
        self.changed.notify_all();
        is_change
    }
}

/// The cause, and the cure where there is one.
pub(crate) fn describe(error: &notify::Error) -> String {
    match &error.kind {
        ErrorKind::MaxFilesWatch => {
            "the system's limit of watches is reached; raise fs.inotify.max_user_watches".to_owned()
        }
        ErrorKind::Io(error) => error.to_string(),
        _ => error.to_string(),
    }
}

#[test]
fn where_events_can_be_late_only_a_quiet_tree_is_trusted() {
    let folder = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(folder.path()).unwrap();
    let (location, (sender, changes)) =
        (Location::default_in(&root), std::sync::mpsc::sync_channel(1));
    location.make_folder().unwrap();
    let mut watcher = Watcher::start(&root, &location, sender).unwrap();
    for folder in (0..FEW_FOLDERS).map(|number| root.join(number.to_string())) {
        std::fs::create_dir(&folder).unwrap();
        watcher.add(&folder).unwrap();
    }
    watcher.add(&root).unwrap();
    watcher.quiet = Some(Duration::MAX);
    std::fs::write(root.join("a.py"), "").unwrap();
    changes.recv_timeout(Duration::from_secs(60)).unwrap();
    for _ in 0..2 {
        assert!(!matches!(watcher.take(), Touched::Only(_)));
    }
    watcher.quiet = Some(Duration::ZERO);
    let mut answers = std::iter::repeat_with(|| watcher.take()).take(100);
    assert!(answers.any(|touched| matches!(touched, Touched::Only(paths) if paths.is_empty())));
}
