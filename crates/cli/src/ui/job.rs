//! The one long job that a viewer's server does at a time, and how far it is.

use std::sync::{Mutex, MutexGuard, PoisonError};

use graphflow_error::{Result, bail};
use graphflow_monitor::{Monitor, Progress};
use serde::Serialize;

#[derive(Default)]
pub(super) struct JobSlot(Mutex<Option<Report>>);

#[derive(Clone, Default, Serialize)]
pub(super) struct Report {
    title: &'static str,
    phase: String,
    done: usize,
    total: usize,
}

/// Frees the slot when it is dropped.
pub(super) struct Running<'r>(&'r JobSlot);

impl JobSlot {
    fn lock(&self) -> MutexGuard<'_, Option<Report>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn report(&self) -> Option<Report> {
        self.lock().clone()
    }

    pub fn start(&self, title: &'static str) -> Result<Running<'_>> {
        let mut slot = self.lock();
        if let Some(running) = &*slot {
            bail!("{} is under way; wait for it to end", running.title.to_lowercase());
        }
        *slot = Some(Report { title, ..Report::default() });
        Ok(Running(self))
    }
}

impl Monitor for Running<'_> {
    fn progress(&self, Progress { phase, done, total }: Progress) {
        if let Some(report) = &mut *self.0.lock() {
            *report = Report { title: report.title, phase: phase.to_string(), done, total };
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        *self.0.lock() = None;
    }
}
