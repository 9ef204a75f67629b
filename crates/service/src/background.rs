//! The work that a process which stays does between questions.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use graphflow_error::Result;
use graphflow_host::Purpose;
use graphflow_index::{Mode, Watching};
use graphflow_monitor::{Monitor, Silent, notice};

use crate::Workspace;
use crate::reports::IndexReport;

/// A burst of changes is over after this long without one. A question never waits for that.
const QUIET: Duration = Duration::from_millis(250);
const LONGEST_BURST: Duration = Duration::from_secs(5);
/// How often `index --watch` lists a tree that it cannot watch.
const POLL: Duration = Duration::from_secs(2);

/// Reading the caches again costs a question a few milliseconds, and many servers may be waiting.
const IDLE: Duration = Duration::from_secs(20);

/// Its threads end when this is dropped.
pub(crate) struct Background {
    pub on_change: SyncSender<()>,
    /// Whether the user asked to watch, whatever the config says.
    pub must_watch: bool,
    /// Each wakes a job that follows the index.
    followers: [SyncSender<()>; 4],
}

impl Background {
    pub fn catch_up_soon(&self) {
        self.followers.iter().for_each(|observer| _ = observer.try_send(()));
    }
}

fn wait_for_quiet(changes_seen: &Receiver<()>) {
    let started = Instant::now();
    while started.elapsed() < LONGEST_BURST && changes_seen.recv_timeout(QUIET).is_ok() {}
}

impl Workspace {
    /// For a server: from now on it follows saves, and does the slower work, in the background.
    pub fn stay_resident(self) -> Workspace {
        self.on_each(self.start_background(false), |workspace, changes_seen| {
            wait_for_quiet(changes_seen);
            workspace.host().with_current(Purpose::Index(Mode::Follow, None), &Silent, |_| Ok(()))
        });
        self
    }

    /// Indexes, and then follows changes for ever. `show` gets the first update and each that did work.
    pub fn watch(
        &self,
        mode: Mode,
        monitor: &dyn Monitor,
        mut show: impl FnMut(IndexReport) -> Result<()>,
    ) -> Result<()> {
        let changes_seen = self.start_background(true);
        let first = self.index(mode, monitor)?;
        let mut is_watching = matches!(first.watcher, Watching::On { .. });
        show(first)?;
        loop {
            if changes_seen.recv_timeout(if is_watching { Duration::MAX } else { POLL }).is_ok() {
                wait_for_quiet(&changes_seen);
            }
            let report = self.index(Mode::Follow, &Silent);
            let report = report.map_err(|error| notice(format!("{error:#}"))).ok();
            is_watching =
                report.as_ref().is_some_and(|report| matches!(report.watcher, Watching::On { .. }));
            report.filter(IndexReport::did_work).map_or(Ok(()), &mut show)?;
        }
    }

    /// Returns the receiver of the watcher's changes.
    fn start_background(&self, must_watch: bool) -> Receiver<()> {
        let [
            (on_change, changes_seen),
            (embed, requests),
            (enrich, changes),
            (learn, commits),
            (rest, uses),
        ] = [(); 5].map(|()| sync_channel(1));
        self.on_each(requests, |workspace, _| workspace.vectors().embed(&Silent).map(drop));
        self.on_each(changes, |workspace, _| {
            workspace.models().enrich_after_index(&Silent).map(drop)
        });
        self.on_each(commits, |workspace, _| {
            workspace.team().sync_if_due();
            workspace
                .learning()
                .read_history()
                .and_then(|_| workspace.compat().update_graph_file(&Silent))
        });
        let shared = Arc::downgrade(&self.shared);
        std::thread::spawn(move || {
            while uses.recv().is_ok() {
                while uses.recv_timeout(IDLE).is_ok() {}
                shared.upgrade().inspect(|shared| shared.release());
            }
        });
        self.shared.background.get_or_init(|| Background {
            on_change,
            must_watch,
            followers: [embed, enrich, learn, rest],
        });
        changes_seen
    }

    /// Runs `job` on a thread each time that it is woken, for as long as the workspace lives.
    fn on_each(&self, wakes: Receiver<()>, job: fn(&Workspace, &Receiver<()>) -> Result<()>) {
        let shared = Arc::downgrade(&self.shared);
        std::thread::spawn(move || {
            let next = || {
                wakes.recv_timeout(IDLE).ok().or_else(|| {
                    shared.upgrade()?.release_thread();
                    wakes.recv().ok()
                })
            };
            for shared in std::iter::from_fn(next).map_while(|()| shared.upgrade()) {
                job(&Workspace { shared }, &wakes)
                    .unwrap_or_else(|error| notice(format!("{error:#}")));
            }
        });
    }
}
