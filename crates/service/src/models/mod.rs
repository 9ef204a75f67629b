//! What language models add. Every other operation is whole without them.

mod agent;
mod diagnosis;
mod download;
mod enrich;
mod planning;
mod prose;
mod providers;
mod questions;
mod routes;
mod skills;
mod summaries;

use std::time::Duration;

use anyhow::{Result, bail};
use graphflow_index::Monitor;
use graphflow_models::chat::{Caps, Job, Patience, Router};
use parking_lot::Mutex;

use crate::config::{Config, user_folder};
use crate::{Workspace, notice};
pub(crate) use agent::Purse;
pub use diagnosis::Diagnosis;
pub use download::{Asker, DownloadRequest};
pub use enrich::{EnrichReport, EnrichRequest, Replace};
pub use planning::Planner;
pub(crate) use questions::Helpers;
use routes::Use;
pub(crate) use summaries::summaries;

/// What a process keeps between operations.
pub(crate) struct Models {
    router: Router,
    orders: Mutex<questions::Orders>,
    /// The generation of the index that enrichment last followed.
    followed: Mutex<Option<i64>>,
}

impl Default for Models {
    fn default() -> Self {
        let router = Router::new(user_folder().ok().map(|folder| folder.join("usage.db")));
        Models { router, orders: Mutex::default(), followed: Mutex::default() }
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

/// A job's terms. It borrows the monitor, through which it can be cancelled.
struct Terms<'t> {
    purpose: Use,
    patience: Patience,
    /// In place of the config's.
    timeout: Option<Duration>,
    monitor: &'t dyn Monitor,
}

impl Workspace {
    /// Fails, with how to mend that, if no provider is set up for it.
    fn job<'j>(&'j self, config: &Config, terms: Terms<'j>) -> Result<Job<'j>> {
        let Terms { purpose, patience, timeout, monitor } = terms;
        let chain = routes::for_use(config, self.root(), purpose);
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
            &self.shared.models.router,
            routes.collect(),
            caps(config),
            patience,
            purpose.usual_timeout(patience),
            Box::new(|| monitor.is_cancelled()),
        ))
    }
}
