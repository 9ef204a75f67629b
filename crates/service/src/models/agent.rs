//! The models that carry out a workflow's tasks.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use graphflow_flow::Limits;
use graphflow_index::Monitor;
use graphflow_models::chat::{Job, Patience, Usage};
use parking_lot::Mutex;

use super::caps;
use super::routes::{self, Tier};
use crate::Workspace;
use crate::config::Connection;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

/// What all tasks of a run have spent, and booked for their calls under way.
pub(crate) type Purse = Arc<Mutex<Usage>>;

impl Workspace {
    /// The run's limits hold beside the config's.
    pub(crate) fn task_job<'j>(
        &'j self,
        tier: graphflow_flow::Tier,
        model: &str,
        limits: &Limits,
        purse: &Purse,
        monitor: &'j dyn Monitor,
    ) -> Result<Job<'j>> {
        let config = self.config()?;
        let tier = if tier == graphflow_flow::Tier::Economy { Tier::Economy } else { Tier::Smart };
        let named = model.split_once(':').filter(|(provider, _)| {
            routes::priority(&config).iter().any(|known| known == provider)
        });
        let (provider, model) =
            named.map_or((None, model), |(provider, model)| (Some(provider.to_owned()), model));
        let chain = routes::chain(
            &config,
            self.root(),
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
            &self.shared.models.router,
            chain.routes,
            caps,
            Patience::Insistent,
            REQUEST_TIMEOUT,
            is_cancelled,
        )
        .paid_from(purse.clone()))
    }
}
