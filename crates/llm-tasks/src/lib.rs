//! What language models add. Every other operation is whole without them.
//! Internal to GraphFlow: no stable API.

mod agent;
mod diagnosis;
mod download;
mod enrich;
mod prose;
mod providers;
mod questions;
mod routes;
mod skills;
mod summaries;
mod tier;

use std::sync::Arc;
use std::time::Duration;

use graphflow_config::{Config, user_folder};
use graphflow_error::{Result, bail};
use graphflow_host::Host;
use graphflow_llm::chat::{Caps, Job, RetryPolicy, Router};
use graphflow_monitor::{Monitor, notice};
use parking_lot::Mutex;

pub use routes::Use;

pub use agent::RunBudget;
pub use diagnosis::Diagnosis;
pub use download::DownloadRequest;
pub use enrich::{EnrichReport, EnrichRequest, Replace};
pub use questions::QueryModels;
pub use summaries::summaries;

#[derive(Clone)]
pub struct Models {
    pub host: Arc<dyn Host>,
    pub cache: Arc<ModelCache>,
}

/// What a process keeps between operations.
pub struct ModelCache {
    router: Router,
    orders: Mutex<questions::Orders>,
    /// The generation of the index that enrichment last followed.
    followed: Mutex<Option<i64>>,
}

impl Default for ModelCache {
    fn default() -> Self {
        let router = Router::new(user_folder().ok().map(|folder| folder.join("usage.db")));
        ModelCache { router, orders: Mutex::default(), followed: Mutex::default() }
    }
}

fn caps(config: &Config) -> Caps {
    let budget = &config.budget_policy;
    Caps {
        run_tokens: Some(budget.run_token_cap),
        run_cost: budget.run_cost_cap,
        daily_tokens: Some(budget.daily_token_cap),
        daily_cost: budget.daily_cost_cap,
    }
}

/// It borrows the monitor, through which it can be cancelled.
pub struct JobOptions<'t> {
    pub purpose: Use,
    pub retry_policy: RetryPolicy,
    /// In place of the config's.
    pub timeout: Option<Duration>,
    pub monitor: &'t dyn Monitor,
}

impl Models {
    /// Fails, with how to mend that, if no provider is set up for it.
    pub fn job<'j>(&'j self, config: &Config, options: JobOptions<'j>) -> Result<Job<'j>> {
        let JobOptions { purpose, retry_policy, timeout, monitor } = options;
        let chain = routes::for_use(config, self.host.root(), purpose);
        if chain.routes.is_empty() {
            bail!(chain.why_empty(purpose.tier()));
        }
        if let Some((name, problem)) =
            chain.unusable.first().filter(|(name, _)| Some(name) == chain.chosen.as_ref())
        {
            notice(format!("{name}: {problem}. Using {}", chain.routes[0].label()));
        }
        let timeout = timeout.or(purpose.configured_timeout(config));
        let routes = chain.routes.into_iter().map(|mut route| {
            route.timeout = timeout.or(route.timeout);
            route
        });
        Ok(Job::new(
            &self.cache.router,
            routes.collect(),
            caps(config),
            retry_policy,
            purpose.usual_timeout(retry_policy),
            Box::new(|| monitor.is_cancelled()),
        ))
    }
}
