//! The commands that are about models.

use graphflow_error::Result;
use graphflow_host::Requester;
use graphflow_llm_tasks::{DownloadRequest, EnrichRequest, Replace};

use super::Invocation;
use crate::args::models::{Enrich, Model, Route};

impl Invocation {
    pub(super) fn enrich(
        &self,
        Enrich { limit, path, redo, force, batch_size }: Enrich,
    ) -> Result<()> {
        self.bar.stop_gently_on_signals()?;
        let replace = match (redo, force) {
            (_, true) => Replace::All,
            (true, _) => Replace::OtherModels,
            _ => Replace::Nothing,
        };
        let request =
            EnrichRequest { limit, path, replace, batch_size, ..EnrichRequest::default() };
        let report = self.workspace()?.models().enrich(&request, &self.bar)?;
        self.answer(&report, &report)?;
        report.check()
    }

    pub(super) fn model(&self, Model::Download { name, url, sha256, force }: Model) -> Result<()> {
        let request = DownloadRequest { model: name, url, sha256, force, target_path: None };
        let download = request.run(&self.settings(), Requester::User, &self.bar)?;
        self.answer(&download, &download)
    }

    pub(super) fn route(&self, Route::Diagnose { no_probe }: Route) -> Result<()> {
        // It reads no source, so it works outside any project too.
        let workspace = match self.global.root {
            None => self.workspace().or_else(|_| self.workspace_at(Some(".".into()))),
            Some(_) => self.workspace(),
        };
        let diagnosis = workspace?.models().diagnose(!no_probe)?;
        self.answer(&diagnosis, &diagnosis)
    }
}
