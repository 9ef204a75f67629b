//! The models that carry out a workflow's tasks.

use std::sync::Arc;
use std::time::Duration;

use graphflow_config::Connection;
use graphflow_error::{Result, bail};
use graphflow_llm::chat::{Job, RetryPolicy, Usage};
use graphflow_monitor::Monitor;
use graphflow_scheduler::Limits;
use parking_lot::Mutex;

use crate::tier::Tier;
use crate::{Models, caps, routes};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

/// What all tasks of a run have spent, and booked for their calls under way.
pub type RunBudget = Arc<Mutex<Usage>>;

impl Models {
    /// The run's limits hold beside the config's.
    pub fn task_job<'j>(
        &'j self,
        tier: graphflow_scheduler::Tier,
        model: &str,
        limits: &Limits,
        budget: &RunBudget,
        monitor: &'j dyn Monitor,
    ) -> Result<Job<'j>> {
        let config = self.host.config()?;
        let tier =
            if tier == graphflow_scheduler::Tier::Economy { Tier::Economy } else { Tier::Smart };
        let named = model.split_once(':').filter(|(provider, _)| {
            routes::priority(&config).iter().any(|known| known == provider)
        });
        let (provider, model) =
            named.map_or((None, model), |(provider, model)| (Some(provider.to_owned()), model));
        let chain = routes::chain(
            &config,
            self.host.root(),
            tier,
            &Connection { provider, model: Some(model.to_owned()), ..Connection::default() },
        );
        if chain.routes.is_empty() {
            bail!(chain.why_empty(tier));
        }
        let mut caps = caps(&config);
        caps.run_tokens = caps.run_tokens.into_iter().chain(limits.max_tokens).min();
        caps.run_cost = caps.run_cost.into_iter().chain(limits.max_cost).reduce(f64::min);
        let is_cancelled = Box::new(|| monitor.is_cancelled());
        Ok(Job::new(
            &self.cache.router,
            chain.routes,
            caps,
            RetryPolicy::Persistent,
            REQUEST_TIMEOUT,
            is_cancelled,
        )
        .paid_from(budget.clone()))
    }
}
