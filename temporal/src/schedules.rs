//! Makes one of Temporal's Schedules of a workflow's own.

use std::time::Duration;

use graphflow_error::{Error, Result, UsageError, bail};
use graphflow_scheduler::{Fields, Schedule, Workflow, is_named_zone};
use graphflow_state::REMOTE_PREFIX;
use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleError, ScheduleSpec,
};
use temporalio_client::tonic::Code;

use crate::Engine;
use crate::client::runtime;
use crate::masking::{mask_workflow, masked_fields};
use crate::payload::CompressedPayload;
use crate::workflow::{Flow, Start};

impl Engine {
    /// Returns the id of Temporal's schedule.
    pub fn schedule(&self, mut workflow: Workflow, input: Fields) -> Result<String> {
        mask_workflow(&mut workflow);
        let spec = match Schedule::parse(&workflow.schedule) {
            Ok(Schedule::After(length)) => {
                ScheduleSpec::from_interval(Duration::from_millis(length))
            }
            Ok(Schedule::Cron(_)) if !is_named_zone(&workflow.time_zone) => {
                bail!(UsageError(format!(
                    "Temporal does not know the time zone `{}`; give the workflow a `timeZone` such as Asia/Shanghai",
                    workflow.time_zone
                )))
            }
            Ok(cron @ Schedule::Cron(_)) => ScheduleSpec::builder()
                .cron_strings(cron.explicit_patterns().map_err(UsageError)?)
                .timezone_name(workflow.time_zone.clone())
                .build(),
            _ => bail!(UsageError(
                "the workflow needs a `schedule` that recurs, such as daily@09:00".to_owned()
            )),
        };
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "-");
        let id = format!("{REMOTE_PREFIX}{}-{}", plain(&self.queue), plain(&workflow.name));
        let start = CompressedPayload::of(&Start::New(Box::new(workflow), masked_fields(input)?))?;
        let options = CreateScheduleOptions::builder()
            .action(ScheduleAction::start_workflow(Flow::run, start, &self.queue, &id))
            .spec(spec)
            .build();
        match runtime()?.block_on(self.client()?.create_schedule(&id, options)) {
            Err(ScheduleError::Rpc(status)) if status.code() == Code::AlreadyExists => {
                bail!("it is scheduled already; `temporal schedule delete -s {id}` ends that")
            }
            made => Ok(made.map(|_| id).map_err(Error::other)?),
        }
    }
}
