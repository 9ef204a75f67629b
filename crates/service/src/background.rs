//! The work that a process which stays does between questions.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Weak};

use graphflow_index::{Monitor, Progress};

use crate::workspace::Shared;
use crate::{Workspace, notice};

/// Its thread ends when this is dropped.
pub(crate) struct Background {
    embed: SyncSender<()>,
}

struct Silent;

impl Monitor for Silent {
    fn progress(&self, _: Progress) {}
}

impl Background {
    pub fn embed_soon(&self) {
        _ = self.embed.try_send(());
    }
}

/// Runs `job` once for each time that it is woken while idle, for as long as the workspace lives.
fn worker(shared: Weak<Shared>, job: fn(&Workspace) -> anyhow::Result<()>) -> SyncSender<()> {
    let (sender, receiver) = sync_channel(1);
    std::thread::spawn(move || {
        for shared in receiver.iter().map_while(|()| shared.upgrade()) {
            job(&Workspace { shared }).unwrap_or_else(|error| notice(format!("{error:#}")));
        }
    });
    sender
}

impl Workspace {
    /// For a server: from now on, vectors are made in the background and no question waits for them.
    pub fn stay_resident(self) -> Workspace {
        let embed = |workspace: &Workspace| workspace.embed(&Silent).map(drop);
        self.shared
            .background
            .get_or_init(|| Background { embed: worker(Arc::downgrade(&self.shared), embed) });
        self
    }

    pub(crate) fn is_resident(&self) -> bool {
        self.shared.background.get().is_some()
    }
}
