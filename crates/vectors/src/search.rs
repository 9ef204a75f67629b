//! Search by meaning. Whatever goes wrong here, a question is still answered by its words.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use graphflow_config::Config;
use graphflow_error::{Context, Result, ensure};
use graphflow_graph::NodeId;
use graphflow_host::{Current, Host, Purpose};
use graphflow_llm::Provider;
use graphflow_monitor::{Monitor, Phase, Progress, notice};
use graphflow_search::Question;
use graphflow_store::Location;
use parking_lot::Mutex;

use crate::index::VectorIndex;
use crate::provider::configured;

const MAX_NEAREST: usize = 1_000;
/// How long a provider that failed is left alone.
const COOLDOWN: Duration = Duration::from_secs(30);

pub struct VectorSearch {
    pub host: Arc<dyn Host>,
    pub cache: Arc<VectorCache>,
}

#[derive(Default)]
pub struct VectorCache {
    loaded: Mutex<Option<(Provider, Location, Arc<VectorIndex>)>>,
    failure: Mutex<Option<(Provider, Instant, String)>>,
}

impl VectorCache {
    fn if_loaded(&self, provider: &Provider, location: &Location) -> Option<Arc<VectorIndex>> {
        let loaded = self.loaded.lock();
        let (own, place, index) = loaded.as_ref()?;
        (own == provider && place.file == location.file).then(|| index.clone())
    }

    fn load(&self, provider: &Provider, location: &Location) -> Result<Arc<VectorIndex>> {
        if let Some(index) = self.if_loaded(provider, location) {
            return Ok(index);
        }
        let index = Arc::new(VectorIndex::open(provider, location.vectors())?);
        *self.loaded.lock() = Some((provider.clone(), location.clone(), index.clone()));
        Ok(index)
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
            && when.elapsed() < COOLDOWN
        {
            graphflow_error::bail!("{cause}");
        }
        let note = |error: &graphflow_error::Error| {
            *self.failure.lock() = Some((provider.clone(), Instant::now(), format!("{error:#}")))
        };
        work(&provider).inspect_err(note).map(Some)
    }
}

impl VectorSearch {
    fn embedder(&self, config: &Config, location: &Location) -> Result<Option<Provider>> {
        let provider = configured(&config.embedding_policy, self.host.root())?;
        ensure!(
            provider.is_none() || !location.is_in_memory,
            "the `memory` transport keeps no vectors"
        );
        Ok(provider)
    }

    /// Gives a vector to each function and type that lacks one. Returns how many were computed.
    pub fn embed(&self, monitor: &dyn Monitor) -> Result<usize> {
        let (config, vectors) = (self.host.config()?, &self.cache);
        let location = self.host.location(&config)?;
        let embedded = vectors.attempt(self.embedder(&config, &location), |provider| {
            let (index, mut embedded, mut total) = (vectors.load(provider, &location)?, 0, 0);
            // The user may turn vectors off meanwhile, and no more code must leave then.
            while configured(&self.host.config()?.embedding_policy, self.host.root())?.as_ref()
                == Some(provider)
            {
                let batch = self.host.with_index(Purpose::Question, monitor, |current| {
                    Ok(index.next_batch(&current.snapshot)?)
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
                embedded += index.embed(batch)?;
            }
            if embedded > 0 {
                index.prune()?;
            }
            if self.host.is_resident() && config.graph_policy.compression.enable_hnsw {
                index.link();
            }
            Ok(embedded)
        });
        Ok(embedded
            .context("not all vectors were made, so search goes by words")?
            .unwrap_or_default())
    }

    /// The symbols nearest to `question`, among those that have a vector by now.
    pub fn similar(&self, current: &Current, question: &Question) -> Vec<(NodeId, f64)> {
        let (policy, vectors) = (&current.config.embedding_policy, &self.cache);
        let found = vectors.attempt(self.embedder(current.config, current.location), |provider| {
            let Some(gist) = question.gist() else { return Ok(Vec::new()) };
            let index = match self.host.is_resident() {
                true => vectors.if_loaded(provider, current.location),
                false => Some(vectors.load(provider, current.location)?),
            };
            let Some(index) = index.filter(|index| !index.is_empty()) else {
                if !self.host.is_resident() {
                    notice("there are no vectors yet; `graphflow index` makes them".to_owned());
                }
                return Ok(Vec::new());
            };
            let ((sender, receiver), embedder) = (channel(), index.clone());
            std::thread::spawn(move || sender.send(embedder.embed_question(&gist)));
            let vector = receiver.recv_timeout(Duration::from_millis(policy.timeout_ms)).ok();
            let vector =
                vector.context("the question's vector took over embeddingPolicy.timeoutMs")??;
            let nearest =
                index.nearest(&current.snapshot, &vector, policy.top_k.get().min(MAX_NEAREST))?;
            let near =
                nearest.into_iter().filter(|(_, cosine)| *cosine > policy.min_similarity.max(0.0));
            Ok(near.collect())
        });
        let warn = |error| notice(format!("searching by words alone: {error:#}"));
        found.map_err(warn).unwrap_or_default().unwrap_or_default()
    }
}
