//! The questions that have no target: routes, unused definitions and matching lines.

use graphflow_error::{Result, UsageError, ensure};
use graphflow_host::Purpose;
use graphflow_monitor::Monitor;
use graphflow_navigate::{Matches, Page, Pattern, Routes, Unused, grep, routes, unused};
use graphflow_snapshot::Snapshot;

use crate::Workspace;
use crate::questions::{budget, check_budget};

const MAX_PATTERN_BYTES: usize = 10_000;

#[derive(Debug, Default)]
pub struct ListRequest {
    pub path: Option<String>,
    pub max_tokens: Option<usize>,
    pub offset: usize,
    /// Whether the JSON also has the rows that the text has no room for.
    pub lists_all: bool,
}

impl Workspace {
    pub fn routes(&self, request: &ListRequest, monitor: &dyn Monitor) -> Result<Routes> {
        self.list(Purpose::Question, request, monitor, |snapshot, path, page| {
            Ok(routes(snapshot, path, page)?)
        })
    }

    pub fn unused(&self, request: &ListRequest, monitor: &dyn Monitor) -> Result<Unused> {
        self.list(Purpose::Question, request, monitor, |snapshot, path, page| {
            Ok(unused(snapshot, path, page)?)
        })
    }

    pub fn grep(
        &self,
        pattern: &Pattern,
        request: &ListRequest,
        monitor: &dyn Monitor,
    ) -> Result<Matches> {
        ensure!(!pattern.text.is_empty(), UsageError("the pattern is empty".to_owned()));
        ensure!(
            pattern.text.len() <= MAX_PATTERN_BYTES,
            UsageError(format!("the pattern is over {MAX_PATTERN_BYTES} bytes; give a part of it"))
        );
        ensure!(
            !(pattern.is_structural && (pattern.is_fixed || pattern.ignores_case)),
            UsageError(
                "a structural pattern is code, so it cannot also be fixed or ignore case"
                    .to_owned()
            )
        );
        self.list(Purpose::Search, request, monitor, |snapshot, path, page| {
            Ok(grep(snapshot, pattern, path, page)?)
        })
    }

    fn list<T>(
        &self,
        purpose: Purpose,
        request: &ListRequest,
        monitor: &dyn Monitor,
        answer: impl Fn(&Snapshot, Option<&str>, Page) -> Result<T>,
    ) -> Result<T> {
        let ListRequest { max_tokens, offset, lists_all, .. } = *request;
        check_budget(max_tokens)?;
        let path = request.path.as_deref().map(|path| self.host().relative(path));
        self.host().with_current(purpose, monitor, |current| {
            answer(
                &current.snapshot,
                path.as_deref(),
                Page { max_tokens: budget(max_tokens, current), offset, lists_all },
            )
        })
    }
}
