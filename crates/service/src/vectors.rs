//! Search by meaning. Whatever goes wrong here, a question is still answered by its words.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use graphflow_context::Question;
use graphflow_graph::NodeId;
use graphflow_index::{Monitor, Phase, Progress};
use graphflow_models::Provider;
use graphflow_recall::Recall;
use graphflow_store::Location;
use parking_lot::Mutex;

use crate::config::Config;
use crate::current::{Current, Purpose};
use crate::{Workspace, notice};

const MAX_NEAREST: usize = 1_000;
/// How long a provider that failed is left alone.
const REST: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Vectors {
    loaded: Mutex<Option<(Provider, Location, Arc<Recall>)>>,
    failure: Mutex<Option<(Provider, Instant, String)>>,
}

impl Vectors {
    fn if_loaded(&self, provider: &Provider, location: &Location) -> Option<Arc<Recall>> {
        let loaded = self.loaded.lock();
        let (own, place, recall) = loaded.as_ref()?;
        (own == provider && place.file == location.file).then(|| recall.clone())
    }

    fn load(&self, provider: &Provider, location: &Location) -> Result<Arc<Recall>> {
        if let Some(recall) = self.if_loaded(provider, location) {
            return Ok(recall);
        }
        let recall = Arc::new(Recall::open(provider, location.vectors())?);
        *self.loaded.lock() = Some((provider.clone(), location.clone(), recall.clone()));
        Ok(recall)
    }

    /// Runs `work` with the configured provider, if there is one. One that has just failed is left alone.
    fn attempt<T>(
        &self,
        provider: Result<Option<Provider>>,
        work: impl FnOnce(&Provider) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(provider) = provider? else { return Ok(None) };
        if let Some((own, when, cause)) = &*self.failure.lock()
            && *own == provider
            && when.elapsed() < REST
        {
            anyhow::bail!("{cause}");
        }
        let note = |error: &anyhow::Error| {
            *self.failure.lock() = Some((provider.clone(), Instant::now(), format!("{error:#}")))
        };
        work(&provider).inspect_err(note).map(Some)
    }
}

impl Workspace {
    fn embedder(&self, config: &Config, location: &Location) -> Result<Option<Provider>> {
        let provider = config.embedding_policy.provider(self.root())?;
        ensure!(
            provider.is_none() || !location.is_in_memory,
            "the `memory` transport keeps no vectors"
        );
        Ok(provider)
    }

    /// Gives a vector to each function and type that lacks one. Returns how many were computed.
    pub fn embed(&self, monitor: &dyn Monitor) -> Result<usize> {
        let (config, vectors) = (self.config()?, &self.shared.vectors);
        let location = self.location(&config)?;
        let embedded = vectors.attempt(self.embedder(&config, &location), |provider| {
            let (recall, mut embedded, mut total) = (vectors.load(provider, &location)?, 0, 0);
            // The user may turn vectors off meanwhile, and no more code must leave then.
            while self.config()?.embedding_policy.provider(self.root())?.as_ref() == Some(provider)
            {
                let batch = self.with_index(Purpose::Question, monitor, |current| {
                    Ok(recall.next_batch(&current.view)?)
                })?;
                if batch.is_empty() || monitor.is_cancelled() {
                    break;
                }
                total = batch.pending_files.max(total);
                monitor.progress(Progress {
                    phase: Phase::Embedding,
                    done: total - batch.pending_files,
                    total,
                });
                embedded += recall.embed(batch)?;
            }
            if embedded > 0 {
                recall.prune()?;
            }
            if self.is_resident() && config.graph_policy.compression.enable_hnsw {
                recall.link();
            }
            Ok(embedded)
        });
        Ok(embedded
            .context("not all vectors were made, so search goes by words")?
            .unwrap_or_default())
    }

    /// The symbols nearest to `question`, among those that have a vector by now.
    pub(crate) fn similar(&self, current: &Current, question: &Question) -> Vec<(NodeId, f64)> {
        let (policy, vectors) = (&current.config.embedding_policy, &self.shared.vectors);
        let found = vectors.attempt(self.embedder(current.config, current.location), |provider| {
            let Some(gist) = question.gist() else { return Ok(Vec::new()) };
            let recall = match self.is_resident() {
                true => vectors.if_loaded(provider, current.location),
                false => Some(vectors.load(provider, current.location)?),
            };
            let Some(recall) = recall.filter(|recall| !recall.is_empty()) else {
                if !self.is_resident() {
                    notice("there are no vectors yet; `graphflow index` makes them".to_owned());
                }
                return Ok(Vec::new());
            };
            let ((sender, receiver), embedder) = (channel(), recall.clone());
            std::thread::spawn(move || sender.send(embedder.embed_question(&gist)));
            let vector = receiver.recv_timeout(Duration::from_millis(policy.timeout_ms)).ok();
            let vector =
                vector.context("the question's vector took over embeddingPolicy.timeoutMs")??;
            let nearest =
                recall.nearest(&current.view, &vector, policy.top_k.get().min(MAX_NEAREST))?;
            let near =
                nearest.into_iter().filter(|(_, cosine)| *cosine > policy.min_similarity.max(0.0));
            Ok(near.collect())
        });
        let warn = |error| notice(format!("searching by words alone: {error:#}"));
        found.map_err(warn).unwrap_or_default().unwrap_or_default()
    }
}
