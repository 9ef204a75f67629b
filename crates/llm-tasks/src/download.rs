//! Who may download which model, and where to.

use std::path::{Path, PathBuf};

use graphflow_config::models_folder;
use graphflow_error::{Context, Result, ensure};
use graphflow_host::{Requester, Settings};
use graphflow_llm::download::{Download, embedding_model, is_model_name};
use graphflow_monitor::{Monitor, Phase, Progress};

use crate::Models;
use crate::providers::{OFFLINE, Provider, given, user_path};
use crate::routes::{self, Use};

#[derive(Debug, Default)]
pub struct DownloadRequest {
    /// Otherwise the offline model that the config chooses.
    pub model: Option<String>,
    pub url: Option<String>,
    pub sha256: Option<String>,
    pub target_path: Option<String>,
    pub force: bool,
}

impl DownloadRequest {
    /// No repository's config has a say in it.
    pub fn run(
        &self,
        settings: &Settings,
        requester: Requester,
        monitor: &dyn Monitor,
    ) -> Result<Download> {
        let (config, models) =
            (graphflow_config::load_own(settings.config.as_deref())?, models_folder()?);
        let provider = Provider::named(&config, OFFLINE);
        let (own, mut gguf) = (provider.gguf(None), provider.gguf(given(&self.model)));
        if requester == Requester::Agent {
            let keys = &provider.keys;
            ensure!(
                (gguf == own && keys.auto_download_model == Some(true))
                    || keys.allowed_models.contains(&gguf.name),
                "the user's own config does not allow this model; they can run `graphflow model download`, or add it to providers.openbmb.allowedModels in ~/.graphflow.config.json"
            );
            ensure!(
                given(&self.url).is_none_or(|url| Some(url) == gguf.url),
                "`url` must be left out, or be providers.openbmb.modelUrl of the user's own config"
            );
        }
        let progress = |done: u64, total: u64| {
            let [done, total] = [done, total].map(|bytes| (bytes >> 20) as usize);
            monitor.progress(Progress { phase: Phase::Fetching, done, total });
            !monitor.is_cancelled()
        };
        if is_model_name(&gguf.name) {
            ensure!(
                [&self.url, &self.sha256, &self.target_path]
                    .into_iter()
                    .all(|own| given(own).is_none()),
                "an embedding model takes no URL, checksum or target"
            );
            return Ok(embedding_model(&gguf.name, &models, self.force, &progress)?);
        }
        let usual = gguf.path_in(&models)?;
        // A file of the user's own is never replaced by a model that has another name.
        let configured = provider.keys.model_path.as_ref().filter(|_| gguf == own);
        let configured =
            configured.and_then(|path| inside(&models, &user_path(Path::new(""), path)).ok());
        let is_free =
            |path: &PathBuf| !path.exists() || (!self.force && given(&self.model).is_none());
        let target = match given(&self.target_path) {
            Some(path) => inside(&models, &user_path(&models, &path))?,
            None => configured.filter(is_free).unwrap_or(usual.clone()),
        };
        // Otherwise an agent could put an allowed model in another's place.
        ensure!(
            requester == Requester::User
                || given(&self.target_path).is_none()
                || target == usual
                || !target.exists(),
            "`targetPath` is taken; leave it out"
        );
        if let Some(url) = given(&self.url).filter(|url| Some(url) != gguf.url.as_ref()) {
            (gguf.url, gguf.sha256) = (Some(url), None);
        }
        gguf.sha256 = match requester {
            Requester::User => given(&self.sha256).or(gguf.sha256),
            Requester::Agent => gguf.sha256.or(given(&self.sha256)),
        };
        Ok(gguf.download(&target, self.force, &progress)?)
    }
}

fn inside(models: &Path, path: &Path) -> Result<PathBuf> {
    let real = |path: &Path| graphflow_files::resolve(models, path);
    let target = real(path).filter(|target| {
        real(models).is_some_and(|models| target.starts_with(models))
            && target.extension().is_some_and(|extension| extension == "gguf")
    });
    target.with_context(|| {
        format!("a model is downloaded only to a .gguf file in {}", models.display())
    })
}

impl Models {
    /// Fetches the offline model, if summaries are about to need it and the user has allowed that.
    pub(crate) fn download_if_allowed(&self, monitor: &dyn Monitor) -> Result<()> {
        let own = graphflow_config::load_own(self.host.settings().config.as_deref())?;
        let chain = routes::for_use(&self.host.config()?, self.host.root(), Use::Enrichment);
        let missing = chain.routes.first().filter(|route| route.lacks_its_model());
        if let Some(route) = missing
            .filter(|_| Provider::named(&own, OFFLINE).keys.auto_download_model == Some(true))
        {
            DownloadRequest { target_path: Some(route.place()), ..DownloadRequest::default() }
                .run(self.host.settings(), Requester::Agent, monitor)?;
        }
        Ok(())
    }
}
